//! What applications, experiments and trials are called.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

const LONGEST: usize = 200;

/// Stays the same when a trial is renamed or moved, and is never given to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct TrialId(pub i64);

/// One part of `application/experiment/trial`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Name(pub(super) String);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Experiment {
    pub application: Name,
    #[serde(rename = "experiment")]
    pub name: Name,
}

impl Name {
    /// The nearest name to a text that the user has not chosen.
    pub fn like(text: &str) -> Name {
        let allowed = text.chars().map(|c| if c == '/' || c.is_control() { '-' } else { c });
        allowed.take(LONGEST).collect::<String>().parse().unwrap_or_else(|_| Name("trial".to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Name {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Name, Self::Err> {
        match text.trim() {
            "" => Err("a name cannot be empty"),
            text if text.contains('/') => Err("a name cannot have a `/`"),
            text if text.contains(char::is_control) => Err("a name cannot have line breaks or control characters"),
            text if text.chars().count() > LONGEST => Err("a name has at most 200 characters"),
            text => Ok(Name(text.to_owned())),
        }
    }
}

/// Where trials go if the user does not say.
impl Default for Experiment {
    fn default() -> Experiment {
        Experiment { application: Name::like("Unsorted"), name: Name::like("Runs") }
    }
}

impl FromStr for Experiment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Experiment, Self::Err> {
        let (application, name) =
            text.trim_end_matches('/').split_once('/').ok_or("expected APPLICATION/EXPERIMENT")?;
        Ok(Experiment { application: application.parse()?, name: name.parse()? })
    }
}

impl fmt::Display for TrialId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl fmt::Display for Experiment {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.application, self.name)
    }
}

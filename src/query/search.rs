//! Finding functions by name.

use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use super::Glob;
use super::filter::SyntaxError;
use super::glob::either_form;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Syntax {
    /// Any part of the name, in any letter case.
    #[default]
    Substring,
    /// The whole name, with * for any text and ? for one character.
    Glob,
    Regex,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Search {
    pub text: String,
    #[serde(default)]
    pub syntax: Syntax,
}

pub enum Matcher {
    Glob(Glob),
    Regex(Regex),
}

impl Search {
    pub fn glob(pattern: &str) -> Search {
        Search { text: pattern.to_owned(), syntax: Syntax::Glob }
    }

    pub fn compile(&self) -> Result<Matcher, SyntaxError> {
        let built = match self.syntax {
            Syntax::Glob => return Ok(Matcher::Glob(Glob::new(self.text.trim()))),
            Syntax::Substring => RegexBuilder::new(&regex::escape(self.text.trim())).case_insensitive(true).build(),
            Syntax::Regex => Regex::new(&self.text),
        };
        built.map(Matcher::Regex).map_err(|error| {
            // Only the parser says where the fault is.
            let at = |span: &regex_syntax::ast::Span| span.start.offset..span.end.offset;
            let (message, place) = match regex_syntax::parse(&self.text) {
                Err(regex_syntax::Error::Parse(fault)) => (fault.kind().to_string(), at(fault.span())),
                Err(regex_syntax::Error::Translate(fault)) => (fault.kind().to_string(), at(fault.span())),
                _ => (error.to_string(), 0..self.text.len()),
            };
            SyntaxError { message, place }
        })
    }
}

impl Matcher {
    pub fn matches(&self, name: &str) -> bool {
        match self {
            Matcher::Glob(glob) => glob.matches_name(name),
            Matcher::Regex(regex) => either_form(name, |name| regex.is_match(name)),
        }
    }
}

#[test]
fn each_syntax_matches_and_a_fault_is_pointed_at() {
    let matches = |text: &str, syntax| {
        Search { text: text.to_owned(), syntax }.compile().map(|found| found.matches("MPI_Wait()"))
    };
    assert_eq!(matches(" wait( ", Syntax::Substring), Ok(true));
    assert_eq!([matches("*Wait", Syntax::Glob), matches("Wait", Syntax::Glob)], [Ok(true), Ok(false)]);
    assert_eq!(matches("^MPI_(Wait|Test)$", Syntax::Regex), Ok(true));
    assert_eq!(
        matches("MPI_(Wait", Syntax::Regex),
        Err(SyntaxError { message: "unclosed group".to_owned(), place: 4..5 })
    );
}

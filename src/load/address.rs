//! Where a trace on another machine is.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

const SCHEME: &str = "ssh://";
const HOME: &str = "/~";

/// As `ssh` is told of it. The name may be an alias from the user's configuration.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Host {
    pub user: Option<String>,
    pub name: String,
    pub port: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Address {
    pub host: Host,
    /// If it is relative, from the home folder.
    pub path: String,
}

impl Host {
    /// `[user@]name[:port]`, with an IPv6 address in brackets. Nothing is [checked](Host::check) yet.
    pub fn new(text: &str) -> Host {
        let (user, rest) = text.rsplit_once('@').map_or((None, text), |(user, rest)| (Some(user.to_owned()), rest));
        let (name, port) = match rest.rsplit_once(':').filter(|(_, port)| !port.contains(']')) {
            Some((name, port)) => (name, (!port.is_empty()).then(|| port.to_owned())),
            None => (rest, None),
        };
        let bare = name.strip_prefix('[').and_then(|name| name.strip_suffix(']'));
        Host { user, name: bare.unwrap_or(name).to_owned(), port }
    }

    /// `ssh` takes a leading dash for an option, and may hand user and name to a shell, as in a `ProxyCommand`.
    pub fn check(&self) -> Result<(), String> {
        let is_plain = |text: &str, signs: &str| {
            !text.is_empty() && !text.starts_with('-') && text.chars().all(|c| c.is_alphanumeric() || signs.contains(c))
        };
        match self {
            _ if !is_plain(&self.name, "._-:+%") => Err(format!("`{}` is not the name of a host", self.name)),
            Host { user: Some(user), .. } if !is_plain(user, "._-@+") => {
                Err(format!("`{user}` is not the name of a user"))
            }
            Host { port: Some(port), .. } if !port.parse::<u16>().is_ok_and(|number| number > 0) => {
                Err(format!("`{port}` is not a port; a path follows the host after a `/`, or use host:path"))
            }
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.user.iter().try_for_each(|user| write!(out, "{user}@"))?;
        if self.name.contains(':') { write!(out, "[{}]", self.name) } else { write!(out, "{}", self.name) }?;
        self.port.iter().try_for_each(|port| write!(out, ":{port}"))
    }
}

impl Address {
    /// `ssh://host/path`, or `host:path` if nothing here has that name.
    pub fn of(path: &Path) -> Option<Address> {
        let text = path.to_str()?;
        let (host, far) = match text.split_at_checked(SCHEME.len()) {
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case(SCHEME) => {
                let (host, far) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
                (host, far.strip_prefix('/').filter(|far| far.starts_with('~')).unwrap_or(far))
            }
            _ => {
                let after_brackets =
                    text.find("]:").filter(|_| text.starts_with('[') || text.contains("@[")).unwrap_or(0);
                let (host, far) = text.split_at(after_brackets + text[after_brackets..].find(':')?);
                let is_drive = cfg!(windows) && host.len() == 1;
                if host.is_empty() || host.contains(['/', '\\']) || is_drive || far.starts_with("://") || path.exists()
                {
                    return None;
                }
                (host, &far[1..])
            }
        };
        let from_home = far.strip_prefix("~/").map(|rest| rest.trim_start_matches('/')).or((far == "~").then_some(""));
        Some(Address { host: Host::new(host), path: from_home.unwrap_or(far).to_owned() })
    }

    /// As the far side is to have it.
    pub fn far_path(&self) -> PathBuf {
        if self.path.is_empty() { "." } else { &self.path }.into()
    }

    pub fn to_path(&self) -> PathBuf {
        self.to_string().into()
    }
}

/// A path or an address, in the form that means the same from any folder.
pub fn absolute(path: &Path) -> PathBuf {
    let local = || std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    Address::of(path).map_or_else(local, |address| address.to_path())
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let home = if self.path.starts_with('/') { String::new() } else { format!("{HOME}/") };
        write!(out, "{SCHEME}{}{home}{}", self.host, self.path)
    }
}

#[test]
fn addresses_are_read_as_ssh_and_scp_have_them() {
    let of = |text: &str| Address::of(Path::new(text));
    for (text, wanted) in [
        ("ssh://me@login:2222/scratch/a b", "ssh://me@login:2222/scratch/a b"),
        ("SSH://login", "ssh://login/~/"),
        ("ssh://me@site@[::1]:22/~/run", "ssh://me@site@[::1]:22/~/run"),
        ("login:/scratch/12:30", "ssh://login/scratch/12:30"),
        ("me@login:~/run", "ssh://me@login/~/run"),
        ("[fe80::1]:run", "ssh://[fe80::1]/~/run"),
    ] {
        let address = of(text).unwrap();
        assert_eq!(
            (address.to_string().as_str(), address.host.check(), of(wanted).as_ref()),
            (wanted, Ok(()), Some(&address))
        );
    }
    assert!(["run", "./a:b", "/tmp/a:b", ":a", "https://a/b"].into_iter().all(|text| of(text).is_none()));
    for text in ["-oProxyCommand=x:p", "ssh://-l@h/p", "ssh://a;b/p", "$(x)@h:p", "a b:p", "ssh://h:-1/p", "ssh:///p"] {
        assert!(of(text).unwrap().host.check().is_err(), "{text}");
    }
}

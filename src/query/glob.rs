//! Patterns in which only `*` and `?` are special, since function names are full of brackets.

pub struct Glob(wildmatch::WildMatch);

impl Glob {
    pub fn new(pattern: &str) -> Glob {
        Glob(wildmatch::WildMatch::new(pattern))
    }

    /// A pattern for this name. There is no way to match a star alone, so it takes any one character there.
    pub fn escape(name: &str) -> String {
        name.replace('*', "?")
    }

    pub fn matches(&self, text: &str) -> bool {
        self.0.matches(text)
    }

    pub fn matches_name(&self, name: &str) -> bool {
        either_form(name, |name| self.matches(name))
    }
}

/// People write a pattern for the name that they see as readily as for the full one.
pub(super) fn either_form(name: &str, matches: impl Fn(&str) -> bool) -> bool {
    matches(name) || super::names::may_be_shortened(name) && matches(&super::short_name(name))
}

#[test]
fn a_name_matches_as_it_is_shown() {
    assert!(Glob::new("HashMap.*").matches_name("java.util.HashMap.put"));
    assert!(Glob::new("Mesh::solve").matches_name("Mesh<3>::solve(int)"));
    assert!(!Glob::new("util.*").matches_name("java.util.HashMap.put"));
}

#[test]
fn brackets_are_literal() {
    let glob = Glob::new("* [vmlinux]");
    assert!(glob.matches("_stext [vmlinux]"));
    assert!(!glob.matches("solve x"));
    assert!(Glob::new("MPI_?send*").matches("MPI_Isend()"));
}

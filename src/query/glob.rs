//! Patterns in which only `*` and `?` are special, since function names are full of brackets.

pub struct Glob(wildmatch::WildMatch);

impl Glob {
    pub fn new(pattern: &str) -> Glob {
        Glob(wildmatch::WildMatch::new(pattern))
    }

    pub fn matches(&self, text: &str) -> bool {
        self.0.matches(text)
    }
}

#[test]
fn brackets_are_literal() {
    let glob = Glob::new("* [vmlinux]");
    assert!(glob.matches("_stext [vmlinux]"));
    assert!(!glob.matches("solve x"));
    assert!(Glob::new("MPI_?send*").matches("MPI_Isend()"));
}

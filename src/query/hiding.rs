//! Which functions a list of patterns hides.

use rustc_hash::FxHashSet;

use super::Glob;
use crate::trace::{FunctionId, Functions};

/// Before the name of a group, in place of a pattern for functions.
pub const IN_GROUP: &str = "group:";
/// The same for all functions that are in none of the groups that are named so.
pub const OUTSIDE_GROUP: &str = "!group:";

pub struct Hiding<'a> {
    functions: &'a Functions,
    names: Vec<Glob>,
    in_groups: FxHashSet<FunctionId>,
    kept: Option<FxHashSet<FunctionId>>,
}

impl<'a> Hiding<'a> {
    pub fn new(functions: &'a Functions, patterns: &[String]) -> Hiding<'a> {
        let patterns = || patterns.iter().map(|pattern| pattern.trim());
        let members = |prefix: &str| {
            let groups = Vec::from_iter(patterns().filter_map(|own| Some(Glob::new(own.strip_prefix(prefix)?.trim()))));
            let is_named = |group: &str| groups.iter().any(|glob| glob.matches(group));
            let members = || functions.memberships().filter(|(_, group)| is_named(group)).map(|(id, _)| id).collect();
            (!groups.is_empty()).then(members)
        };
        let is_name = |pattern: &&str| !pattern.starts_with(IN_GROUP) && !pattern.starts_with(OUTSIDE_GROUP);
        let names = patterns().filter(is_name).map(Glob::new).collect();
        Hiding { functions, names, in_groups: members(IN_GROUP).unwrap_or_default(), kept: members(OUTSIDE_GROUP) }
    }

    pub fn hides(&self, id: FunctionId) -> bool {
        self.in_groups.contains(&id)
            || self.kept.as_ref().is_some_and(|kept| !kept.contains(&id))
            || self.names.iter().any(|glob| glob.matches_name(&self.functions[id].name))
    }
}

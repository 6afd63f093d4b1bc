//! What TAU's names say, in traces and in profiles.

use crate::trace::SourceLocation;

/// Timers that TAU wraps around a whole thread.
pub const ROOT_TIMERS: [&str; 2] = [".TAU application", "[PTHREAD] __UNKNOWN__"];
/// Groups that say nothing about a function.
pub const DEFAULT_GROUPS: [&str; 2] = ["TAU_DEFAULT", "TAU_USER"];

/// TAU writes a space after a name, and then a type that is often empty.
pub fn tidy_name(name: &str) -> String {
    name.split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}

/// The key and value of metadata that is disguised as a user event.
pub fn metadata_in(name: &str) -> Option<(&str, &str)> {
    name.split_once(" | ").or_else(|| Some((name.strip_suffix(" |")?, "")))
}

/// From a name that ends in `[{file.c} {12,0}]`, `[{file.c} {12,1}-{40,1}]` or `[{file.c} {12}]`.
pub fn source_in(name: &str) -> Option<SourceLocation> {
    let (file, position) = name.strip_suffix("}]")?.rsplit_once(" [{")?.1.split_once("} {")?;
    Some(SourceLocation { file: file.into(), line: position.split([',', '}']).next()?.parse().ok()? })
}

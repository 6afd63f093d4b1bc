//! What a person sees in a terminal: messages, progress, and text that the terminal must not obey.

use std::borrow::Cow;
use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub const READING: &str = "reading {bar:40} {bytes} of {total_bytes}";
pub const WRITING: &str = "writing {bar:40} {percent}%";

/// Besides control characters, those that turn the direction of the rest of a line.
fn is_obeyed(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escaped(text: &str, escape: impl Fn(char) -> String) -> Cow<'_, str> {
    if !text.contains(is_obeyed) {
        return text.into();
    }
    text.chars().map(|c| if is_obeyed(c) { escape(c) } else { c.to_string() }).collect()
}

/// As one line.
pub fn printable(text: &str) -> Cow<'_, str> {
    escaped(text, |c| c.escape_default().to_string())
}

pub fn printable_lines(text: &str) -> String {
    Vec::from_iter(text.lines().map(printable)).join("\n")
}

/// For JSON or CSV. The escapes are those of JSON, which therefore means what it did.
pub fn printable_data(text: &str) -> Cow<'_, str> {
    escaped(text, |c| if c == '\n' { c.to_string() } else { format!("\\u{:04x}", u32::from(c)) })
}

/// For a message about what the user typed, whose further lines point at the fault.
pub fn tell_usage(message: &str) {
    let _ = writeln!(io::stderr(), "error: {}", printable_lines(message));
}

/// Writes a line to standard error. Unlike `eprintln!` it does not panic if that is closed.
pub fn tell(kind: &str, message: &str) {
    let _ = writeln!(io::stderr(), "{kind}: {}", printable(message));
}

/// Takes the work done and expected. The bar shows until this is dropped, if standard error is a terminal.
pub fn progress_bar(template: &str) -> impl Fn(u64, u64) + Send + use<> {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    move |done, total| {
        bar.set_length(total);
        bar.set_position(done);
    }
}

#[test]
fn json_means_the_same_in_a_terminal() {
    let name = serde_json::json!({"name": "a\u{9b}2J\u{1b}\u{7f}\u{202e}\né"});
    let json = format!("{name:#}");
    let shown = printable_data(&json);
    assert_eq!(shown, "{\n  \"name\": \"a\\u009b2J\\u001b\\u007f\\u202e\\né\"\n}");
    assert_eq!(serde_json::from_str::<serde_json::Value>(&shown).unwrap(), name);
}

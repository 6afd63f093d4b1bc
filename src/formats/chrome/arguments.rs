//! A slice's arguments, read from its file when they are wanted.

use serde_json::{Map, Value};

use super::{event, scan};
use crate::formats::{Arguments, InputFile, ReadError};
use crate::trace::Progress;

const LONGEST_EVENT: u64 = 1 << 20;

/// Those of the slice of `function` that begins at `offset`, by name.
pub fn read(file: &InputFile, offset: u64, function: &str, progress: &Progress) -> Result<Arguments, ReadError> {
    let text = file.excerpt(offset, LONGEST_EVENT, progress)?;
    let event = scan::event_at(&text, 0).filter(|(event, _)| event::function_name(event.name) == function);
    let (event, _) = event.ok_or_else(|| file.error("the arguments take more than 1 MB, or the file has changed"))?;
    let arguments = event.args.map(String::from_utf8_lossy).unwrap_or_default();
    let all: Map<String, Value> =
        serde_json::from_str(&arguments).map_err(|error| file.error(format!("the arguments are not JSON: {error}")))?;
    let entry = |(key, value): (String, Value)| [key, value.as_str().map_or_else(|| value.to_string(), str::to_owned)];
    Ok(all.into_iter().map(entry).collect())
}

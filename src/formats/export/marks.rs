//! What the formats have no field for goes into names, in a form that people can read. The readers take it from there
//! again, but only in a file that says that Traceloom wrote it.

use std::fmt::Write;
use std::sync::Arc;

use crate::trace::{Function, Group, Identity, OPENMP_WORK, Origin, Place, Site, Unit};

/// Near the start of the definitions.
pub const SIGNATURE: &str = "Exported by Traceloom";
/// Paje's container types, of which the names of all containers are [`site_name`]s.
pub const PROCESS_TYPE: &str = "Traceloom process";
pub const THREAD_TYPE: &str = "Traceloom thread";
/// The key of TAU's metadata whose value is a [`site_name`].
pub const PLACE_KEY: &str = "Traceloom thread";

const IDLE: &str = "|idle";
const MODULE: &str = "|in=";

pub fn is_signed(text: &[u8]) -> bool {
    memchr::memmem::find(&text[..text.len().min(256)], SIGNATURE.as_bytes()).is_some()
}

/// Such as `Thread 1`, `Rank 3 GPU 0 Stream 14` or `Rank 3 Thread 0 on node 2 (server)`.
pub fn site_name(place: Place, caption: Option<&str>) -> String {
    let mut name = place.rank.map_or_else(String::new, |rank| format!("Rank {rank} "));
    let _ = write!(name, "{}", place.unit);
    place.node.into_iter().for_each(|node| _ = write!(name, " on node {node}"));
    caption.into_iter().for_each(|caption| _ = write!(name, " ({caption})"));
    name
}

/// The reverse of [`site_name`].
pub fn site_named(name: &str) -> Option<Site> {
    let captioned = name.strip_suffix(')').and_then(|name| name.split_once(" ("));
    let (numbers, caption) = captioned.map_or((name, None), |(numbers, caption)| (numbers, Some(caption)));
    let words: Vec<&str> = numbers.split(' ').collect();
    let (rank, words) = match &words[..] {
        ["Rank", rank, rest @ ..] => (Some(rank.parse().ok()?), rest),
        all => (None, all),
    };
    let (node, words) = match words {
        [rest @ .., "on", "node", node] => (Some(node.parse().ok()?), rest),
        all => (None, all),
    };
    let unit = match words {
        ["Thread", thread] => Unit::Thread(thread.parse().ok()?),
        ["GPU", "Stream", thread] => Unit::StreamAsThread(thread.parse().ok()?),
        ["GPU", context, "Stream", stream] => {
            Unit::Stream { context: context.parse().ok()?, stream: stream.parse().ok()? }
        }
        ["Container", number] => Unit::Other(number.parse().ok()?),
        _ => return None,
    };
    let identity = Identity { name: caption.unwrap_or(name).to_owned(), caption: caption.map(Into::into), id: None };
    Some(Site { place: Place { rank, unit, node }, identity: Some(Arc::new(identity)) })
}

/// Such as `MPI`, `MPI|in=libmpi.so.40` or `TAU_UTILITY|idle`. Where the group comes from the library, that also decides
/// which frames the automatic level shows.
pub fn group_name(function: &Function, group: &Group, idles: bool) -> String {
    let path = function.module.as_deref().filter(|_| *group.name == *group.kind.name());
    let module = path.and_then(|path| path.rsplit('/').next()).map(|file| format!("{MODULE}{file}"));
    format!("{}{}{}", group.name, module.unwrap_or_default(), if idles { IDLE } else { "" })
}

/// The reverse of [`group_name`], with whether a worker thread idles in the function itself.
pub fn origin_in(group: &str) -> (Origin<'_>, bool) {
    let (group, idles) = group.strip_suffix(IDLE).map_or((group, false), |rest| (rest, true));
    let origin = match group.rsplit_once(MODULE) {
        Some((_, module)) => Origin { module: Some(module), ..Origin::default() },
        // A group of TAU's is one word.
        None if group == "OpenMP_work" => Origin { group: Some(OPENMP_WORK), ..Origin::default() },
        None => Origin { group: Some(group), ..Origin::default() },
    };
    (origin, idles)
}

//! How an answer finds its way back to the request that it is for.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Answer, Request};

/// A line of requests of which only the newest matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Topic {
    /// The canvas, or the command line's one job. It has the cores first.
    Main,
    Open,
    AllLanes,
    ShownLanes,
    DraftCandidates,
    DraftLanes,
    Minimap,
    Legend,
    Hover,
    Stack,
    Arguments,
    Pinned,
    Unfolded,
    Overlay,
    Path,
    Findings,
    Search,
    Seek,
    /// The main part of the pane under the canvas, and its other part.
    Detail,
    Aside,
    Export,
    /// Of a region as a trace, which may take long and must not be overtaken by a figure.
    Excerpt,
    /// For a comparison: what is compared, the functions that share their colours, and the call to align at.
    Compared,
    Busiest,
    Alignment,
    Rules,
    Browse,
}

/// Counts up with each request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Ticket(pub(super) u64);

/// Counts up with each snapshot of a loading trace, and on from one trace to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Revision(pub(super) u64);

#[derive(Debug, Serialize, Deserialize)]
pub struct Reply {
    pub topic: Topic,
    pub ticket: Ticket,
    pub request: Arc<Request>,
    pub answer: Answer,
}

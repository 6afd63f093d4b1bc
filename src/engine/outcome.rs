//! How the work on a request ends.

use super::Answer;
use crate::query::filter::SyntaxError;
use crate::render::raster::MAX_SIDE;
use crate::trace::Cancelled;

pub type Outcome = Result<Answer, Stop>;

/// Why a request has no result.
#[derive(Clone)]
pub enum Stop {
    Cancelled,
    Failed(String),
}

impl From<Cancelled> for Stop {
    fn from(_: Cancelled) -> Stop {
        Stop::Cancelled
    }
}

impl From<SyntaxError> for Stop {
    fn from(error: SyntaxError) -> Stop {
        Stop::Failed(error.to_string())
    }
}

impl From<Stop> for Answer {
    fn from(stop: Stop) -> Answer {
        match stop {
            Stop::Cancelled => Answer::Cancelled,
            Stop::Failed(cause) => Answer::Failed(cause),
        }
    }
}

pub fn check_sides(sides: [usize; 2]) -> Result<(), Stop> {
    let fits = sides.iter().all(|side| (1..=MAX_SIDE).contains(side));
    if fits { Ok(()) } else { Err(Stop::Failed(format!("a picture has from 1 to {MAX_SIDE} pixels on each side"))) }
}

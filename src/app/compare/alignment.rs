//! Which instants of two runs lie one above the other.

use super::{Side, whole_run};
use crate::app::document::Document;
use crate::engine::Request;
use crate::query::{Found, Search, Seek};
use crate::trace::Nanos;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Alignment {
    #[default]
    Starts,
    /// A name or a glob.
    FirstCall(String),
    /// B starts so many nanoseconds after A.
    Shifted(i64),
}

#[derive(Default)]
pub struct Aligner {
    pub chosen: Alignment,
    /// From each run's start, once that has answered.
    first_calls: [Option<Option<Nanos>>; 2],
}

impl Aligner {
    pub fn choose(&mut self, chosen: Alignment) {
        if chosen != self.chosen {
            *self = Aligner { chosen, first_calls: [None; 2] };
        }
    }

    fn search(&self) -> Option<Search> {
        match &self.chosen {
            Alignment::FirstCall(name) if !name.trim().is_empty() => Some(Search::glob(name.trim())),
            _ => None,
        }
    }

    pub fn request(&self, document: &Document) -> Option<Request> {
        let seek = Seek::After(document.overview.span.start, None);
        self.search().map(|search| Request::Seek { region: whole_run(document), search, seek })
    }

    pub fn receive(&mut self, side: Side, request: &Request, found: Option<Found>) {
        if let Request::Seek { region, search, .. } = request
            && Some(search) == self.search().as_ref()
        {
            self.first_calls[side as usize] = Some(found.map(|found| found.call.time.start - region.time.start));
        }
    }

    /// The run that never calls the function.
    pub fn lacking(&self) -> Option<Side> {
        Side::BOTH.into_iter().find(|&side| self.first_calls[side as usize] == Some(None))
    }

    /// How many nanoseconds after A's start B's lies.
    pub fn shift(&self) -> i64 {
        match (&self.chosen, self.first_calls) {
            (Alignment::Shifted(nanos), _) => *nanos,
            (_, [Some(Some(a)), Some(Some(b))]) => between(a, b),
            _ => 0,
        }
    }
}

/// The shift that brings these times, each from its run's start, together.
pub fn between(a: Nanos, b: Nanos) -> i64 {
    (i128::from(a.0) - i128::from(b.0)).clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

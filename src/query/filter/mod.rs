//! The lane filter: one small language for the dialog and for `--lanes`.

mod compose;
mod parse;

use serde::{Deserialize, Serialize};

pub use compose::{compose, describe_ranks};
pub use parse::SyntaxError;

use super::Glob;
use crate::trace::{Activity, LaneId, LaneTable};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum FilterMode {
    #[default]
    Show,
    Hide,
}

/// The default shows every lane on which something happens.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LaneFilter {
    /// A blank one filters nothing, in either mode.
    pub expression: String,
    pub mode: FilterMode,
    pub include_empty: bool,
}

impl LaneFilter {
    pub fn showing(expression: &str) -> LaneFilter {
        LaneFilter { expression: expression.to_owned(), ..LaneFilter::default() }
    }

    /// The same lanes to choose from, with none filtered out.
    pub fn cleared(&self) -> LaneFilter {
        LaneFilter { include_empty: self.include_empty, ..LaneFilter::default() }
    }

    /// The lanes that are shown, in order.
    pub fn select(&self, lanes: &LaneTable) -> Result<Vec<LaneId>, SyntaxError> {
        let alternatives = parse::parse(&self.expression)?;
        let is_shown = |&id: &LaneId| {
            let matches = || alternatives.iter().any(|terms| terms.iter().all(|term| term.holds(lanes, id)));
            alternatives.is_empty() || matches() == (self.mode == FilterMode::Show)
        };
        let candidates = lanes.iter().filter(|(_, lane)| self.include_empty || lane.activity != Activity::Empty);
        Ok(candidates.map(|(id, _)| id).filter(is_shown).collect())
    }

    /// Why a filter that leaves no lane does so.
    pub fn explain_nothing_left(&self, lanes: &LaneTable) -> String {
        let with_empty =
            LaneFilter { include_empty: true, ..self.clone() }.select(lanes).map_or(0, |shown| shown.len());
        let all = self.cleared().select(lanes).unwrap_or_default();
        match self.mode {
            _ if all.is_empty() => "This trace has no lane on which anything happens.".to_owned(),
            FilterMode::Hide => "This would hide every lane.".to_owned(),
            FilterMode::Show if with_empty > 0 => format!("Only lanes on which nothing happens match ({with_empty})."),
            FilterMode::Show => format!("No lane matches. This trace has {}.", compose::describe_extent(lanes, &all)),
        }
    }
}

/// Checks an expression without a trace.
pub fn check_syntax(expression: &str) -> Result<(), SyntaxError> {
    parse::parse(expression).map(drop)
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Field {
    Rank,
    Thread,
    Node,
    Context,
    Stream,
    Segments,
    Lane,
}

/// From `min` to `max` inclusive, in steps.
#[derive(Clone, Copy)]
struct Stride {
    min: u64,
    max: u64,
    step: u64,
}

enum Term {
    Numbers(Field, Vec<Stride>),
    IsGpu(bool),
    Name(Glob),
    NameRegex(regex::Regex),
    Not(Box<Term>),
    All(Vec<Term>),
}

impl Term {
    fn holds(&self, lanes: &LaneTable, id: LaneId) -> bool {
        let place = lanes[id].place;
        let is_named = |test: &dyn Fn(&str) -> bool| test(&lanes.label(id)) || test(&place.unit.to_string());
        match self {
            Term::Numbers(field, strides) => {
                let value = match field {
                    // A program without MPI is its own rank 0.
                    Field::Rank => Some(place.rank.unwrap_or(0).into()),
                    Field::Thread => place.unit.thread().map(u64::from),
                    Field::Node => place.node.map(u64::from),
                    Field::Context => place.unit.stream().map(|(context, _)| context.into()),
                    Field::Stream => place
                        .unit
                        .stream()
                        .map(|(_, stream)| stream)
                        .or(place.unit.thread().filter(|_| place.unit.is_gpu()))
                        .map(u64::from),
                    Field::Segments => Some(lanes[id].segments),
                    Field::Lane => Some(id.0.into()),
                };
                let has = |stride: &Stride, value| {
                    (stride.min..=stride.max).contains(&value) && (value - stride.min).is_multiple_of(stride.step)
                };
                value.is_some_and(|value| strides.iter().any(|stride| has(stride, value)))
            }
            Term::IsGpu(gpu) => place.unit.is_gpu() == *gpu,
            Term::Name(glob) => is_named(&|name| glob.matches(name)),
            Term::NameRegex(regex) => is_named(&|name| regex.is_match(name)),
            Term::Not(term) => !term.holds(lanes, id),
            Term::All(terms) => terms.iter().all(|term| term.holds(lanes, id)),
        }
    }
}

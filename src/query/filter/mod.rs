//! The lane filter: one small language for the dialog and for `--lanes`.

mod compose;
mod parse;

use serde::{Deserialize, Serialize};

pub use compose::{Notation, compose, describe_numbers, describe_ranks};
pub use parse::SyntaxError;

use super::{Glob, LaneOrder};
use crate::trace::{Activity, LaneId, LaneTable, LayerId, Site, SiteId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum FilterMode {
    #[default]
    Show,
    Hide,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum LayerChoice {
    /// The one that the trace's reader names.
    #[default]
    Default,
    Named(String),
    All,
}

impl LayerChoice {
    /// `None` stands for all. A name is taken as it is written if there is such a layer, and else in any letter case.
    pub fn resolve(&self, lanes: &LaneTable) -> Result<Option<LayerId>, String> {
        let LayerChoice::Named(wanted) = self else {
            return Ok((*self == LayerChoice::Default).then_some(lanes.default_layer));
        };
        let alike = || lanes.layers().find(|(_, name)| name.trim().to_lowercase() == wanted.trim().to_lowercase());
        let found = lanes.layers().find(|(_, name)| name == wanted).or_else(alike);
        let names: Vec<String> = lanes.layers().map(|(_, name)| format!("`{name}`")).collect();
        match (found, &names[..]) {
            (Some((layer, _)), _) => Ok(Some(layer)),
            (None, []) => Err(format!("this trace has no layer `{wanted}`, nor any other")),
            (None, [only]) => Err(format!("this trace has no layer `{wanted}`; its layer is {only}")),
            (None, _) => Err(format!("this trace has no layer `{wanted}`; its layers are {}", names.join(", "))),
        }
    }
}

/// The default shows every lane of the default layer on which something happens.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LaneFilter {
    /// A blank one filters nothing, in either mode.
    pub expression: String,
    pub mode: FilterMode,
    pub include_empty: bool,
    pub layer: LayerChoice,
    /// `None` is by rank.
    pub order: Option<LaneOrder>,
}

impl LaneFilter {
    pub fn showing(expression: &str) -> LaneFilter {
        LaneFilter { expression: expression.to_owned(), ..LaneFilter::default() }
    }

    /// Just these lanes, whatever their layers and however little happens on them.
    pub fn of_lanes(lanes: &[LaneId]) -> LaneFilter {
        let expression = format!("lane={}", compose::number_list(lanes.iter().map(|lane| lane.0)));
        LaneFilter { expression, include_empty: true, layer: LayerChoice::All, ..LaneFilter::default() }
    }

    /// What has the rank and the unit of `site`.
    pub fn of_place(table: &LaneTable, site: SiteId) -> LaneFilter {
        let Some(place) = table.place(site) else { return LaneFilter::default() };
        let terms = place.rank.map(|rank| format!("rank={rank}")).into_iter().chain(compose::unit_terms(&[place.unit]));
        LaneFilter::showing(&terms.collect::<Vec<_>>().join(" "))
    }

    /// The same lanes to choose from, with none filtered out.
    pub fn cleared(&self) -> LaneFilter {
        LaneFilter { include_empty: self.include_empty, layer: self.layer.clone(), ..LaneFilter::default() }
    }

    /// The lanes that are shown, by rank.
    pub fn select(&self, lanes: &LaneTable) -> Result<Vec<LaneId>, SyntaxError> {
        let (alternatives, layer) = (parse::parse(&self.expression)?, self.layer.resolve(lanes));
        let candidates = lanes.iter().filter(|(_, lane)| {
            (self.include_empty || lane.activity != Activity::Empty)
                && layer.as_ref().is_ok_and(|layer| layer.is_none_or(|layer| lane.layer == layer))
        });
        Ok(candidates
            .map(|(id, _)| id)
            .filter(|&id| self.admits(&alternatives, lanes, lanes.site(id), Some(id)))
            .collect())
    }

    /// The sites whose counters and messages are in scope: those that match by themselves or by one of their lanes.
    pub fn select_sites(&self, lanes: &LaneTable) -> Result<Vec<SiteId>, SyntaxError> {
        let alternatives = parse::parse(&self.expression)?;
        let mut admitted: Vec<Option<bool>> = lanes.sites().map(|_| None).collect();
        for (id, lane) in lanes.iter() {
            *admitted[lane.site.index()].get_or_insert(false) |=
                self.admits(&alternatives, lanes, lanes.site(id), Some(id));
        }
        let is_admitted = |&(id, site): &(SiteId, &Site)| {
            admitted[id.index()].unwrap_or_else(|| self.admits(&alternatives, lanes, site, None))
        };
        Ok(lanes.sites().filter(is_admitted).map(|(id, _)| id).collect())
    }

    fn admits(&self, alternatives: &[Vec<Term>], lanes: &LaneTable, site: &Site, lane: Option<LaneId>) -> bool {
        let matches = || alternatives.iter().any(|terms| terms.iter().all(|term| term.holds(lanes, site, lane)));
        alternatives.is_empty() || matches() == (self.mode == FilterMode::Show)
    }

    /// Why a filter that leaves no lane does so.
    pub fn explain_nothing_left(&self, lanes: &LaneTable) -> String {
        let with_empty =
            LaneFilter { include_empty: true, ..self.clone() }.select(lanes).map_or(0, |shown| shown.len());
        let all = self.cleared().select(lanes).unwrap_or_default();
        match self.mode {
            _ if let Err(complaint) = self.layer.resolve(lanes) => format!("Nothing can be shown: {complaint}."),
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
    fn holds(&self, lanes: &LaneTable, site: &Site, lane: Option<LaneId>) -> bool {
        let place = site.place;
        let is_named = |test: &dyn Fn(&str) -> bool| {
            lane.is_some_and(|id| test(&lanes.label(id)))
                || site.own_name().is_some_and(test)
                || test(&place.unit.to_string())
        };
        match self {
            Term::Numbers(field, strides) => {
                let value = match field {
                    Field::Rank => lanes.rank_of(place).map(u64::from),
                    Field::Thread => place.unit.thread().map(u64::from),
                    Field::Node => place.node.map(u64::from),
                    Field::Context => place.unit.stream().map(|(context, _)| context.into()),
                    Field::Stream => place
                        .unit
                        .stream()
                        .map(|(_, stream)| stream)
                        .or(place.unit.thread().filter(|_| place.unit.is_gpu()))
                        .map(u64::from),
                    Field::Segments => Some(lane.map_or(0, |id| lanes[id].segments)),
                    Field::Lane => lane.map(|id| id.0.into()),
                };
                let has = |stride: &Stride, value| {
                    (stride.min..=stride.max).contains(&value) && (value - stride.min).is_multiple_of(stride.step)
                };
                value.is_some_and(|value| strides.iter().any(|stride| has(stride, value)))
            }
            Term::IsGpu(gpu) => place.unit.is_gpu() == *gpu,
            Term::Name(glob) => is_named(&|name| glob.matches(name)),
            Term::NameRegex(regex) => is_named(&|name| regex.is_match(name)),
            Term::Not(term) => !term.holds(lanes, site, lane),
            Term::All(terms) => terms.iter().all(|term| term.holds(lanes, site, lane)),
        }
    }
}

//! A colour for every function: the user's rules first, then the trace's own, then a hue by group and a shade by name.

use std::ops::RangeInclusive;
use std::sync::Arc;

use palette::color_difference::EuclideanDistance;
use palette::convert::FromColorUnclamped;
use palette::{LinSrgb, Oklab, Oklch};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Rgb, own_colours, short_name};
use crate::query::compare::common_name;
use crate::query::{Glob, Item};
use crate::trace::GroupKind;

/// Two colours closer than this in Oklab are hard to tell apart in thin bars.
const DISTINCT: f32 = 0.09;
const SHADES: usize = 4;
/// MPI has only four reds that are all distinct, so the usual calls are given those by kind and not by chance.
const MPI_SWATCHES: [(&[&str], usize); 4] = [
    (&["barrier", "init", "finalize"], 0),
    (&["wait", "recv", "test", "probe"], 2),
    (&["allreduce", "reduce", "alltoall", "allgather"], 2 * SHADES + 1),
    (&["send", "ssend", "isend", "bcast"], 2 * SHADES + 3),
];

/// Full protanopia and deuteranopia in linear RGB, from Machado, Oliveira and Fernandes (2009).
const RED_GREEN_BLINDNESS: [[[f32; 3]; 3]; 2] = [
    [[0.152286, 1.052583, -0.204868], [0.114503, 0.786281, 0.099216], [-0.003882, -0.048116, 1.051998]],
    [[0.367322, 0.860646, -0.227968], [0.280085, 0.672501, 0.047413], [-0.011820, 0.042940, 0.968881]],
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Scheme {
    #[default]
    Standard,
    /// For red-green colour blindness: groups differ along blue to yellow and in lightness.
    RedGreenSafe,
}

/// The part of OKLCH from which a group's colours come.
struct Region {
    hues: &'static [f32],
    lightness: RangeInclusive<f32>,
    chroma: f32,
}

impl Scheme {
    fn region(self, kind: GroupKind) -> Region {
        let (hues, lightness, chroma): (&[f32], _, _) = match (self, kind) {
            (_, GroupKind::Idle) => (&[], 0.0..=0.0, 0.0),
            (Scheme::Standard, GroupKind::Mpi) => (&[14.0, 25.0, 35.0], 0.50..=0.71, 0.185),
            (Scheme::Standard, GroupKind::OpenMp) => (&[68.0, 80.0, 92.0], 0.77..=0.88, 0.15),
            (Scheme::Standard, GroupKind::Gpu) => (&[296.0, 306.0, 316.0], 0.52..=0.72, 0.17),
            (Scheme::Standard, GroupKind::Io) => (&[332.0, 346.0], 0.77..=0.87, 0.13),
            (Scheme::Standard, GroupKind::System) => (&[70.0, 270.0], 0.48..=0.70, 0.02),
            (Scheme::Standard, GroupKind::User) => {
                (&[148.0, 163.0, 180.0, 200.0, 222.0, 240.0, 252.0, 264.0], 0.53..=0.79, 0.125)
            }
            (Scheme::RedGreenSafe, GroupKind::Mpi) => (&[44.0, 56.0, 66.0], 0.54..=0.73, 0.155),
            (Scheme::RedGreenSafe, GroupKind::OpenMp) => (&[96.0, 104.0], 0.84..=0.93, 0.165),
            (Scheme::RedGreenSafe, GroupKind::Gpu) => (&[10.0, 30.0], 0.60..=0.74, 0.04),
            (Scheme::RedGreenSafe, GroupKind::Io) => (&[200.0, 350.0], 0.88..=0.96, 0.02),
            (Scheme::RedGreenSafe, GroupKind::System) => (&[70.0, 270.0], 0.38..=0.48, 0.005),
            (Scheme::RedGreenSafe, GroupKind::User) => (&[238.0, 252.0, 268.0], 0.48..=0.78, 0.15),
        };
        Region { hues, lightness, chroma }
    }

    fn swatches(self, kind: GroupKind) -> Vec<Rgb> {
        let Region { hues, lightness, chroma } = self.region(kind);
        let shade =
            |step| lightness.start() + (lightness.end() - lightness.start()) * step as f32 / (SHADES - 1) as f32;
        hues.iter()
            .flat_map(|&hue| (0..SHADES).map(move |step| (step, hue)))
            .map(|(step, hue)| Rgb::within_gamut(Oklch::new(shade(step), chroma, hue)))
            .collect()
    }

    /// How different two colours look to the people that this scheme is for.
    fn distance(self, a: Rgb, b: Rgb) -> f32 {
        let as_seen = |see: &dyn Fn(LinSrgb) -> LinSrgb| {
            Oklab::from_color_unclamped(see(a.linear())).distance(Oklab::from_color_unclamped(see(b.linear())))
        };
        let blind = |matrix: &[[f32; 3]; 3]| {
            as_seen(&|seen| {
                matrix.map(|[r, g, b]| (r * seen.red + g * seen.green + b * seen.blue).clamp(0.0, 1.0)).into()
            })
        };
        match self {
            Scheme::Standard => as_seen(&|colour| colour),
            Scheme::RedGreenSafe => RED_GREEN_BLINDNESS.iter().map(blind).fold(f32::MAX, f32::min),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ColourRule {
    pub pattern: String,
    pub colour: Rgb,
    /// The pattern is a whole name and no glob: C++ names have `*` in them.
    #[serde(default)]
    pub exact: bool,
}

/// Rules in order. The first that matches wins.
pub struct RuleSet(Vec<(ColourRule, Glob)>);

impl RuleSet {
    pub fn new(rules: &[ColourRule]) -> RuleSet {
        RuleSet(rules.iter().map(|rule| (rule.clone(), Glob::new(&rule.pattern))).collect())
    }

    /// The positions of the rules that match.
    pub fn matching(&self, item: &Item<impl AsRef<str>>) -> impl Iterator<Item = usize> {
        let matches = |(rule, glob): &(ColourRule, Glob)| match rule.exact {
            true => rule.pattern == item.label(),
            false => glob.matches_name(item.name.as_ref()) || item.waiting && glob.matches(&item.label()),
        };
        self.0.iter().enumerate().filter(move |(_, rule)| matches(rule)).map(|(position, _)| position)
    }
}

pub struct Palette {
    rules: RuleSet,
    swatches: [Vec<Rgb>; GroupKind::ALL.len()],
    /// The busiest functions, each in its own colour or moved away from a busier one.
    placed: FxHashMap<Arc<str>, Rgb>,
    /// Functions go by the names that they have in any format.
    is_shared: bool,
}

impl Palette {
    /// `busiest` come in falling order, and `coloured` are all that get the colour of the trace. Rules do not move
    /// other functions, so editing one changes nothing else.
    pub fn new<'a>(
        scheme: Scheme,
        rules: &[ColourRule],
        busiest: impl Iterator<Item = &'a Item>,
        coloured: &'a [Item],
    ) -> Palette {
        let swatches = GroupKind::ALL.map(|kind| scheme.swatches(kind));
        let mut palette =
            Palette { rules: RuleSet::new(rules), swatches, placed: FxHashMap::default(), is_shared: false };
        let busiest: Vec<&Item> = busiest.collect();
        if !coloured.is_empty() {
            palette.placed.extend(own_colours::settle(busiest.iter().copied().chain(coloured)));
        }
        let mut taken: Vec<Rgb> = busiest.iter().filter_map(|item| palette.placed.get(&item.name).copied()).collect();
        // Within each few, all that can keep their own colour do so before any moves and takes it from them.
        for few in busiest.chunks(8) {
            for may_move in [false, true] {
                for item in few {
                    if !palette.placed.contains_key(&item.name) {
                        let chosen = palette.choose(item, scheme, &taken, may_move);
                        taken.extend(chosen);
                        palette.placed.extend(chosen.map(|colour| (item.name.clone(), colour)));
                    }
                }
            }
        }
        palette
    }

    /// For two runs, with the `busiest` of both.
    pub fn shared(scheme: Scheme, rules: &[ColourRule], busiest: &[Item]) -> Palette {
        let common = |item: &Item| Item { name: common_name(&item.name).into(), own_colour: None, ..item.clone() };
        Palette {
            is_shared: true,
            ..Palette::new(scheme, rules, Vec::from_iter(busiest.iter().map(common)).iter(), &[])
        }
    }

    fn choose(&self, item: &Item, scheme: Scheme, taken: &[Rgb], may_move: bool) -> Option<Rgb> {
        let is_distinct = |&colour: &Rgb| taken.iter().all(|&other| scheme.distance(colour, other) >= DISTINCT);
        if !may_move {
            return self.preferences(item).next().filter(is_distinct);
        }
        // Once a group's colours run out, it matters most to differ from the busiest.
        let clearance = |colour: Rgb| {
            let distances =
                (0..).zip(taken).map(|(order, &other)| scheme.distance(colour, other) + 0.002 * order as f32);
            distances.fold(f32::MAX, f32::min)
        };
        let clearest = || self.preferences(item).max_by(|&a, &b| clearance(a).total_cmp(&clearance(b)));
        self.preferences(item).find(is_distinct).or_else(clearest)
    }

    /// The colours of the item's group, beginning with the one that its name picks in every run and every format.
    fn preferences(&self, item: &Item<impl AsRef<str>>) -> impl Iterator<Item = Rgb> {
        let swatches = &self.swatches[item.kind as usize];
        let usual =
            (item.kind == GroupKind::Mpi).then(|| short_name(item.name.as_ref()).to_lowercase()).and_then(|name| {
                let call = name.split_once("mpi_")?.1;
                MPI_SWATCHES.iter().find(|(family, _)| family.iter().any(|start| call.starts_with(start)))
            });
        let name = item.name.as_ref().as_bytes();
        let bare = &name[..name.windows(2).position(|pair| pair == b" [").unwrap_or(name.len())];
        let first = usual.map_or_else(|| crc32fast::hash(bare) as usize, |(_, swatch)| *swatch);
        let (before, after) = swatches.split_at(first.checked_rem(swatches.len()).unwrap_or(0));
        after.iter().chain(before).copied()
    }

    /// `None` is the background, in which idling is shown.
    pub fn colour(&self, item: &Item<impl AsRef<str>>) -> Option<Rgb> {
        let ruled = self.rules.matching(item).next().map(|position| self.rules.0[position].0.colour);
        let Item { kind, group, name, waiting, own_colour } = item;
        let common = self.is_shared.then(|| common_name(name.as_ref()));
        let (name, own_colour) = common.as_ref().map_or((name.as_ref(), *own_colour), |common| (common, None));
        let placed = || self.placed.get(name).copied().filter(|_| *kind != GroupKind::Idle || own_colour.is_some());
        let by_name = Item { kind: *kind, group: group.as_ref(), name, waiting: *waiting, own_colour };
        ruled.or_else(placed).or_else(|| self.preferences(&by_name).next())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::render::CANVAS;

    fn item(name: &str, kind: GroupKind) -> Item {
        Item { kind, group: kind.name().into(), name: name.into(), waiting: false, own_colour: None }
    }

    /// The least distance between colours of different groups, the canvas included.
    fn separation(scheme: Scheme, eyes: Scheme) -> f32 {
        let colours = GroupKind::ALL
            .into_iter()
            .flat_map(|kind| scheme.swatches(kind).into_iter().map(move |colour| (kind, colour)));
        let colours: Vec<(GroupKind, Rgb)> = colours.chain([(GroupKind::Idle, CANVAS)]).collect();
        let pairs = colours.iter().flat_map(|a| colours.iter().filter(|b| a.0 != b.0).map(|b| eyes.distance(a.1, b.1)));
        pairs.fold(f32::MAX, f32::min)
    }

    #[test]
    fn groups_stay_apart_for_the_eyes_that_a_scheme_is_for() {
        let standard = separation(Scheme::Standard, Scheme::Standard);
        assert!(standard > 0.06, "{standard}");
        let safe = separation(Scheme::RedGreenSafe, Scheme::RedGreenSafe);
        assert!(safe > 0.06, "{safe}");
        assert!(
            separation(Scheme::Standard, Scheme::RedGreenSafe) < safe / 2.0,
            "the second scheme would not be needed"
        );
    }

    #[test]
    fn of_two_alike_the_less_busy_moves() {
        let by_name = Palette::new(Scheme::Standard, &[], [].into_iter(), &[]);
        let first = item("solve", GroupKind::User);
        let mut others = (0..).map(|number| item(&format!("kernel_{number}"), GroupKind::User));
        let twin = others.find(|other| by_name.colour(other) == by_name.colour(&first)).unwrap();
        let palette = Palette::new(Scheme::Standard, &[], [&first, &twin].into_iter(), &[]);
        assert_eq!(palette.colour(&first), by_name.colour(&first));
        assert!(Scheme::Standard.distance(palette.colour(&first).unwrap(), palette.colour(&twin).unwrap()) >= DISTINCT);
    }

    #[test]
    fn the_usual_mpi_calls_keep_their_colours_whichever_is_busier() {
        let tau = ["MPI_Allreduce()", "MPI_Waitall()", "MPI_Barrier()"].map(|name| item(name, GroupKind::Mpi));
        let sampled =
            ["PMPI_Allreduce [libmpi.so]", "PMPI_Waitall", "mpi_barrier_"].map(|name| item(name, GroupKind::Mpi));
        let (one, other) = (
            Palette::new(Scheme::Standard, &[], tau.iter(), &[]),
            Palette::new(Scheme::Standard, &[], sampled.iter().rev(), &[]),
        );
        assert_eq!(tau.map(|item| one.colour(&item)), sampled.map(|item| other.colour(&item)));
    }

    #[test]
    fn a_trace_keeps_its_colours_but_for_those_that_cannot_be_seen_or_told_apart() {
        let coloured = |name: &str, colour| Item { own_colour: Some(colour), ..item(name, GroupKind::User) };
        let mut items: Vec<Item> = (0..5).map(|number| coloured(&format!("red {number}"), [255, 0, 0])).collect();
        items.extend([coloured("green", [0, 200, 0]), coloured("black", [0; 3])]);
        let palette = Palette::new(Scheme::Standard, &[], [&items[3]].into_iter(), &items);
        let colours: Vec<Rgb> = items.iter().map(|item| palette.colour(item).unwrap()).chain([CANVAS]).collect();
        assert_eq!((colours[3], colours[5]), (Rgb([255, 0, 0]), Rgb([0, 200, 0])));
        assert!(colours[..5].iter().all(|Rgb([red, green, blue])| red > green && red > blue), "{colours:?}");
        for (index, &colour) in colours.iter().enumerate() {
            assert!(
                colours[..index].iter().all(|&other| Scheme::Standard.distance(colour, other) > 0.07),
                "{colours:?}"
            );
        }
    }

    #[test]
    fn the_first_matching_rule_wins() {
        let rule = |pattern: &str, grey, exact| ColourRule { pattern: pattern.into(), colour: Rgb([grey; 3]), exact };
        let rules = [rule("f(int*)", 1, true), rule("MPI_W*", 2, false), rule("MPI_*", 3, false)];
        let palette = Palette::new(Scheme::Standard, &rules, [].into_iter(), &[]);
        assert_eq!(palette.colour(&item("MPI_Wait", GroupKind::Mpi)), Some(Rgb([2; 3])));
        let as_shown = Palette::new(Scheme::Standard, &[rule("MPI_Wait", 2, false)], [].into_iter(), &[]);
        assert_eq!(as_shown.colour(&item("MPI_Wait()", GroupKind::Mpi)), Some(Rgb([2; 3])));
        assert_eq!(palette.colour(&item("MPI_Send", GroupKind::Mpi)), Some(Rgb([3; 3])));
        assert_eq!(palette.colour(&item("f(int*)", GroupKind::User)), Some(Rgb([1; 3])));
        assert_ne!(palette.colour(&item("f(int, int)", GroupKind::User)), Some(Rgb([1; 3])));
        assert_eq!(palette.colour(&item("<omp idle>", GroupKind::Idle)), None);
    }
}

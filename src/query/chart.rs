//! Bar charts with no more bars than a screen can show, however many values there are.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::{Call, Moments};
use crate::trace::{LaneTable, SiteId};

const MOST_BARS: usize = 512;
const HISTOGRAM_BARS: usize = 48;
/// A logarithmic histogram is collected in 2 to the power of this many bins per doubling.
const FINENESS: u32 = 5;

/// Who a value belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Party {
    Site(SiteId),
    Rank(u32),
}

impl Party {
    /// Its rank, if that is wanted and it has one.
    pub fn of(site: SiteId, table: &LaneTable, by_rank: bool) -> Party {
        table.place(site).and_then(|place| place.rank).filter(|_| by_rank).map_or(Party::Site(site), Party::Rank)
    }

    pub fn label(self, table: &LaneTable) -> String {
        match self {
            Party::Site(site) => table.site_label(site),
            Party::Rank(rank) => format!("Rank {rank}"),
        }
    }
}

/// Where a click on a bar leads: to the largest of its values.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Target {
    Party(Party),
    Call(Call),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scale {
    Nanos,
    Bytes,
    Number,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Layout {
    /// A bar is as high as its values, and `x` is their position.
    #[default]
    ByRank,
    Sorted,
    /// A bar is as high as it has values, and `x` is their size.
    Histogram,
    /// The same, but `x` is the logarithm to base 2 of one more than their size.
    LogHistogram,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bar {
    pub x: [f64; 2],
    pub count: u64,
    /// The least and the greatest.
    pub values: RangeInclusive<f64>,
    /// In the order of the chart.
    pub first: Option<Party>,
    pub target: Option<Target>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chart {
    pub layout: Layout,
    pub scale: Scale,
    pub bars: Vec<Bar>,
    pub mean: f64,
}

impl Chart {
    /// Values of the same party add up.
    pub fn of_parties(mut values: Vec<(Party, f64)>, layout: Layout, scale: Scale, table: &LaneTable) -> Chart {
        values.sort_by_cached_key(|&(party, _)| {
            (if let Party::Site(site) = party { table.place(site) } else { None }, party)
        });
        let sum = |parts: &[(Party, f64)]| (parts[0].0, parts.iter().map(|(_, value)| value).sum());
        let mut values: Vec<(Party, f64)> = values.chunk_by(|a, b| a.0 == b.0).map(sum).collect();
        let mut all = Moments::default();
        values.iter().for_each(|(_, value)| all.add(*value));
        if layout != Layout::ByRank {
            values.sort_by(|a, b| b.1.total_cmp(&a.1));
        }
        let bar = |x, members: &[(Party, f64)]| {
            let (party, most) =
                members.iter().fold(members[0], |most, &next| if next.1 > most.1 { next } else { most });
            let least = members.iter().fold(most, |least, (_, value)| least.min(*value));
            Bar {
                x,
                count: members.len() as u64,
                values: least..=most,
                first: Some(members[0].0),
                target: Some(Target::Party(party)),
            }
        };
        let bars = if let Layout::ByRank | Layout::Sorted = layout {
            let each = values.len().div_ceil(MOST_BARS).max(1);
            let at = |index: usize, members: &[_]| [index * each, index * each + members.len()].map(|x| x as f64 - 0.5);
            values.chunks(each).enumerate().map(|(index, members)| bar(at(index, members), members)).collect()
        } else {
            let bins = (2 * values.len().isqrt()).clamp(8, HISTOGRAM_BARS) as f64;
            let width =
                if all.max > all.min { (all.max - all.min) / bins } else { (all.max / bins).max(f64::MIN_POSITIVE) };
            let bin = |value: f64| ((value - all.min) / width).floor().min(bins - 1.0);
            let at = |value: f64| [0.0, 1.0].map(|side| all.min + (bin(value) + side) * width);
            values.chunk_by(|a, b| bin(a.1) == bin(b.1)).rev().map(|members| bar(at(members[0].1), members)).collect()
        };
        Chart { layout, scale, bars, mean: all.mean() }
    }

    pub fn count(&self) -> u64 {
        self.bars.iter().map(|bar| bar.count).sum()
    }
}

#[derive(Clone, Copy)]
struct Bin<T> {
    count: u64,
    least: u64,
    most: u64,
    /// That of the greatest value.
    tag: T,
}

impl<T> Bin<T> {
    #[inline(always)]
    fn join(slot: &mut Option<Bin<T>>, other: Bin<T>) {
        let Some(bin) = slot else { return *slot = Some(other) };
        (bin.count, bin.least) = (bin.count + other.count, bin.least.min(other.least));
        if other.most > bin.most {
            (bin.most, bin.tag) = (other.most, other.tag);
        }
    }
}

/// For values that may span many orders of magnitude, and whose range is not known beforehand.
pub(super) struct LogHistogram<T> {
    bins: Vec<Option<Bin<T>>>,
    sum: u128,
}

impl<T: Copy> Default for LogHistogram<T> {
    fn default() -> Self {
        LogHistogram { bins: vec![None; 65 << FINENESS], sum: 0 }
    }
}

impl<T: Copy> LogHistogram<T> {
    const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - 1 - FINENESS;

    /// A float's leading bits are about its logarithm.
    #[inline(always)]
    pub fn add(&mut self, value: u64, tag: T) {
        let bin = (((value as f64 + 1.0).to_bits() - 1f64.to_bits()) >> Self::DROPPED_BITS) as usize;
        Bin::join(&mut self.bins[bin], Bin { count: 1, least: value, most: value, tag });
        self.sum += u128::from(value);
    }

    pub fn merged(mut self, other: Self) -> Self {
        self.bins
            .iter_mut()
            .zip(other.bins)
            .for_each(|(bin, other)| other.into_iter().for_each(|other| Bin::join(bin, other)));
        LogHistogram { sum: self.sum + other.sum, ..self }
    }

    pub fn into_chart(self, scale: Scale, target: impl Fn(T) -> Option<Target>) -> Chart {
        let (first, last) = (self.bins.iter().position(Option::is_some), self.bins.iter().rposition(Option::is_some));
        let each = (last.unwrap_or(0) - first.unwrap_or(0) + 1).div_ceil(HISTOGRAM_BARS).next_power_of_two();
        // Sizes come in few values, for which a quarter of a doubling is fine enough.
        let each = if scale == Scale::Bytes { each.max(1 << (FINENESS - 2)) } else { each };
        let edge = |bin: usize| f64::from_bits(1f64.to_bits() + ((bin as u64) << Self::DROPPED_BITS)).log2();
        let bar = |(index, bins): (usize, &[Option<Bin<T>>])| {
            let mut joined = None;
            bins.iter().flatten().for_each(|bin| Bin::join(&mut joined, *bin));
            let Bin { count, least, most, tag } = joined?;
            let x = [edge(index * each), edge((index + 1) * each)];
            Some(Bar { x, count, values: least as f64..=most as f64, first: None, target: target(tag) })
        };
        let mut chart = Chart {
            layout: Layout::LogHistogram,
            scale,
            bars: self.bins.chunks(each).enumerate().filter_map(bar).collect(),
            mean: 0.0,
        };
        chart.mean = self.sum as f64 / chart.count().max(1) as f64;
        chart
    }
}

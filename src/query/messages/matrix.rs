//! Who sends how much to whom. With more ranks than cells, a cell stands for a block of them.

use std::ops::{AddAssign, Range};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Senders, fold_pieces};
use crate::query::chart::{Chart, LogHistogram, Party, Scale};
use crate::trace::{Cancelled, LaneTime, Message, Progress, SiteId, TimeRange, Trace};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traffic {
    pub count: u64,
    /// Of the messages whose size is known.
    pub bytes: u128,
    /// From sending to receiving. A message that arrives before it is sent adds none.
    pub time: LaneTime,
}

impl AddAssign for Traffic {
    fn add_assign(&mut self, other: Traffic) {
        (self.count, self.bytes) = (self.count + other.count, self.bytes + other.bytes);
        self.time += other.time;
    }
}

/// The part of the matrix that is wanted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MatrixWindow {
    /// Senders and receivers, by their positions among all parties. May reach beyond them.
    pub parties: [Range<usize>; 2],
    /// On each side.
    pub most_cells: usize,
}

impl MatrixWindow {
    pub const WHOLE: [Range<usize>; 2] = [0..usize::MAX, 0..usize::MAX];
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Matrix {
    /// The senders of each row and the receivers of each column.
    pub blocks: [Vec<Block>; 2],
    /// By row and column, in that order, and only those with a message.
    pub cells: Vec<([usize; 2], Traffic)>,
    pub total: Traffic,
    pub sizes: Chart,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub positions: Range<usize>,
    pub first: Party,
    pub last: Party,
}

impl Senders {
    /// Of the messages that are sent during `time`, by or to one of `sites`.
    pub fn matrix(
        &self,
        trace: &Trace,
        sites: &[SiteId],
        time: TimeRange,
        window: &MatrixWindow,
        progress: &Progress,
    ) -> Result<Matrix, Cancelled> {
        let (party_of, parties) = self.parties(trace);
        let mut is_in = vec![false; party_of.len()];
        sites.iter().for_each(|site| is_in[site.index()] = true);
        let blocks = window.parties.clone().map(|range| blocks_of(&parties, range, window.most_cells));
        let [rows, columns] = blocks.each_ref().map(|blocks| {
            let block_of = |party: &Party| {
                Some(blocks.partition_point(|block| block.last < *party))
                    .filter(|&at| blocks.get(at).is_some_and(|block| block.first <= *party))
            };
            party_of.iter().map(block_of).collect::<Vec<Option<usize>>>()
        });
        let time = trace.with_last_instant(time);
        let pieces = self.pieces(|site| is_in.get(site.index()) == Some(&true), |sender| sender.messages.within(time));
        let new = || {
            (
                FxHashMap::<[usize; 2], Traffic>::default(),
                LogHistogram::default(),
                vec![Traffic::default(); blocks[1].len()],
            )
        };
        let add = |(cells, sizes, sums): &mut (FxHashMap<_, Traffic>, LogHistogram<()>, Vec<Traffic>),
                   sender: SiteId,
                   piece: &[Message]| {
            let Some(&Some(row)) = rows.get(sender.index()) else { return };
            let mut touched = Vec::new();
            for &Message { sent, received, receiver, envelope } in piece {
                let Some(&Some(column)) = columns.get(receiver.index()) else { continue };
                if is_in[sender.index()] || is_in[receiver.index()] {
                    touched.extend((sums[column].count == 0).then_some(column));
                    sums[column] += Traffic {
                        count: 1,
                        bytes: envelope.size().unwrap_or(0).into(),
                        time: (received - sent).into(),
                    };
                    envelope.size().into_iter().for_each(|size| sizes.add(size, ()));
                }
            }
            touched
                .into_iter()
                .for_each(|column| *cells.entry([row, column]).or_default() += std::mem::take(&mut sums[column]));
        };
        let (cells, sizes, _) = fold_pieces(
            &pieces,
            new,
            add,
            |(mut cells, sizes, sums), (more, more_sizes, _)| {
                more.into_iter().for_each(|(cell, traffic)| *cells.entry(cell).or_default() += traffic);
                (cells, sizes.merged(more_sizes), sums)
            },
            progress,
        )?;
        let (mut cells, mut total) = (Vec::from_iter(cells), Traffic::default());
        cells.sort_unstable_by_key(|(cell, _)| *cell);
        cells.iter().for_each(|(_, traffic)| total += *traffic);
        Ok(Matrix { blocks, cells, total, sizes: sizes.into_chart(Scale::Bytes, |()| None) })
    }

    /// That of each site, and in order those on the axes: all ranks, and the other sites that ever send or receive.
    fn parties(&self, trace: &Trace) -> (Vec<Party>, Vec<Party>) {
        let table = &trace.lanes;
        let mut ranks = table.sites().filter_map(|(_, site)| site.place.rank);
        let by_rank = ranks.next().is_some_and(|first| ranks.any(|rank| rank != first));
        let party_of: Vec<Party> = table.sites().map(|(site, _)| Party::of(site, table, by_rank)).collect();
        let mut is_on_axis: Vec<bool> = party_of.iter().map(|party| matches!(party, Party::Rank(_))).collect();
        if is_on_axis.contains(&false) {
            let runs = self.0.iter().flat_map(|sender| sender.receivers.iter().copied().chain([[sender.site; 2]]));
            runs.for_each(|[first, last]| {
                is_on_axis.iter_mut().take(last.index() + 1).skip(first.index()).for_each(|is_on| *is_on = true)
            });
        }
        let mut parties: Vec<Party> =
            party_of.iter().zip(is_on_axis).filter(|(_, is_on)| *is_on).map(|(party, _)| *party).collect();
        parties.sort_unstable();
        parties.dedup();
        (party_of, parties)
    }
}

/// All but the last are of one size, or stripes would show that are not there.
fn blocks_of(parties: &[Party], wanted: Range<usize>, most: usize) -> Vec<Block> {
    let chosen = parties.get(wanted.start..wanted.end.min(parties.len())).unwrap_or_default();
    let each = chosen.len().div_ceil(most.max(1)).max(1);
    let block = |(index, block): (usize, &[Party])| {
        let start = wanted.start + index * each;
        Block { positions: start..start + block.len(), first: block[0], last: block[block.len() - 1] }
    };
    chosen.chunks(each).enumerate().map(block).collect()
}

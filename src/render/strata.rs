//! The bands in which the shares of many lanes are stacked. The busiest items have one each. Those between two of
//! them in the order of stacking share one, in which they blend, so that any number of functions takes little memory.

use super::colour::Light;
use super::inks::Ink;
use crate::query::{ItemId, Items};
use crate::trace::ContextTable;

/// With the blends between them and the borders of groups, lit or not, their numbers fit in a byte.
pub const PURE_ITEMS: usize = 56;

#[derive(Clone, Copy)]
pub enum Stratum {
    Pure(Light),
    Blend,
}

/// The pure ones are numbered first, from the busiest down.
pub struct Strata {
    pub of_context: ContextTable<u8>,
    pub pure: usize,
    /// With their numbers.
    pub bottom_up: Vec<(usize, Stratum)>,
}

impl Strata {
    /// `lights` are by ink. Without a highlight no ink is lit.
    pub fn new(
        items: &Items,
        busiest: &[ItemId],
        inks: &ContextTable<Ink>,
        lights: &[Light],
        has_highlight: bool,
    ) -> Strata {
        let others = items.iter().map(|(id, _)| id).filter(|id| !busiest.contains(id));
        let chosen: Vec<ItemId> = busiest.iter().copied().chain(others).take(PURE_ITEMS).collect();
        let mut ranks: Vec<(ItemId, usize)> = chosen.iter().copied().zip(0..).collect();
        ranks.sort_unstable();
        let (shades, mut ranks) = (1 + usize::from(has_highlight), ranks.into_iter().peekable());
        let (pure, mut blend) = (shades * chosen.len(), None);
        let (mut of_item, mut top_down, mut next_blend) = (Vec::new(), Vec::new(), pure);
        for (id, item) in items.iter() {
            let first = match (ranks.next_if(|(own, _)| *own == id), blend) {
                (Some((_, rank)), _) => {
                    blend = None;
                    top_down.extend(
                        (0..shades).map(|lit| (shades * rank + lit, Stratum::Pure(lights[2 * id.index() + lit]))),
                    );
                    shades * rank
                }
                (None, Some((kind, first))) if kind == item.kind => first,
                (None, _) => {
                    (blend, next_blend) = (Some((item.kind, next_blend)), next_blend + shades);
                    top_down.extend((next_blend - shades..next_blend).map(|number| (number, Stratum::Blend)));
                    next_blend - shades
                }
            };
            of_item.push(first as u8);
        }
        top_down.reverse();
        Strata {
            of_context: inks.map(|ink| of_item[ink.item().index()] + u8::from(ink.is_lit())),
            pure,
            bottom_up: top_down,
        }
    }
}

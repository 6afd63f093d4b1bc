//! The colours that a trace gives its functions, changed only where they could not be seen or told apart.

use std::sync::Arc;

use palette::color_difference::EuclideanDistance;
use palette::convert::FromColorUnclamped;
use palette::{Oklab, Oklch};
use rustc_hash::FxHashMap;

use super::Rgb;
use crate::query::Item;

/// Anything darker is lost on the canvas.
const LEAST_LIGHTNESS: f32 = 0.42;
/// Below this a colour is a grey, which has too few relatives.
const LEAST_CHROMA: f32 = 0.03;
/// A relative has to differ this much in Oklab from the colours in use.
const LEAST_DISTANCE: f32 = 0.045;
/// Relatives are compared with so many of the busiest, besides each other.
const BUSIEST: usize = 48;

fn oklab(colour: Rgb) -> Oklab {
    Oklab::from_color_unclamped(colour.linear())
}

fn visible(colour: Rgb) -> Rgb {
    let own = Oklch::from_color_unclamped(colour.linear());
    if own.l < LEAST_LIGHTNESS { Rgb::within_gamut(Oklch { l: LEAST_LIGHTNESS, ..own }) } else { colour }
}

/// Lighter, darker and slightly turned, so that a trace's reds stay reds.
fn relatives(colour: Rgb) -> Vec<Rgb> {
    let own = Oklch::from_color_unclamped(colour.linear());
    let lightnesses = [0.0, -0.1, 0.1, -0.19, 0.19].map(|step| own.l + step).into_iter();
    let lightnesses =
        lightnesses.filter(|lightness| (LEAST_LIGHTNESS..0.95).contains(lightness) && own.chroma > LEAST_CHROMA);
    lightnesses
        .flat_map(|l| [0.0, -22.0, 22.0].map(|turn| Rgb::within_gamut(Oklch { l, hue: own.hue + turn, ..own })))
        .collect()
}

/// Of `items` with one colour the first keeps it, and the next get its relatives. Those for which none is left, and
/// those that have no colour, are not in the result.
pub fn settle<'a>(items: impl Iterator<Item = &'a Item>) -> Vec<(Arc<str>, Rgb)> {
    let (mut settled, mut repeats, mut owners) = (Vec::new(), Vec::new(), FxHashMap::default());
    let mut seen = rustc_hash::FxHashSet::default();
    for (item, own) in
        items.filter_map(|item| Some((item, item.own_colour?))).filter(|(item, _)| seen.insert(&item.name))
    {
        let colour = visible(Rgb(own));
        match owners.insert(colour.0, None::<(Vec<Rgb>, Vec<Oklab>)>) {
            None => settled.push((item.name.clone(), colour)),
            Some(_) => repeats.push((item, colour)),
        }
    }
    let mut busiest: Vec<Oklab> = settled.iter().take(BUSIEST / 2).map(|(_, colour)| oklab(*colour)).collect();
    for (item, colour) in repeats {
        let (spare, family) =
            owners.entry(colour.0).or_default().get_or_insert_with(|| (relatives(colour), vec![oklab(colour)]));
        let clearance = |&relative: &Rgb| {
            family.iter().chain(&busiest).map(|&other| oklab(relative).distance(other)).fold(f32::MAX, f32::min)
        };
        spare.retain(|relative| clearance(relative) >= LEAST_DISTANCE);
        // The nearest that is clearly another, or else the clearest.
        let clearest = || spare.iter().max_by(|a, b| clearance(a).total_cmp(&clearance(b)));
        if let Some(&chosen) =
            spare.iter().find(|relative| clearance(relative) >= 2.0 * LEAST_DISTANCE).or_else(clearest)
        {
            family.push(oklab(chosen));
            busiest.extend((busiest.len() < BUSIEST).then(|| oklab(chosen)));
            settled.push((item.name.clone(), chosen));
        }
    }
    settled
}

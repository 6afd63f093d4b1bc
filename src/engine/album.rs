//! Exact pictures that were slow to paint. Those of the whole run are also kept in the cache, for the next opening.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{Delivery, PictureRequest};
use crate::load::Annex;
use crate::render::raster::{Frame, Picture};

/// For the whole run and for its parts, so that no amount of zooming costs the overview its place.
const SHELF_BYTES: usize = 32 << 20;
/// On each shelf, however large the screen is: the canvas, the mini-map and a pane.
const LEAST_PICTURES: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Shelf {
    WholeRun,
    Parts,
}

type Painted = (PictureRequest, Arc<Picture>);

#[derive(Default)]
pub struct Album {
    /// The last that was used comes first.
    shelves: [Mutex<Vec<Painted>>; 2],
    annex: Option<Annex>,
}

pub enum Likeness {
    Same(Arc<Picture>),
    /// In another size.
    Similar(Arc<Picture>),
}

fn key_of(request: &PictureRequest) -> PictureRequest {
    PictureRequest { delivery: Delivery::ExactOnly, ..request.clone() }
}

fn without_size(request: &PictureRequest) -> PictureRequest {
    PictureRequest { frame: Frame { width: 0, height: 0, ..request.frame }, ..key_of(request) }
}

impl Album {
    pub fn new(annex: Option<Annex>) -> Album {
        Album { annex, ..Album::default() }
    }

    pub fn find(&self, request: &PictureRequest, shelf: Shelf) -> Option<Likeness> {
        let key = key_of(request);
        let known = self.shelves[shelf as usize].lock().iter().find(|(own, _)| *own == key).map(|(_, own)| own.clone());
        let kept = || self.annex.as_ref().filter(|_| shelf == Shelf::WholeRun)?.get(&without_size(request));
        let picture: Arc<Picture> = known.or_else(kept)?;
        if [picture.image.width, picture.image.height] != [request.frame.width, request.frame.height] {
            return Some(Likeness::Similar(picture));
        }
        self.remember(key, picture.clone(), shelf);
        Some(Likeness::Same(picture))
    }

    pub fn add(&self, request: &PictureRequest, picture: Picture, shelf: Shelf) {
        let picture = Arc::new(picture);
        self.remember(key_of(request), picture.clone(), shelf);
        if let Some(annex) = self.annex.clone().filter(|_| shelf == Shelf::WholeRun) {
            let key = without_size(request);
            std::thread::spawn(move || annex.put(&key, &picture));
        }
    }

    fn remember(&self, key: PictureRequest, picture: Arc<Picture>, shelf: Shelf) {
        let (shelf, mut bytes) = (&mut *self.shelves[shelf as usize].lock(), 0);
        shelf.retain(|(own, _)| *own != key);
        shelf.insert(0, (key, picture));
        let fitting = shelf.iter().take_while(|(_, picture)| {
            bytes += size_of_val(&picture.image.pixels[..]);
            bytes <= SHELF_BYTES
        });
        let kept = fitting.count().max(LEAST_PICTURES);
        shelf.truncate(kept);
    }
}

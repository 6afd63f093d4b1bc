//! A small trace with an index, whose columns can change under its seal as they would on a failing disk.

use std::fs;
use std::path::{Path, PathBuf};

use traceloom::load::{self, Annex, Cache, LoadEvent, Order};
use traceloom::trace::Stamp;

use super::RUN;
use super::asking::{order_of, try_out};
use crate::support::{chrome, otf2, paje, tau_profile};

/// Between them they have calls, messages, collectives, counters, instants, flows, arguments and metrics.
pub const WRITERS: [fn(&Path); 4] = [
    |folder| otf2::write(folder, RUN, otf2::USUAL),
    |folder| paje::write(folder, RUN),
    |folder| chrome::write_kineto(folder, RUN),
    |folder| tau_profile::write(folder, &tau_profile::threads_of(RUN, 2), tau_profile::Form::Merged),
];
/// It begins with where the tables do, which follow the columns.
const TRAILER_BYTES: usize = 56;

pub struct Indexed {
    pub scratch: PathBuf,
    index: PathBuf,
    pub sound: Vec<u8>,
    annex: Annex,
}

impl Indexed {
    pub fn new(scratch: PathBuf, write: fn(&Path)) -> Indexed {
        write(&scratch.join("files"));
        let mut archive = tar::Builder::new(Vec::new());
        archive.append_dir_all("run", scratch.join("files")).unwrap();
        // Only a large trace has its index kept.
        fs::write(scratch.join("trace.tar"), [archive.into_inner().unwrap(), vec![0; 4 << 20]].concat()).unwrap();
        let (order, cache) = (order_of(&scratch.join("trace.tar")), Cache::at(scratch.join("cache")));
        let events = load::start(order, cache.clone(), Default::default(), Default::default());
        let Some(LoadEvent::Complete(_, Some(annex))) = events.iter().last() else { panic!("no index is kept") };
        let index = cache.list().unwrap().remove(0).index;
        Indexed { scratch, sound: fs::read(&index).unwrap(), index, annex }
    }

    pub fn columns(&self) -> &[u8] {
        let trailer = &self.sound[self.sound.len() - TRAILER_BYTES..];
        &self.sound[..u64::from_le_bytes(*trailer.first_chunk().unwrap()) as usize]
    }

    pub fn order(&self) -> Order {
        order_of(&self.scratch.join("trace.tar"))
    }

    /// With a new file, since the last engine may still have the old one mapped.
    pub fn replace(&self, bytes: &[u8]) {
        let _ = fs::remove_file(&self.index);
        fs::write(&self.index, bytes).unwrap();
    }

    /// Seals it with `columns` in place of as many bytes of its own. Gives whether the index was used.
    pub fn try_with(&self, columns: &[u8], variety: usize) -> bool {
        let columns = &columns[..columns.len().min(self.columns().len())];
        self.replace(&[columns, &self.sound[columns.len()..]].concat());
        let stamp = Stamp::of(&self.index).unwrap();
        self.annex.put(&"seal", &(stamp, None::<String>)).unwrap();
        // Sums of nonsense may overflow, which fails their request in a build that checks for it.
        let fault = try_out(self.order(), &self.scratch, variety);
        assert_eq!(fault.filter(|fault| fault.starts_with("opening")), None);
        Stamp::of(&self.index) == Some(stamp)
    }
}

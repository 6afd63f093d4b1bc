//! Runs a writer on all cores. Each takes the next window, turns it into text, and appends that when its turn has come.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::{Condvar, Mutex};
use rayon::prelude::*;

use super::ExportError;
use super::excerpt::{Excerpt, TrackId};
use super::frames::{CalleeId, Turn};
use super::losses::{Loss, Losses};
use super::sources::{self, Content, Entry, Event, Source, count_records};
use super::windows::{self, FEW_RECORDS, Windows};
use crate::trace::{Progress, Recording, Time};

/// Text is written in pieces that are still in the processor's cache.
const PIECE_BYTES: usize = 256 << 10;
/// A thread that has so much waits for its turn.
const MOST_BYTES: usize = 16 << 20;
/// More would only wait for the disk.
const MOST_THREADS: usize = 8;

#[derive(Default)]
pub struct Output {
    pub text: Vec<u8>,
    pub losses: Losses,
}

/// How a format spells events.
pub trait Writer: Sync {
    /// What it remembers from one event to the next. It may be forgotten at any time, unless `REMEMBERS_ALL`.
    type Memory: Default;
    /// One memory serves a whole stream, which one thread therefore writes alone.
    const REMEMBERS_ALL: bool = false;

    fn write(&self, time: Time, track: TrackId, event: Event, memory: &mut Self::Memory, output: &mut Output);
}

/// What goes into one file.
#[derive(Default)]
pub struct Layout {
    pub path: PathBuf,
    pub head: Vec<u8>,
    /// One after the other, each with the events of these tracks in the order of time.
    pub streams: Vec<Range<usize>>,
    pub tail: Vec<u8>,
}

impl Layout {
    pub fn of_text(path: PathBuf, head: Vec<u8>) -> Layout {
        Layout { path, head, ..Layout::default() }
    }

    pub fn of_stream(path: PathBuf, head: Vec<u8>, tracks: Range<usize>, tail: Vec<u8>) -> Layout {
        Layout { path, head, streams: vec![tracks], tail }
    }

    /// For formats that need no order among the tracks.
    pub fn track_by_track(path: PathBuf, head: Vec<u8>, excerpt: &Excerpt, tail: Vec<u8>) -> Layout {
        Layout { path, head, streams: (0..excerpt.tracks.len()).map(|track| track..track + 1).collect(), tail }
    }
}

pub struct Pipeline<'a> {
    pub excerpt: &'a Excerpt<'a>,
    progress: &'a Progress,
    pub losses: Losses,
    pub bytes: u64,
}

impl<'a> Pipeline<'a> {
    pub fn new(excerpt: &'a Excerpt<'a>, progress: &'a Progress, losses: Losses) -> Self {
        let of_track = |track| count_records(&sources::of_tracks(excerpt, track..track + 1));
        let records: usize = (0..excerpt.tracks.len()).into_par_iter().map(of_track).sum();
        progress.expect_bytes(records as u64);
        Pipeline { excerpt, progress, losses, bytes: 0 }
    }

    /// Has about as many files open as it has threads.
    pub fn run<W: Writer>(
        &mut self,
        writer: &W,
        files: impl Iterator<Item = Layout> + Send,
    ) -> Result<(), ExportError> {
        let (excerpt, progress) = (self.excerpt, self.progress);
        let jobs = Mutex::new(files.flat_map(|layout| jobs_of(layout, excerpt, W::REMEMBERS_ALL)));
        let has_failed = AtomicBool::new(false);
        let work = || {
            let (output, entries, spare, path, bytes) = Default::default();
            let mut worker = Worker { excerpt, progress, writer, output, entries, spare, path, bytes };
            let next = || jobs.lock().next().filter(|_| !has_failed.load(Relaxed));
            let outcome = std::iter::from_fn(next).try_for_each(|job| worker.run(job));
            has_failed.fetch_or(outcome.is_err(), Relaxed);
            outcome.map(|()| (worker.output.losses, worker.bytes))
        };
        // Threads of its own, since they wait for each other and for the disk, which those of a pool must not.
        std::thread::scope(|scope| {
            let threads =
                Vec::from_iter((0..rayon::current_num_threads().min(MOST_THREADS)).map(|_| scope.spawn(work)));
            for thread in threads {
                let (losses, bytes) = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
                self.losses.merge(losses);
                self.bytes += bytes;
            }
            Ok(())
        })
    }
}

/// It is made by the first write, and closed with its last ticket.
struct SharedFile {
    path: PathBuf,
    file: Mutex<Option<File>>,
    /// The number of the ticket whose turn it is.
    due: Mutex<u64>,
    moved_on: Condvar,
}

/// A place in the order in which threads append to a file. Dropping it ends its turn.
struct Ticket(Arc<SharedFile>, u64);

impl Ticket {
    fn is_due(&self) -> bool {
        *self.0.due.lock() >= self.1
    }

    fn append(&self, text: &[u8]) -> io::Result<()> {
        self.0.moved_on.wait_while(&mut self.0.due.lock(), |due| *due < self.1);
        match &mut *self.0.file.lock() {
            Some(file) => file.write_all(text),
            unopened => unopened.insert(File::create_new(&self.0.path)?).write_all(text),
        }
    }
}

/// After a failure that comes early, so that nobody waits for ever. The file is of no use then anyway.
impl Drop for Ticket {
    fn drop(&mut self) {
        let due = &mut *self.0.due.lock();
        *due = (self.1 + 1).max(*due);
        self.0.moved_on.notify_all();
    }
}

struct Job<'a> {
    ticket: Ticket,
    before: Vec<u8>,
    /// Windows, or whole streams.
    parts: Vec<Vec<Source<'a>>>,
    after: Vec<u8>,
}

fn jobs_of<'a>(layout: Layout, excerpt: &'a Excerpt, keeps_streams: bool) -> impl Iterator<Item = Job<'a>> + Send {
    let Layout { path, mut head, streams, mut tail } = layout;
    let file = Arc::new(SharedFile { path, file: Mutex::default(), due: Mutex::default(), moved_on: Condvar::new() });
    let parts_of = move |tracks| {
        let sources = sources::of_tracks(excerpt, tracks);
        let (whole, cut) = if keeps_streams { (Some(sources), Vec::new()) } else { (None, sources) };
        whole.into_iter().chain(Windows::new(cut))
    };
    let mut parts = streams.into_iter().flat_map(parts_of).peekable();
    (0..).map_while(move |number| {
        // Taking turns costs more than a short stream does.
        let (mut own, mut records) = (Vec::new(), 0);
        while let Some(part) = parts.next_if(|_| records < FEW_RECORDS / 2) {
            records += count_records(&part);
            own.push(part);
        }
        let after = if parts.peek().is_none() { std::mem::take(&mut tail) } else { Vec::new() };
        let (before, is_needed) = (std::mem::take(&mut head), number == 0 || !own.is_empty());
        is_needed.then(|| Job { ticket: Ticket(file.clone(), number), before, parts: own, after })
    })
}

struct Worker<'a, W> {
    excerpt: &'a Excerpt<'a>,
    progress: &'a Progress,
    writer: &'a W,
    output: Output,
    entries: Vec<Entry>,
    spare: Vec<Entry>,
    path: Vec<CalleeId>,
    bytes: u64,
}

impl<W: Writer> Worker<'_, W> {
    fn run(&mut self, Job { ticket, before, parts, after }: Job) -> Result<(), ExportError> {
        let mut memory = W::Memory::default();
        self.output.text.extend(before);
        if W::REMEMBERS_ALL {
            parts
                .into_iter()
                .flat_map(Windows::new)
                .try_for_each(|window| self.write(&window, &mut memory, &ticket))?;
        } else {
            parts.iter().try_for_each(|window| self.write(window, &mut memory, &ticket))?;
        }
        self.output.text.extend(after);
        Ok(self.flush(&ticket)?)
    }

    fn write(&mut self, window: &[Source], memory: &mut W::Memory, ticket: &Ticket) -> Result<(), ExportError> {
        self.progress.check()?;
        let mut entries = std::mem::take(&mut self.entries);
        entries.clear();
        (0..).zip(window).for_each(|(position, source)| source.gather(position, self.excerpt, &mut entries));
        if window.len() > 1 {
            windows::sort(&mut entries, window.len(), &mut self.spare);
        }
        let mut enough = PIECE_BYTES;
        for &entry in &entries {
            self.write_entry(entry, window, memory);
            if self.output.text.len() >= enough {
                self.progress.check()?;
                if self.output.text.len() >= MOST_BYTES || ticket.is_due() {
                    self.flush(ticket)?;
                }
                enough = self.output.text.len() + PIECE_BYTES;
            }
        }
        self.entries = entries;
        self.progress.advance(count_records(window) as u64);
        Ok(())
    }

    #[inline(always)]
    fn write_entry(&mut self, Entry { time, content, owner }: Entry, window: &[Source], memory: &mut W::Memory) {
        let Worker { excerpt, writer, output, path, .. } = self;
        match content {
            Content::Step(step) => {
                let entered = excerpt.frames.walk(
                    step,
                    path,
                    #[inline(always)]
                    |turn| match turn {
                        Turn::Enter(callee) => writer.write(time, TrackId(owner), Event::Enter(callee), memory, output),
                        Turn::Leave(callee) => writer.write(time, TrackId(owner), Event::Leave(callee), memory, output),
                    },
                );
                if excerpt.trace.recording == Recording::Calls {
                    output.losses.add(Loss::CallsUnderWay, entered - usize::from(step.is_call));
                }
            }
            Content::Record(offset) => match window[owner as usize].event(offset, excerpt) {
                Some(Event::Sample(_, value)) if !value.is_finite() => output.losses.add(Loss::NotFinite, 1),
                Some(event) => writer.write(time, window[owner as usize].track, event, memory, output),
                None => {}
            },
        }
    }

    fn flush(&mut self, ticket: &Ticket) -> io::Result<()> {
        ticket.append(&self.output.text)?;
        self.bytes += self.output.text.len() as u64;
        self.output.text.clear();
        Ok(())
    }
}

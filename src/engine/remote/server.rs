//! `traceloom serve`: an engine for each channel of the client at the other end of standard input and output.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tempfile::TempDir;

use super::outbox::{Line, Outbox, Worth};
use super::strips::{self, Strip};
use super::wire::{self, Call, ChannelId, GREETING, Part, VERSION, Word};
use crate::engine::local::Local;
use crate::engine::{Answer, Cache, Delivery, Exported, PictureRequest, Reply, Request, Subject, Ticket, Topic};
use crate::render::Image;
use crate::render::raster::Picture;

/// A picture of no more bytes comes as soon as its preview would.
const AT_ONCE: usize = 48 << 10;
const FILE_CHUNK: u64 = 1 << 20;

/// Returns when the client has gone.
pub fn serve(cache: &Cache, mut input: impl Read, mut output: impl Write + Send + 'static) -> io::Result<()> {
    write!(output, "\n{GREETING}{VERSION}\n").and_then(|()| output.flush())?;
    let (outbox, mut engines) =
        (Arc::new(Outbox::default()), FxHashMap::<ChannelId, (Local, Arc<Dispatch>)>::default());
    let sender = outbox.clone();
    std::thread::spawn(move || sender.send_all(output));
    let outcome = loop {
        match wire::receive(&mut input).map(|(call, _)| call) {
            Ok(Call::Submit(channel, topic, ticket, mut request)) => {
                let (engine, dispatch) = engines.entry(channel).or_insert_with(|| {
                    let dispatch = Arc::new(Dispatch {
                        channel,
                        outbox: outbox.clone(),
                        sent: Mutex::default(),
                        exports: Mutex::default(),
                    });
                    let own = dispatch.clone();
                    (Local::new(cache.clone(), Arc::new(move |reply| own.send(reply))), dispatch)
                });
                outbox.begin((channel, topic), ticket);
                match dispatch.make_room(&mut request, ticket, cache) {
                    Ok(()) => engine.submit(topic, ticket, Arc::new(*request)),
                    Err(error) => dispatch.fail((channel, topic), ticket, &error),
                }
            }
            Ok(Call::Cancel(channel, topic)) => {
                engines.get(&channel).inspect(|(engine, _)| engine.cancel(topic));
                outbox.cancel((channel, topic));
            }
            Ok(Call::Close(channel)) => {
                outbox.close_channel(channel);
                engines.remove(&channel).into_iter().for_each(finish);
            }
            Ok(Call::Received(bytes)) => outbox.acknowledge(bytes),
            Err(error) => break if error.kind() == io::ErrorKind::UnexpectedEof { Ok(()) } else { Err(error) },
        }
    };
    outbox.close();
    engines.into_values().for_each(finish);
    outcome
}

fn finish((engine, dispatch): (Local, Arc<Dispatch>)) {
    drop(engine);
    dispatch.exports.lock().clear();
}

/// What the client has of a picture.
struct Sent {
    ticket: Ticket,
    image: Image,
    has_preview: bool,
}

/// Turns one engine's replies into parcels, on the threads that made them.
struct Dispatch {
    channel: ChannelId,
    outbox: Arc<Outbox>,
    sent: Mutex<FxHashMap<Topic, Sent>>,
    /// Where exports lie until they have been sent.
    exports: Mutex<Vec<(Ticket, TempDir)>>,
}

impl Dispatch {
    fn make_room(&self, request: &mut Request, ticket: Ticket, cache: &Cache) -> io::Result<()> {
        let Request::Export(export) = request else { return Ok(()) };
        let in_cache = || {
            std::fs::create_dir_all(&cache.folder.0).and_then(|()| TempDir::with_prefix_in("export-", &cache.folder.0))
        };
        let folder = in_cache().or_else(|_| TempDir::with_prefix("traceloom-export-"))?;
        export.path = folder.path().join(export.path.file_name().ok_or(io::ErrorKind::InvalidFilename)?);
        self.exports.lock().push((ticket, folder));
        Ok(())
    }

    fn frame(&self, ticket: Ticket, part: Part) -> io::Result<Vec<u8>> {
        wire::frame(&Word::Some((self.channel, ticket, part)))
    }

    fn answer(&self, line: Line, ticket: Ticket, answer: Answer) -> io::Result<()> {
        self.outbox.post(line, ticket, Worth::Plain, [self.frame(ticket, Part::Answer(Box::new(answer)))?]);
        Ok(())
    }

    fn fail(&self, line: Line, ticket: Ticket, error: &io::Error) {
        let _ = self.answer(line, ticket, Answer::Failed(error.to_string()));
    }

    fn send(&self, Reply { topic, ticket, request, answer }: Reply) {
        let (line, is_last) = ((self.channel, topic), answer.is_last());
        let outcome = match (answer, &*request) {
            (answer @ (Answer::Preview(_) | Answer::Band(_) | Answer::Picture(_)), Request::Picture(request)) => {
                self.send_picture(line, ticket, request, answer)
            }
            (answer @ Answer::Exported(Exported::Written(_)), Request::Export(request)) => self
                .send_files(line, ticket, &request.path)
                .and_then(|is_whole| self.answer(line, ticket, if is_whole { answer } else { Answer::Cancelled })),
            // JSON and the wire alike have no way to write other paths.
            (Answer::Listing(mut listing), _) => {
                listing.entries.retain(|entry| entry.path.to_str().is_some());
                self.answer(line, ticket, Answer::Listing(listing))
            }
            (answer, _) => self.answer(line, ticket, answer),
        };
        outcome.unwrap_or_else(|error| self.fail(line, ticket, &error));
        if is_last && matches!(*request, Request::Export(_)) {
            self.exports.lock().retain(|(own, _)| *own > ticket);
        }
    }

    fn with_sent<T>(
        &self,
        topic: Topic,
        ticket: Ticket,
        request: &PictureRequest,
        work: impl FnOnce(&mut Sent) -> T,
    ) -> T {
        let all = &mut *self.sent.lock();
        all.retain(|own, sent| *own != topic || sent.ticket == ticket);
        work(all.entry(topic).or_insert_with(|| Sent {
            ticket,
            image: strips::blank(request.frame),
            has_preview: false,
        }))
    }

    fn send_picture(&self, line: Line, ticket: Ticket, request: &PictureRequest, answer: Answer) -> io::Result<()> {
        match answer {
            Answer::Preview(image) => {
                self.answer(line, ticket, Answer::Preview(strips::preview_of(&image)))?;
                self.with_sent(line.1, ticket, request, |sent| sent.has_preview = true);
            }
            Answer::Band(mut band) if self.outbox.is_wanted(line, ticket) => {
                strips::roughen(&mut band);
                let strip = self.with_sent(line.1, ticket, request, |sent| Strip::towards(&band, &mut sent.image));
                self.outbox.post(line, ticket, Worth::Detail, [self.frame(ticket, Part::Strip(strip))?]);
            }
            Answer::Picture(picture) => self.send_rest(line, ticket, request, picture)?,
            _ => {}
        }
        Ok(())
    }

    fn frames(&self, ticket: Ticket, strips: Vec<Strip>) -> io::Result<Vec<Vec<u8>>> {
        strips.into_par_iter().map(|strip| self.frame(ticket, Part::Strip(strip))).collect()
    }

    fn send_rest(&self, line: Line, ticket: Ticket, request: &PictureRequest, mut picture: Picture) -> io::Result<()> {
        let image = std::mem::replace(&mut picture.image, Image { width: 0, height: 0, pixels: Vec::new() });
        let begun = self.sent.lock().remove(&line.1).filter(|sent| sent.ticket == ticket);
        let has_preview = begun.as_ref().is_some_and(|sent| sent.has_preview);
        let mut sent = begun.map_or_else(|| strips::blank(request.frame), |sent| sent.image);
        let rough = strips::missing(&image, &mut sent, strips::roughen);
        // Judged by a few strips, so that a preview need not wait for all.
        let trial = rough.iter().step_by(8).map(|strip| wire::frame(strip).map(|own| own.len()));
        // Pictures that can have no preview must come even during a drag.
        let is_kept =
            !has_preview && (request.subject != Subject::Lanes || trial.sum::<io::Result<usize>>()? * 8 <= AT_ONCE);
        if !is_kept && !has_preview && request.delivery != Delivery::ExactOnly {
            self.answer(line, ticket, Answer::Preview(strips::preview_of(&image)))?;
        }
        let last = self.frame(ticket, Part::Finished(picture))?;
        let mut rest = || {
            Ok::<_, io::Error>(
                [self.frames(ticket, strips::missing(&image, &mut sent, |_| {}))?, vec![last.clone()]].concat(),
            )
        };
        let is_sent = match is_kept {
            true => {
                self.outbox.post(line, ticket, Worth::Plain, [[self.frames(ticket, rough)?, rest()?].concat().concat()])
            }
            false => {
                self.outbox.is_wanted(line, ticket)
                    && self.outbox.post(line, ticket, Worth::Detail, self.frames(ticket, rough)?)
                    && self.outbox.post(line, ticket, Worth::Detail, rest()?)
            }
        };
        if is_sent { Ok(()) } else { self.answer(line, ticket, Answer::Cancelled) }
    }

    /// Gives whether they are still wanted.
    fn send_files(&self, line: Line, ticket: Ticket, export: &Path) -> io::Result<bool> {
        let inner = |entry: io::Result<std::fs::DirEntry>| {
            entry.map(|own| (Some(own.file_name().to_string_lossy().into_owned()), own.path()))
        };
        let files: Vec<_> = if export.is_dir() {
            export.read_dir()?.map(inner).collect::<io::Result<_>>()?
        } else {
            vec![(None, export.to_owned())]
        };
        for (name, path) in files {
            let (mut file, mut has_more) = (File::open(path)?, true);
            while has_more {
                let mut bytes = Vec::new();
                has_more = (&mut file).take(FILE_CHUNK).read_to_end(&mut bytes)? as u64 == FILE_CHUNK;
                if !self.outbox.post(line, ticket, Worth::Bulk, [self.frame(ticket, Part::File(name.clone(), bytes))?])
                {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}

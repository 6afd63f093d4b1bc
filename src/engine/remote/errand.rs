//! One request to the far side: what it is there, and how its answers are put together here.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Component, Path};
use std::sync::Arc;

use super::wire::Part;
use super::{checks, strips};
use crate::engine::destination::Destination;
use crate::engine::{Answer, ExportRequest, Exported, Order, Reply, Request, Source, Ticket, Topic};
use crate::load::{Address, Host};
use crate::render::Image;
use crate::render::raster::Picture;
use crate::trace::Scratch;

pub struct Errand {
    pub topic: Topic,
    pub ticket: Ticket,
    request: Arc<Request>,
    /// The strips of a picture so far, and whether they have a preview to lie on.
    image: Option<Image>,
    has_preview: bool,
    /// An export is written here, as its files come.
    destination: Option<Destination>,
}

/// It can lead to no other folder.
fn is_plain_name(name: &str) -> bool {
    let mut parts = Path::new(name).components();
    matches!((parts.next(), parts.next()), (Some(Component::Normal(_)), None))
}

impl Errand {
    /// With the request as the far side is to have it. The error is an answer that needs no asking. `trace` is the
    /// open one, by its path over there.
    pub fn begin(
        topic: Topic,
        ticket: Ticket,
        request: Arc<Request>,
        trace: Option<&Source>,
    ) -> Result<(Errand, Request), Box<Answer>> {
        let mut destination = None;
        let far = match &*request {
            Request::Open(order @ Order { source: Source::Remote(address), .. }) => {
                Request::Open(Order { source: Source::Path(address.far_path()), ..order.clone() })
            }
            Request::Browse(path) => {
                Request::Browse(Address::of(path).map_or(path.clone(), |address| address.far_path()))
            }
            Request::Export(export) => {
                // The two machines may share their folders.
                let scratch = Scratch(std::env::temp_dir());
                let name = destination.insert(Destination::claim(export, trace.map(|own| (own, &scratch)))?).name();
                Request::Export(ExportRequest { path: name.into(), ..export.clone() })
            }
            other => other.clone(),
        };
        Ok((Errand { topic, ticket, request, image: None, has_preview: false, destination }, far))
    }

    pub fn reply(&self, answer: Answer) -> Reply {
        Reply { topic: self.topic, ticket: self.ticket, request: self.request.clone(), answer }
    }

    /// `lanes` is how many the trace has, if that is known.
    pub fn take(&mut self, part: Part, host: &Host, lanes: Option<usize>) -> Option<Answer> {
        let request = self.request.clone();
        let nonsense = || Some(Answer::Failed(format!("{host} sent an answer that does not fit the request")));
        match (part, &*request) {
            (Part::Strip(strip), Request::Picture(request)) => {
                let image = self.image.get_or_insert_with(|| strips::blank(request.frame));
                let Some(band) = strip.add_to(image) else { return nonsense() };
                self.has_preview.then_some(Answer::Band(band))
            }
            (Part::Finished(picture), Request::Picture(asked)) => {
                let image = self.image.take().unwrap_or_else(|| strips::blank(asked.frame));
                Some(Answer::Picture(Picture { image, ..picture }))
                    .filter(|own| checks::fits(&request, own, lanes))
                    .or_else(nonsense)
            }
            (Part::File(name, bytes), Request::Export(request))
                if name.as_deref().is_none_or(is_plain_name) && name.is_some() == request.target.is_folder() =>
            {
                self.append(name.as_deref(), &bytes).err().map(|error| Destination::unwritable(request, error))
            }
            (Part::Answer(answer), _)
                if let (Answer::Exported(Exported::Written(_)), Some(destination)) = (&*answer, &self.destination)
                    && !destination.draft_path().exists() =>
            {
                nonsense()
            }
            (Part::Answer(answer), _) if checks::fits(&request, &answer, lanes) => Some(self.adopt(*answer, host)),
            _ => nonsense(),
        }
    }

    fn append(&self, name: Option<&str>, bytes: &[u8]) -> io::Result<()> {
        let mut path = self.destination.as_ref().ok_or(io::ErrorKind::NotFound)?.draft_path();
        if let Some(name) = name {
            path.is_dir().then_some(()).map_or_else(|| std::fs::create_dir(&path), Ok)?;
            path.push(name);
        }
        File::options().create(true).append(true).open(path)?.write_all(bytes)
    }

    /// Makes its paths those of this side.
    fn adopt(&mut self, answer: Answer, host: &Host) -> Answer {
        let from_here =
            |path: &Path| Address { host: host.clone(), path: path.to_string_lossy().into_owned() }.to_path();
        match (answer, &*self.request) {
            (Answer::Listing(mut listing), _) => {
                listing.folder = from_here(&listing.folder);
                listing.entries.iter_mut().for_each(|entry| entry.path = from_here(&entry.path));
                Answer::Listing(listing)
            }
            (Answer::Exported(Exported::Written(mut written)), Request::Export(request))
                if let Some(destination) = self.destination.take() =>
            {
                let main = written.file.file_name().filter(|_| request.target.is_folder());
                written.file = main.map_or_else(|| request.path.clone(), |name| request.path.join(name));
                destination.publish(request, written)
            }
            (Answer::Failed(cause), Request::Open(_) | Request::Browse(_)) => {
                Answer::Failed(format!("{host}: {cause}"))
            }
            (answer, _) => {
                self.has_preview |= matches!(answer, Answer::Preview(_));
                answer
            }
        }
    }
}

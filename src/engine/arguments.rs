//! The arguments of a call, which stay in the trace's own file until they are wanted.

use super::outcome::{Outcome, Stop};
use super::session::Session;
use super::{Answer, Region, Source};
use crate::formats::{Arguments, Format, ReadError, folder_of};
use crate::trace::{Annotation, Nanos, Progress, Scratch, TimeRange};

impl Session {
    /// Those of the innermost call of `function` in the middle of the region, on its first lane.
    pub fn arguments(&self, region: &Region, function: &str, scratch: &Scratch, progress: &Progress) -> Outcome {
        let (trace, time) = (self.recorded(), region.time.middle());
        let site = self.in_scope(region, |scope| Ok(scope.lanes.first().map(|&lane| trace.lanes[lane].site)))?;
        let events = site.and_then(|site| trace.events.sites.get(&site));
        let begun = events
            .map_or(&[][..], |events| events.annotations.within(TimeRange { end: time + Nanos(1), ..TimeRange::ALL }));
        let is_meant = |own: &&Annotation| time < { own.end } && *trace.functions[own.function].name == *function;
        match begun
            .iter()
            .rfind(is_meant)
            .map(|annotation| self.read_arguments(annotation, function, scratch, progress))
        {
            Some(Err(ReadError::Cancelled(_))) => Err(Stop::Cancelled),
            outcome => Ok(Answer::Arguments(outcome.unwrap_or(Ok(Vec::new())).map_err(|error| error.to_string()))),
        }
    }

    fn read_arguments(
        &self,
        &Annotation { offset, file, .. }: &Annotation,
        function: &str,
        scratch: &Scratch,
        progress: &Progress,
    ) -> Result<Arguments, ReadError> {
        let trace = self.recorded();
        let (Source::Path(path), Some(format), Some(name)) =
            (self.source(), Format::named(trace.format), trace.events.annotated_files.get(file as usize))
        else {
            return Ok(Vec::new());
        };
        let mut folder = folder_of(path, scratch)?;
        if let Some(archive) = folder.picked().filter(|file| file.is_archive()) {
            folder = folder.unpack(archive, &Default::default(), progress)?;
        }
        let gone = || ReadError::Input { path: folder.path().join(&**name), cause: "the file is gone".to_owned() };
        (format.read_arguments)(folder.file_named(name).ok_or_else(gone)?, offset, function, progress)
    }
}

//! What is left to do when the files have been read: ending the states that are open, and saying what was lost.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::header::TypeKind;
use super::reader::{FileState, Lane, Reader};
use super::sources::FileNumber;
use crate::formats::{ReadError, UNREADABLE_LINES};
use crate::trace::{Time, TimeRange};

impl Reader<'_> {
    pub fn finish(mut self) -> Result<(), ReadError> {
        let owners = self.account_for_missing_files();
        let Reader { builder, names, lanes, logs, links, files, .. } = self;
        names.arrange(builder);
        let span = files.iter().filter_map(|file| file.span).reduce(TimeRange::hull);
        span.into_iter().for_each(|span| builder.cover(span));
        let destroyed = names.inherit(|index, outer: Option<Option<Time>>| {
            names.containers[index].destroyed.into_iter().chain(outer.flatten()).min()
        });
        let is_cancelled = builder.progress().check().is_err();
        lanes.into_par_iter().flatten_iter().try_for_each(|Lane { states, container, file }| {
            let both = [owners[container as usize].unwrap_or(file), file].map(|file| &files[file]);
            let file = both.into_iter().find(|file| file.state != FileState::Whole).unwrap_or(both[0]);
            let (last_read, destroyed) = (file.span.map_or(Time(0), |span| span.end), destroyed[container as usize]);
            let is_cut = (is_cancelled || file.state != FileState::Whole)
                && destroyed.is_none_or(|destroyed| destroyed > last_read);
            if is_cut {
                builder.mark_cut(states.slot());
            }
            let end = if is_cut { file.span.map(|span| span.end) } else { destroyed.or(span.map(|span| span.end)) };
            builder.with_call_cache(|cache| states.finish(end, &file.name, cache))
        })?;
        logs.into_par_iter().try_for_each(|(_, log)| log.finish())?;
        builder.warn_of_messages(&files[0].name, links.count_open(true), links.count_open(false), links.backwards);
        for file in &files {
            let faults = &file.faults;
            for (lines, cause) in [
                (&faults.unreadable, UNREADABLE_LINES),
                (&faults.undefined, "lines refer to a type or container that is not defined; they were left out"),
                (&faults.orphans, "containers are in one that is not defined; they were put at the top"),
                (&faults.negative, "times are below 0; they were moved to 0"),
                (&faults.too_late, "times are beyond 292 years and were left out; --time-unit sets their unit"),
            ] {
                lines.report(&file.name, cause, builder);
            }
        }
        Ok(())
    }

    /// Gives the containers whose file is missing the lanes that their like have. Returns each container's file.
    fn account_for_missing_files(&mut self) -> Vec<Option<FileNumber>> {
        let mut owners = vec![None; self.names.containers.all().len()];
        // A single writer names files too, and never makes them.
        if self.lanes.iter().flatten().any(|lane| lane.file == 0)
            && self.files[1..].iter().all(|file| file.state == FileState::Missing)
        {
            return owners;
        }
        for (number, file) in self.files.iter().enumerate() {
            file.container.into_iter().for_each(|container| owners[container as usize] = Some(number));
            if file.state == FileState::Missing {
                self.builder.warn(&file.name, "the file is missing from the trace's folder, or empty");
            }
        }
        let owners =
            self.names.inherit(|index, outer: Option<Option<FileNumber>>| owners[index as usize].or(outer.flatten()));
        let used: FxHashSet<u32> =
            self.names.containers.all().iter().flat_map(|container| &container.lanes).map(|lane| lane.0).collect();
        let mut state_types: Vec<u32> =
            used.into_iter().filter(|&own| self.names.types[own].kind == TypeKind::State).collect();
        state_types.sort_unstable();
        for (container, file) in (0..).zip(&owners).filter_map(|(container, &file)| Some((container, file?))) {
            let (own_type, has_lanes) =
                (self.names.containers[container].own_type, !self.names.containers[container].lanes.is_empty());
            for &state_type in &state_types {
                if !has_lanes
                    && self.files[file].state != FileState::Whole
                    && self.names.types[state_type].parent == own_type
                {
                    self.add_lane(file, (container, state_type));
                }
            }
        }
        owners
    }
}

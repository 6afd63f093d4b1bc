//! One JVM, which may have written several recordings one after the other. Here a chunk's events get their meaning.

use std::collections::BTreeMap;
use std::io;

use super::events::Piece;
use super::kinds::{Recorder, Settings, Worth};
use super::pools::{Pool, Pools, StackIndex};
use super::schema::ClassId;
use super::stacks::Stacks;
use super::threads::{Batch, Sighting, ThreadId, Threads};
use crate::trace::{ContextId, ContextKind, LayerId, Time, TraceBuilder};

const SETTING: &str = "jdk.ActiveSetting";
const INFORMATION: &str = "jdk.JVMInformation";
/// The events that are about the run.
pub const NOTED: [&str; 2] = [SETTING, INFORMATION];

/// The process's id, and when it started.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct JvmId(pub u64, u64);

pub struct Jvm<'a> {
    pub id: Option<JvmId>,
    /// That of its last chunk.
    pub end: Time,
    pub file: String,
    pub threads: Threads<'a>,
    pub settings: Settings,
    pub layers: BTreeMap<String, LayerId>,
}

/// These fields of each event of a class.
fn notes<const N: usize>(pools: &Pools, pieces: &[Piece], class: &str, fields: [&str; N]) -> Vec<[u64; N]> {
    let (id, picker) = (pools.schema.find(class), pools.schema.picker(class, fields));
    let own = pieces.iter().flat_map(|piece| &piece.notes).filter(|(own, _)| Some(*own) == id);
    own.filter_map(|&(_, place)| picker.read(&mut pools.chunk.cursor(place))).collect()
}

/// Also adds what the JVM says of itself to the metadata.
pub fn identify(pools: &Pools, pieces: &[Piece], builder: &TraceBuilder) -> Option<JvmId> {
    let fields = ["pid", "jvmStartTime", "jvmVersion", "javaArguments"];
    let [process, start, version, arguments] = notes(pools, pieces, INFORMATION, fields).pop()?;
    for (key, place) in [("JVM", version), ("Java arguments", arguments)] {
        Some(pools.text(place)).filter(|text| !text.is_empty()).inspect(|text| builder.describe(key, text.trim()));
    }
    (process > 0).then_some(JvmId(process, start))
}

impl Jvm<'_> {
    /// The recording is `growth` times as long as what has been read of it.
    pub fn add(&mut self, pools: &Pools, pieces: Vec<Piece>, growth: f64, builder: &TraceBuilder) -> io::Result<()> {
        let recorder =
            if pools.schema.find("profiler.Log").is_some() { Recorder::AsyncProfiler } else { Recorder::Jdk };
        for [class, name, value] in notes(pools, &pieces, SETTING, ["id", "name", "value"]) {
            let class = pools.schema.name(ClassId(class)).unwrap_or_default();
            self.settings.note(recorder, class, &pools.text(name), &pools.text(value));
        }
        let mut groups: Vec<_> = pieces.into_iter().flat_map(|piece| piece.groups).collect();
        groups.sort_by_key(|(key, _)| *key);

        let state = pools.picker(Pool::States, ["name"]);
        let (mut stacks, mut meanings) = (Stacks::new(pools), Vec::with_capacity(groups.len()));
        // For threads that are awake, and for those that sleep.
        let mut is_used = [(); 2].map(|()| vec![false; pools.stack_places.len()]);
        for alike in groups.chunk_by(|a, b| a.0 == b.0) {
            let key = alike[0].0;
            let state = pools.text(pools.entry(Pool::States, key.state, &state).map_or(0, |[name]| name));
            let (name, worth) = self.settings.kind(recorder, key.source, &state);
            let layer = *self.layers.entry(name.to_owned()).or_insert_with(|| announce(name, worth, builder));
            let sleeps = usize::from(name == "wall" && state == "STATE_SLEEPING");
            alike
                .iter()
                .flat_map(|(_, group)| &group.samples)
                .for_each(|sample| is_used[sleeps][sample.stack.0 as usize] = true);
            meanings.extend(alike.iter().map(|_| (layer, worth, sleeps)));
        }
        let contexts = [(0, ContextKind::Frame), (1, ContextKind::IdleFrame)].map(|(sleeps, kind)| {
            let context = |(index, &is_used): (u32, &bool)| match is_used {
                true => stacks.context(StackIndex(index), kind, &mut builder.tables()),
                false => ContextId::NOTHING,
            };
            Vec::from_iter((0..).zip(&is_used[sleeps]).map(context))
        });
        let cause = "stacks were cut at their outer end by the recorder, and so begin below their thread's root";
        builder.warn_counted(&self.file, cause, stacks.truncated);

        let thread = pools.picker(Pool::Threads, ["osName", "osThreadId", "javaName", "javaThreadId"]);
        let mut sightings = BTreeMap::<ThreadId, Sighting>::new();
        for ((key, group), (layer, worth, sleeps)) in groups.into_iter().zip(meanings) {
            let [system_name, system, java_name, java] =
                pools.entry(Pool::Threads, key.thread, &thread).unwrap_or_default();
            let id = match (system, java) {
                (1.., _) => ThreadId::System(system),
                (0, 1..) => ThreadId::Virtual(java),
                (0, 0) => ThreadId::Unknown,
            };
            let sighting = sightings.entry(id).or_insert_with(|| {
                let name = Some(pools.text(java_name))
                    .filter(|name| !name.is_empty())
                    .unwrap_or_else(|| pools.text(system_name));
                Sighting {
                    name: name.into_owned(),
                    java_id: Some(java).filter(|&id| id as i64 > 0),
                    batches: Vec::new(),
                }
            });
            sighting.batches.push(Batch { layer, worth, contexts: &contexts[sleeps], group });
        }
        self.end = self.end.max(pools.chunk.span().end);
        self.threads.add(sightings, growth)?;
        let usual = [self.settings.event.as_deref(), Some("cpu"), Some("wall")];
        usual
            .into_iter()
            .flatten()
            .find_map(|name| self.layers.get(name))
            .inspect(|&&layer| builder.prefer_layer(layer));
        Ok(())
    }
}

fn announce(name: &str, worth: Worth, builder: &TraceBuilder) -> LayerId {
    match worth {
        Worth::Period(period) => builder.describe(&format!("Time per sample of {name}"), &period.to_string()),
        Worth::Events(count) => builder.describe(&format!("Events per sample of {name}"), &count.to_string()),
        _ => {}
    }
    builder.layer_of(name, worth.quantity())
}

//! The names that all lanes share.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::interner::{Interner, KnownNames};
use crate::trace::{
    Accounting, Context, ContextId, ContextKind, Contexts, Counter, CounterId, CounterKind, FunctionId, Functions,
    GroupKind, InstantName, Metric, Profile, Spot, SpotId,
};

/// Snapshots share functions and contexts, so the first change after one copies them.
#[derive(Default, Serialize, Deserialize)]
pub struct Tables {
    pub(super) functions: Arc<Functions>,
    pub(super) contexts: Arc<Contexts>,
    pub(super) counters: Vec<Counter>,
    pub(super) instant_names: Vec<Arc<str>>,
    /// The names that annotations refer to.
    pub annotated_files: Vec<Arc<str>>,
    pub(super) metrics: Vec<Metric>,
    pub(super) accounting: Accounting,
    pub(super) profile: Option<Profile>,
    #[serde(skip)]
    known_names: KnownNames,
    #[serde(skip)]
    known_spots: FxHashMap<Spot, SpotId>,
    #[serde(skip)]
    known_contexts: FxHashMap<Context, ContextId>,
    #[serde(skip)]
    known_counters: FxHashMap<Arc<str>, CounterId>,
    #[serde(skip)]
    known_instants: FxHashMap<Arc<str>, InstantName>,
}

impl Tables {
    pub fn functions(&mut self) -> Interner<'_> {
        Interner::new(&mut self.functions, &mut self.known_names)
    }

    pub fn contexts(&mut self) -> &mut Contexts {
        Arc::make_mut(&mut self.contexts)
    }

    pub fn context(&self, id: ContextId) -> Context {
        self.contexts.get(id)
    }

    pub fn function(&self, id: FunctionId) -> (&str, GroupKind) {
        (&self.functions[id].name, self.functions.kind(id))
    }

    /// The one id for this parent and function.
    pub fn intern_context(&mut self, context: Context) -> ContextId {
        *self.known_contexts.entry(context).or_insert_with(|| Arc::make_mut(&mut self.contexts).push(context))
    }

    /// A loop or line in the frame that `parent` is in.
    pub fn inside(&mut self, parent: ContextId, spot: Option<Spot>) -> Context {
        let push = |spot: &Spot| Arc::make_mut(&mut self.contexts).push_spot(spot.clone());
        let spot = spot.map(|spot| *self.known_spots.entry(spot).or_insert_with_key(push));
        Context { parent, function: self.contexts.get(parent).function, kind: ContextKind::Inside, spot }
    }

    /// `parent` itself if that is in no frame.
    pub fn intern_spot(&mut self, parent: ContextId, spot: Spot) -> ContextId {
        let context = self.inside(parent, Some(spot));
        if context.function.is_real() { self.intern_context(context) } else { parent }
    }

    /// `unit` may be empty. Of definitions that disagree the greatest wins, whatever the order of loading.
    pub fn intern_counter(&mut self, name: &str, unit: &str, kind: CounterKind) -> CounterId {
        let counter = Counter { name: name.into(), unit: (!unit.is_empty()).then(|| unit.into()), kind };
        let id = *self.known_counters.entry(counter.name.clone()).or_insert(CounterId(self.counters.len() as u32));
        match self.counters.get_mut(id.0 as usize) {
            Some(known) => *known = counter.max(known.clone()),
            None => self.counters.push(counter),
        }
        id
    }

    pub fn intern_instant(&mut self, name: &str) -> InstantName {
        self.known_instants.get(name).copied().unwrap_or_else(|| {
            let (id, name) = (InstantName(self.instant_names.len() as u32), Arc::<str>::from(name));
            self.known_instants.insert(name.clone(), id);
            self.instant_names.push(name);
            id
        })
    }
}

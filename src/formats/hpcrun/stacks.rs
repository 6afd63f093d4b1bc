//! Turns the nodes of one thread's tree into the contexts that all threads share.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::profile::Node;
use super::structure::{Meaning, Structures};
use crate::trace::{Context, ContextId, Origin, THREAD_ROOT, TraceBuilder};

const ROOT: &[u8; 8] = b"^Primary";
const NO_ACTIVITY: &[u8; 8] = b"NoActvty";
/// In module 0, an offset is eight letters. These are the names that hpcprof gives them.
const PLACEHOLDERS: [(&[u8; 8], &str); 26] = [
    (b"| Main  ", "<program root>"),
    (b"| Thread", THREAD_ROOT),
    (b"^Partial", "<partial unwind>"),
    (b"GPUKernl", "<gpu kernel>"),
    (b"GPUTrace", "<gpu kernel>"),
    (b"GPUCpH2D", "<gpu copyin>"),
    (b"GPUCpD2H", "<gpu copyout>"),
    (b"GPUCp?2?", "<gpu copy>"),
    (b"GPUAlloc", "<gpu alloc>"),
    (b"GPUDelte", "<gpu delete>"),
    (b"GPUMemst", "<gpu memset>"),
    (b"GPU Sync", "<gpu sync>"),
    (b"OMP Idle", "<omp idle>"),
    (b"OMPOvrHd", "<omp overhead>"),
    (b"OMPBarrW", "<omp barrier wait>"),
    (b"OMPTaskW", "<omp task wait>"),
    (b"OMPMtexW", "<omp mutex wait>"),
    (b"OMP Work", "<omp work>"),
    (b"OMPETask", "<omp expl task>"),
    (b"OMPITask", "<omp impl task>"),
    (b"OMPUresv", "<omp region unresolved>"),
    (b"OMTAlloc", "<omp tgt alloc>"),
    (b"OMTDelte", "<omp tgt delete>"),
    (b"OMTCpIn ", "<omp tgt copyin>"),
    (b"OMTCpOut", "<omp tgt copyout>"),
    (b"OMTKernl", "<omp tgt kernel>"),
];

pub struct Stacks<'a> {
    /// Those that have no context yet. Only what has a sample or a value gets one.
    pub nodes: FxHashMap<u32, Node>,
    pub contexts: FxHashMap<u32, ContextId>,
    pub modules: FxHashMap<u16, Cow<'a, str>>,
    pub structures: &'a Structures<'a>,
    pub builder: &'a TraceBuilder,
}

impl Stacks<'_> {
    #[inline]
    pub fn context(&mut self, id: u32) -> ContextId {
        self.contexts.get(&id).copied().unwrap_or_else(|| self.resolve(id))
    }

    #[cold]
    fn resolve(&mut self, id: u32) -> ContextId {
        // Taking nodes out also ends a cycle.
        let (mut path, mut outer) = (Vec::new(), id);
        while let Some(node) = self.nodes.remove(&outer) {
            path.push((outer, node));
            outer = node.parent;
        }
        if path.is_empty() {
            return ContextId::UNKNOWN;
        }
        let mut context = self.contexts.get(&outer).copied().unwrap_or(ContextId::NOTHING);
        for (id, node) in path.into_iter().rev() {
            context = self.descend(context, node);
            self.contexts.insert(id, context);
        }
        context
    }

    fn descend(&self, outer: ContextId, node: Node) -> ContextId {
        let frame = |outer, name: &str, origin| {
            let tables = &mut *self.builder.tables();
            let function = tables.functions().intern(name, origin);
            tables.intern_context(Context::frame(outer, function))
        };
        if node.module == 0 {
            return match &node.offset.to_be_bytes() {
                ROOT | NO_ACTIVITY => ContextId::NOTHING,
                code => match PLACEHOLDERS.iter().find(|(known, _)| *known == code) {
                    Some((_, name)) => frame(outer, name, Origin::default()),
                    None => frame(outer, &format!("<{}>", code.trim_ascii().escape_ascii()), Origin::default()),
                },
            };
        }
        // The others are bookkeeping for GPU sampling.
        let Some(path) = self.modules.get(&node.module) else { return outer };
        let origin = |source| Origin { group: None, module: Some(path), source };
        let scopes = self.structures.of_module(path, self.builder).map(|structure| structure.scopes_at(node.offset));
        match scopes.filter(|scopes| !scopes.is_empty()) {
            Some(scopes) => scopes.into_iter().fold(outer, |outer, scope| match scope {
                Meaning::Frame(name, source) => frame(outer, name, origin(source.clone())),
                Meaning::Spot(spot) => self.builder.tables().intern_spot(outer, spot.clone()),
            }),
            None => {
                frame(outer, &format!("{}@{:#x}", path.rsplit('/').next().unwrap_or(path), node.offset), origin(None))
            }
        }
    }
}

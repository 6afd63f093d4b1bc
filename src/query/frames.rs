//! Which frame of each call stack a level shows.

use super::Level;
use crate::trace::{Context, ContextId, ContextKind, ContextTable, GroupKind, Role, THREAD_ROOT, Trace, is_sleep};

#[derive(Clone, Copy)]
pub struct Shown {
    pub frame: ContextId,
    /// The thread has no work.
    pub waits: bool,
}

impl Shown {
    fn at(id: ContextId, context: Context) -> Shown {
        Shown { frame: id, waits: context.kind == ContextKind::IdleFrame }
    }
}

pub fn shown_frames(trace: &Trace, level: Level) -> ContextTable<Shown> {
    let nothing = Shown { frame: ContextId::NOTHING, waits: false };
    let deepest = match level {
        Level::Depth(depth) => depth,
        Level::Leaf => u32::MAX,
        Level::Auto | Level::Group | Level::Waits => {
            let root = Auto { shown: nothing, library: None, sealed: false, is_helper: false, is_rootless: true };
            let states = trace.contexts.inherit(root, |outer, id, context| outer.descend(trace, id, context));
            return states.map(|state| state.shown);
        }
    };
    let descend = |&(shown, frames): &(Shown, u32), id, context: Context| match context.is_frame() {
        true if frames <= deepest => (Shown::at(id, context), frames + 1),
        false if context.kind != ContextKind::Hidden => (shown, frames),
        _ => (Shown { waits: shown.waits && context.kind == ContextKind::IdleFrame, ..shown }, frames),
    };
    trace.contexts.inherit((nothing, 0), descend).map(|(shown, _)| *shown)
}

/// What the `auto` level knows at some frame, on its way down a stack.
#[derive(Clone, Copy)]
struct Auto {
    shown: Shown,
    /// The kind of library that the program has called, unless it is in its own code.
    library: Option<GroupKind>,
    /// Whether that library, or one that it called, never calls the program back.
    sealed: bool,
    /// A thread that has run only library code, and none of OpenMP's: one that the library keeps for itself.
    is_helper: bool,
    /// Its stack has only system code from the very first frame, as that of a JVM's compiler has.
    is_rootless: bool,
}

impl Auto {
    fn descend(self, trace: &Trace, id: ContextId, context: Context) -> Auto {
        let (function, kind) = (&trace.functions[context.function], trace.functions.kind(context.function));
        let (here, sealed) = (Shown::at(id, context), function.role == Role::Opaque);
        let in_program = Auto {
            shown: here,
            library: None,
            sealed: false,
            is_helper: &*function.name == THREAD_ROOT,
            is_rootless: false,
        };
        let in_library = Auto {
            shown: here,
            library: Some(kind),
            sealed,
            is_helper: self.is_helper && kind != GroupKind::OpenMp,
            is_rootless: self.is_rootless && kind == GroupKind::System,
        };
        match (function.role, self.library) {
            _ if context.kind == ContextKind::Hidden && !self.sealed => {
                Auto { shown: Shown { waits: false, ..self.shown }, ..self }
            }
            _ if !context.is_frame() => self,
            (Role::Marker, _) => in_program,
            _ if self.is_helper && !self.shown.waits && is_sleep(&function.name) => {
                Auto { shown: Shown { waits: true, ..here }, sealed: true, ..in_library }
            }
            _ if self.sealed => self,
            (Role::Program, _) | (Role::Inlined, None) => in_program,
            (Role::Inlined, Some(_)) => self,
            (_, None) => in_library,
            // Threads start in system code, and a parallel region's last call leaves no frame of the program's.
            (_, Some(GroupKind::System)) if kind != GroupKind::System || self.is_rootless => in_library,
            (_, Some(GroupKind::OpenMp)) if sealed => in_library,
            (_, Some(_)) => Auto { sealed, ..self },
        }
    }
}

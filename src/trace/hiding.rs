//! The same trace without some of its frames. Ids stay as they are, so no segment has to be touched.

use std::sync::Arc;

use super::{Context, ContextId, ContextKind, FunctionId, Trace};

impl Trace {
    /// What a hidden frame spent itself goes to the caller that survives, and its callees move up to that caller.
    /// Where none survives, its own time goes to `<hidden frames>`.
    pub fn hiding(&self, is_hidden: impl Fn(FunctionId) -> bool) -> Trace {
        let hidden: Vec<bool> = self.functions.iter().map(|(id, _)| id.is_real() && is_hidden(id)).collect();
        let rewrite = |context: Context, parent: Context| {
            let (is_hidden, is_orphan) = (hidden[context.function.index()], !parent.function.is_real());
            match context.kind {
                _ if !is_hidden && is_orphan => Context { parent: ContextId::NOTHING, ..context },
                _ if !is_hidden => context,
                _ if context.parent == ContextId::NOTHING => Context::frame(context.parent, FunctionId::HIDDEN),
                ContextKind::Sampled => Context { function: parent.function, ..context },
                // A sleeping thread sleeps on in the caller.
                ContextKind::IdleFrame if parent.function.is_real() => {
                    Context { function: parent.function, kind: ContextKind::Inside, ..context }
                }
                _ => Context { function: parent.function, kind: ContextKind::Hidden, spot: None, ..context },
            }
        };
        Trace { contexts: Arc::new(self.contexts.rewritten(rewrite)), ..self.clone() }
    }
}

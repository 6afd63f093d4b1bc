//! `meta.db`: the context tree under the ids that `trace.db` uses, with frames named as hpcviewer names them.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::db::{Db, Fields};
use crate::formats::ReadError;
use crate::trace::{
    Context, ContextId, FunctionId, Origin, SourceLocation, Spot, SpotKind, THREAD_ROOT, Tables, TraceBuilder,
};

const GENERAL_SECTION: u64 = 0;
const ID_NAMES_SECTION: u64 = 1;
const CONTEXTS_SECTION: u64 = 3;

const HAS_FUNCTION: u8 = 1;
const HAS_SOURCE: u8 = 2;
const HAS_ADDRESS: u8 = 4;
const CALLED: u8 = 1;
const LEXICAL_FUNCTION: u8 = 0;
const LEXICAL_LOOP: u8 = 1;
const LEXICAL_INSTRUCTION: u8 = 3;

/// Reads the tree into `builder` and returns the names of the kinds of identifier.
pub fn read(meta: &Db, builder: &TraceBuilder) -> Result<Vec<String>, ReadError> {
    let id_names = meta.section(ID_NAMES_SECTION).and_then(|section| {
        let names = section.array(section.u8(8)?.into(), 8, 8)?;
        names.iter().map(|name| Some(name.text(0)?.into_owned())).collect()
    });
    let id_names = id_names.ok_or_else(|| meta.damaged())?;
    if let Some(title) = meta.section(GENERAL_SECTION).and_then(|section| section.text(0)) {
        builder.describe("Title", &title);
    }
    let mut tree = Tree {
        tables: &mut builder.tables(),
        functions: FxHashMap::default(),
        files: FxHashMap::default(),
        // Ids have gaps, but one far beyond what the file could define would only exhaust memory.
        id_limit: meta.bytes.len().max(1 << 22),
        intact: true,
    };
    tree.intact &= meta.section(CONTEXTS_SECTION).and_then(|section| tree.read_entries(section)).is_some();
    // A cut file has already had its warning. A whole one that makes no sense has some other layout.
    if tree.intact || meta.is_cut { Ok(id_names) } else { Err(meta.damaged()) }
}

struct Tree<'a> {
    tables: &'a mut Tables,
    /// By the function's position in the file, and whether it was inlined.
    functions: FxHashMap<(u64, bool), FunctionId>,
    /// By position too.
    files: FxHashMap<u64, Option<Arc<str>>>,
    id_limit: usize,
    intact: bool,
}

impl Tree<'_> {
    fn read_entries(&mut self, section: Fields) -> Option<()> {
        let mut parents = Vec::new();
        for entry in section.array(section.u16(8)?.into(), section.u8(0xa)?.into(), 32)?.iter() {
            let name = match entry.u16(0x14)? {
                0 => "<partial unwind>".into(),
                1 => "<program root>".into(),
                2 => THREAD_ROOT.into(),
                _ => entry.text(0x18)?,
            };
            let function = self.tables.functions().intern(&name, Origin::default());
            parents.push((entry, self.define(entry, Context::frame(ContextId::NOTHING, function))?));
        }
        // Not recursive: stacks may be thousands of frames deep.
        while let Some((parent, id)) = parents.pop() {
            self.intact &= self.read_children(parent, id, &mut parents).is_some();
        }
        Some(())
    }

    fn read_children<'f>(
        &mut self,
        node: Fields<'f>,
        parent: ContextId,
        found: &mut Vec<(Fields<'f>, ContextId)>,
    ) -> Option<()> {
        let size = node.u64(0)?;
        if size == 0 {
            return Some(());
        }
        let mut child = node.follow(8)?;
        let end = child.at(size).position;
        while child.position < end {
            let context = match child.u8(0x16)? {
                LEXICAL_FUNCTION => Context::frame(parent, self.function(child)?),
                LEXICAL_INSTRUCTION => Context::frame(parent, self.instruction(child)?),
                lexical => {
                    let spot = self.spot(child, if lexical == LEXICAL_LOOP { SpotKind::Loop } else { SpotKind::Line });
                    self.tables.inside(parent, spot)
                }
            };
            found.push((child, self.define(child, context)?));
            child = child.at(32 + 8 * u64::from(child.u8(0x17)?));
        }
        (child.position == end).then_some(())
    }

    fn define(&mut self, node: Fields, context: Context) -> Option<ContextId> {
        let id = ContextId(node.u32(0x10)?);
        (id.index() < self.id_limit && self.tables.contexts().define(id, context)).then_some(id)
    }

    /// Of the file and the line that follow each other at `at`.
    fn source(&mut self, at: Fields) -> Option<SourceLocation> {
        let file = at.follow(0)?;
        let path = self.files.entry(file.position).or_insert_with(|| file.text(8).map(Arc::from));
        Some(SourceLocation { file: path.clone()?, line: at.u32(8)? })
    }

    fn spot(&mut self, context: Fields, kind: SpotKind) -> Option<Spot> {
        let flags = context.u8(0x14).filter(|flags| flags & HAS_SOURCE != 0)?;
        let source = self.source(context.at(0x20 + 8 * u64::from(flags & HAS_FUNCTION != 0)))?;
        (source.line > 0 || kind == SpotKind::Loop).then_some(Spot { kind, source })
    }

    fn function(&mut self, context: Fields) -> Option<FunctionId> {
        let inlined = context.u8(0x15)? != CALLED;
        let function = if context.u8(0x14)? & HAS_FUNCTION == 0 { None } else { context.follow(0x20) };
        let key = (function.map_or(0, |function| function.position), inlined);
        if let Some(&id) = self.functions.get(&key) {
            return Some(id);
        }
        let name = function.and_then(|function| function.text(0)).unwrap_or("<unknown>".into());
        let name = if inlined { format!("[I] {name}").into() } else { name };
        let module = function.and_then(|function| function.follow(8)?.text(8));
        let source = function.and_then(|function| self.source(function.at(0x18)));
        let id = self.tables.functions().intern(&name, Origin { group: None, module: module.as_deref(), source });
        self.functions.insert(key, id);
        Some(id)
    }

    fn instruction(&mut self, context: Fields) -> Option<FunctionId> {
        let flags = context.u8(0x14)?;
        if flags & HAS_ADDRESS == 0 {
            return Some(self.tables.functions().intern("<unknown>", Origin::default()));
        }
        let words_before = u64::from(flags & HAS_FUNCTION != 0) + 2 * u64::from(flags & HAS_SOURCE != 0);
        let address = context.at(0x20 + 8 * words_before);
        let module = address.follow(0)?.text(8)?;
        let name = format!("{}@{:#x}", module.rsplit('/').next()?, address.u64(8)?);
        Some(self.tables.functions().intern(&name, Origin { module: Some(&module), ..Origin::default() }))
    }
}

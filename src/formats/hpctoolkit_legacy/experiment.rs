//! `experiment.xml`: the context tree, and which of its nodes each id in a trace stands for.

use std::sync::Arc;

use quick_xml::events::{BytesStart, Event};
use rustc_hash::FxHashMap;

use super::metrics::MetricTree;
use crate::formats::xml::{attribute, number};
use crate::formats::{Folder, InputFile, ReadError};
use crate::trace::{
    Clock, Context, ContextId, FunctionId, Origin, SourceLocation, Spot, SpotKind, Tables, TraceBuilder,
};

pub const FILE: &str = "experiment.xml";

pub struct Experiment {
    /// `None` if no trace was recorded.
    pub clock: Option<Clock>,
    /// By the attribute `it`.
    contexts: FxHashMap<u32, ContextId>,
    pub metrics: MetricTree,
}

impl Experiment {
    pub fn read(folder: &Folder, file: &InputFile, builder: &TraceBuilder) -> Result<Experiment, ReadError> {
        let bytes = folder.read(file, builder)?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let mut parser = Parser {
            builder,
            tables: &mut builder.tables(),
            experiment: Experiment { clock: None, contexts: FxHashMap::default(), metrics: MetricTree::default() },
            names: Default::default(),
            functions: FxHashMap::default(),
            has_root: false,
            has_tree: false,
        };
        let fault = parser.parse(&text).err();
        builder.progress().check()?;
        match fault {
            Some(cause) if parser.has_tree => {
                builder.warn(&file.name, &format!("{cause}; later call stacks are unknown"))
            }
            Some(cause) => return Err(file.error(cause)),
            None => {}
        }
        Ok(parser.experiment)
    }

    #[inline]
    pub fn context(&self, trace_id: u32) -> ContextId {
        self.contexts.get(&trace_id).copied().unwrap_or(ContextId::UNKNOWN)
    }
}

#[derive(Default)]
struct Names {
    modules: FxHashMap<u32, Arc<str>>,
    files: FxHashMap<u32, Arc<str>>,
    procedures: FxHashMap<u32, Arc<str>>,
}

/// What holds inside an open element.
#[derive(Clone, Copy)]
struct Enclosing {
    context: ContextId,
    /// The id of the source file.
    file: Option<u32>,
    /// In the metrics' tree.
    node: usize,
    is_call_site: bool,
}

struct Parser<'a> {
    builder: &'a TraceBuilder,
    tables: &'a mut Tables,
    experiment: Experiment,
    names: Names,
    /// By the procedure's id, and whether it was inlined.
    functions: FxHashMap<(u32, bool), FunctionId>,
    has_root: bool,
    has_tree: bool,
}

impl Parser<'_> {
    fn parse(&mut self, text: &str) -> Result<(), String> {
        let mut reader = quick_xml::Reader::from_str(text);
        let root = Enclosing { context: ContextId::NOTHING, file: None, node: MetricTree::ROOT, is_call_site: false };
        let mut open: Vec<Enclosing> = Vec::new();
        while self.builder.progress().check().is_ok() {
            let outer = open.last().copied().unwrap_or(root);
            match reader.read_event() {
                Ok(Event::Start(element)) => open.push(self.element(&element, outer)?),
                Ok(Event::Empty(element)) => drop(self.element(&element, outer)?),
                Ok(Event::End(_)) => drop(open.pop()),
                Ok(Event::Eof) if !self.has_root => {
                    return Err("the file is empty or not an HPCToolkit experiment".into());
                }
                Ok(Event::Eof) if !open.is_empty() => return Err("the file is cut short".into()),
                Ok(Event::Eof) => break,
                Ok(_) => {}
                Err(error) => {
                    let before = text.as_bytes().get(..reader.error_position() as usize).unwrap_or_default();
                    let line = memchr::memchr_iter(b'\n', before).count() + 1;
                    return Err(format!("the file is cut or damaged at line {line} ({error})"));
                }
            }
        }
        Ok(())
    }

    fn element(&mut self, element: &BytesStart, outer: Enclosing) -> Result<Enclosing, String> {
        let named = || number(element, "i").zip(attribute(element, "n").map(Arc::from));
        match element.name().into_inner() {
            "HPCToolkitExperiment" => {
                let version = attribute(element, "version").unwrap_or_default();
                match version.trim().split('.').next() {
                    Some("2") => self.has_root = true,
                    Some("4") => {
                        return Err(format!("version {version} is a pre-release database, which is not supported"));
                    }
                    _ => return Err(format!("version {version} is not supported; versions 2.0 to 2.2 are")),
                }
            }
            other if !self.has_root => {
                return Err(format!("this is not an HPCToolkit experiment: it begins with <{other}>"));
            }
            "Header" => attribute(element, "n").iter().for_each(|title| self.builder.describe("Title", title)),
            "TraceDB" => {
                // Files that do not say are in microseconds.
                let unit = attribute(element, "u").unwrap_or("1000000".into());
                let ticks = unit.trim().parse().ok().filter(|&ticks| 1_000_000_000u64.is_multiple_of(ticks));
                let ticks: u64 = ticks.ok_or_else(|| format!("a clock of {unit} ticks per second is not supported"))?;
                let start = attribute(element, "db-min-time").and_then(|start| start.trim().parse().ok());
                self.experiment.clock = Some(Clock::new(1_000_000_000 / ticks, start));
            }
            "LoadModule" => self.names.modules.extend(named()),
            "File" => self.names.files.extend(named()),
            "Procedure" => self.names.procedures.extend(named()),
            "Metric" => self.experiment.metrics.declare(element, self.tables),
            "MetricDB" => self.experiment.metrics.declare_column(element, self.tables),
            // Some versions of hpcprof give call sites wrong values or none.
            "M" if !outer.is_call_site => self.experiment.metrics.add_value(element, outer.node, self.tables),
            tag @ ("PF" | "Pr" | "L" | "S" | "C") => return Ok(self.node(tag, element, outer)),
            _ => {}
        }
        Ok(outer)
    }

    fn node(&mut self, tag: &str, element: &BytesStart, outer: Enclosing) -> Enclosing {
        self.has_tree = true;
        let file = number(element, "f").or(outer.file);
        let context = if matches!(tag, "PF" | "Pr") {
            match self.function(element, tag == "Pr" && attribute(element, "a").as_deref() == Some("1")) {
                Some(FunctionId::NOTHING) => ContextId::NOTHING,
                Some(function) => self.tables.intern_context(Context::frame(outer.context, function)),
                None => outer.context,
            }
        } else {
            let (kind, line) = (if tag == "L" { SpotKind::Loop } else { SpotKind::Line }, number(element, "l"));
            let source = file.and_then(|file| self.names.files.get(&file).cloned()).zip(line);
            match source.filter(|&(_, line)| line > 0 || kind == SpotKind::Loop) {
                Some((file, line)) => {
                    self.tables.intern_spot(outer.context, Spot { kind, source: SourceLocation { file, line } })
                }
                None => outer.context,
            }
        };
        self.experiment.contexts.extend(number(element, "it").map(|id| (id, context)));
        let is_call_site = tag == "C";
        let node =
            if is_call_site { outer.node } else { self.experiment.metrics.add_node(element, outer.node, context) };
        Enclosing { context, file, node, is_call_site }
    }

    /// `None` for inlined code without a name, which is no frame.
    fn function(&mut self, frame: &BytesStart, inlined: bool) -> Option<FunctionId> {
        let procedure = number(frame, "n").unwrap_or(u32::MAX);
        if let Some(&known) = self.functions.get(&(procedure, inlined)) {
            return Some(known);
        }
        let look_up = |table: &FxHashMap<u32, Arc<str>>, key| table.get(&number(frame, key)?).cloned();
        let (module, file) = (look_up(&self.names.modules, "lm"), look_up(&self.names.files, "f"));
        let line = number(frame, "l").unwrap_or(0);
        let stored = self.names.procedures.get(&procedure).map_or("<unknown>", |name| name);
        let by_place = inlined && matches!(stored, "<inline>" | "-");
        let name = match stored {
            "" if inlined => return None,
            _ if by_place => {
                format!(
                    "[I] inlined from {}: {line}",
                    file.as_deref().and_then(|path| path.rsplit('/').next()).unwrap_or("")
                )
            }
            _ if inlined => format!("[I] {stored}"),
            _ => stored.to_owned(),
        };
        let source = file.filter(|_| line > 0).map(|file| SourceLocation { file, line });
        let id = self.tables.functions().intern(&name, Origin { group: None, module: module.as_deref(), source });
        if !by_place {
            self.functions.insert((procedure, inlined), id);
        }
        Some(id)
    }
}

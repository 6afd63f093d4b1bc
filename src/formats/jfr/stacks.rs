//! From a chunk's stack traces to calling contexts.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::pools::{Pool, Pools, StackIndex};
use super::schema::Picker;
use crate::trace::{Context, ContextId, ContextKind, FunctionId, Origin, Tables};

const JDK_PACKAGES: [&str; 5] = ["java.", "javax.", "jdk.", "sun.", "com.sun."];

pub struct Stacks<'a> {
    pools: &'a Pools<'a>,
    stack: Picker<'a, 2>,
    frame: Picker<'a, 1>,
    method: Picker<'a, 3>,
    class: Picker<'a, 1>,
    symbol: Picker<'a, 1>,
    functions: FxHashMap<u64, FunctionId>,
    /// The methods of the stack in hand, and those of the one before it with their contexts. Outermost first.
    methods: Vec<u64>,
    previous: Vec<(u64, ContextId)>,
    /// How many the recorder has cut short.
    pub truncated: u64,
}

impl<'a> Stacks<'a> {
    pub fn new(pools: &'a Pools<'a>) -> Self {
        Stacks {
            pools,
            stack: pools.picker(Pool::Stacks, ["truncated", "frames"]),
            frame: pools.schema.picker("jdk.types.StackFrame", ["method"]),
            method: pools.picker(Pool::Methods, ["type", "name", "descriptor"]),
            class: pools.picker(Pool::Classes, ["name"]),
            symbol: pools.picker(Pool::Symbols, ["string"]),
            functions: FxHashMap::default(),
            methods: Vec::new(),
            previous: Vec::new(),
            truncated: 0,
        }
    }

    /// All frames are of `kind`.
    pub fn context(&mut self, stack: StackIndex, kind: ContextKind, tables: &mut Tables) -> ContextId {
        if self.read_methods(stack).is_none() || self.methods.is_empty() {
            let function = tables.functions().intern("<no stack>", Origin { group: Some("JVM"), ..Origin::default() });
            return tables.intern_context(Context::new(ContextId::NOTHING, function, kind));
        }
        let is_alike = |(method, (known, context)): &(&u64, &(u64, ContextId))| {
            *method == known && tables.context(*context).kind == kind
        };
        let shared = self.methods.iter().zip(&self.previous).take_while(is_alike).count();
        self.previous.truncate(shared);
        let mut context = self.previous.last().map_or(ContextId::NOTHING, |&(_, context)| context);
        for depth in shared..self.methods.len() {
            let method = self.methods[depth];
            let function = self.functions.get(&method).copied().unwrap_or_else(|| self.intern(method, tables));
            context = tables.intern_context(Context::new(context, function, kind));
            self.previous.push((method, context));
        }
        context
    }

    fn read_methods(&mut self, stack: StackIndex) -> Option<()> {
        let chunk = self.pools.chunk;
        let [is_truncated, frames] = self.stack.read(&mut chunk.cursor(self.pools.stack_places[stack.0 as usize]?))?;
        self.truncated += u64::from(is_truncated != 0);
        let mut cursor = chunk.cursor(frames);
        self.methods.clear();
        for _ in 0..cursor.count().filter(|_| frames > 0)? {
            self.methods.extend(self.frame.read(&mut cursor)?);
        }
        self.methods.reverse();
        Some(())
    }

    fn symbol(&self, key: u64) -> Cow<'a, str> {
        self.pools.text(self.pools.entry(Pool::Symbols, key, &self.symbol).map_or(0, |[place]| place))
    }

    #[cold]
    fn intern(&mut self, method: u64, tables: &mut Tables) -> FunctionId {
        let [class, name, descriptor] = self.pools.entry(Pool::Methods, method, &self.method).unwrap_or([u64::MAX; 3]);
        let class =
            self.pools.entry(Pool::Classes, class, &self.class).map(|[name]| self.symbol(name)).unwrap_or_default();
        let (name, in_module) = (self.symbol(name), |module| Origin { module, ..Origin::default() });
        let (name, origin) = match &*self.symbol(descriptor) {
            _ if name.is_empty() => ("<unknown>".into(), Origin::default()),
            "(Lk;)L;" => (name, in_module(Some("vmlinux"))),
            // Not Java: its class is its library.
            "()L;" => (name, in_module(Some(&*class).filter(|library| !library.is_empty()))),
            _ if class.is_empty() => (name, Origin::default()),
            _ => {
                let name = format!("{}.{name}", class.replace('/', "."));
                let group = if JDK_PACKAGES.iter().any(|package| name.starts_with(package)) { "JDK" } else { "Java" };
                (name.into(), Origin { group: Some(group), ..Origin::default() })
            }
        };
        let function = tables.functions().intern(&name, origin);
        self.functions.insert(method, function);
        function
    }
}

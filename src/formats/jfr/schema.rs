//! A chunk's metadata: its classes and their fields. Ids and fields differ between writers, so all is found by name.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::cursor::{Cursor, Text};

/// Of elements in the metadata, and of classes in each other. Real files have 5 and 3.
const DEEPEST: u32 = 16;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClassId(pub u64);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Encoding {
    /// Also a key into a pool.
    Number,
    Bytes(usize),
    Text,
    Fields(ClassId),
    Array(ClassId),
    ArrayOfKeys,
}

#[derive(Default)]
struct Element<'a> {
    name: &'a str,
    attributes: Vec<[&'a str; 2]>,
    children: Vec<Element<'a>>,
}

struct Class {
    name: String,
    encoding: Encoding,
    fields: Vec<(String, Encoding)>,
}

pub struct Schema(FxHashMap<ClassId, Class>);

/// Reads `N` fields of a class. A number is given as it is, and anything else as its place in the chunk. A field that
/// the class lacks is 0.
pub struct Picker<'a, const N: usize> {
    schema: &'a Schema,
    /// Each field, with the position among the wanted ones or else `N`.
    steps: Vec<(Encoding, usize)>,
}

impl<'a> Element<'a> {
    fn read(cursor: &mut Cursor, strings: &'a [Cow<str>], depth: u32) -> Option<Element<'a>> {
        let string = |cursor: &mut Cursor| Some(&**strings.get(usize::try_from(cursor.number()?).ok()?)?);
        let name = string(cursor).filter(|_| depth < DEEPEST)?;
        let attributes =
            (0..cursor.count()?).map(|_| Some([string(cursor)?, string(cursor)?])).collect::<Option<_>>()?;
        let children =
            (0..cursor.count()?).map(|_| Element::read(cursor, strings, depth + 1)).collect::<Option<_>>()?;
        Some(Element { name, attributes, children })
    }

    fn attribute(&self, key: &str) -> Option<&'a str> {
        self.attributes.iter().find(|[own, _]| *own == key).map(|[_, value]| *value)
    }

    fn class(&self, key: &str) -> Option<ClassId> {
        self.attribute(key)?.parse().ok().map(ClassId)
    }

    fn children(&self, name: &str) -> impl Iterator<Item = &Element<'a>> {
        self.children.iter().filter(move |child| child.name == name)
    }
}

impl Schema {
    /// From the metadata event's beginning.
    pub fn read(mut cursor: Cursor) -> Option<Schema> {
        let [_size, kind, _start, _duration, _id] = [(); 5].map(|()| cursor.number());
        let count = cursor.count().filter(|_| kind == Some(0))?;
        let inline = |_| if let Text::Here(text) = cursor.text()? { Some(text) } else { None };
        let strings: Vec<Cow<str>> = (0..count).map(inline).collect::<Option<_>>()?;
        let root = Element::read(&mut cursor, &strings, 0)?;
        let elements: Vec<&Element> =
            root.children("metadata").flat_map(|metadata| metadata.children("class")).collect();
        let encoding = |class: &&Element| {
            let id = class.class("id")?;
            let encoding = match class.attribute("name")? {
                "char" | "short" | "int" | "long" => Encoding::Number,
                "boolean" | "byte" => Encoding::Bytes(1),
                "float" => Encoding::Bytes(4),
                "double" => Encoding::Bytes(8),
                "java.lang.String" => Encoding::Text,
                _ => Encoding::Fields(id),
            };
            Some((id, encoding))
        };
        let encodings: FxHashMap<ClassId, Encoding> = elements.iter().map(encoding).collect::<Option<_>>()?;
        let field = |field: &Element| {
            let class = field.class("class")?;
            let encoding =
                match (field.attribute("dimension") == Some("1"), field.attribute("constantPool") == Some("true")) {
                    (true, true) => Encoding::ArrayOfKeys,
                    (true, false) => Encoding::Array(class),
                    (false, true) => Encoding::Number,
                    (false, false) => encodings.get(&class).copied().unwrap_or(Encoding::Fields(class)),
                };
            Some((field.attribute("name")?.to_owned(), encoding))
        };
        let class = |class: &&Element| {
            let (id, fields) = (class.class("id")?, class.children("field").map(field).collect::<Option<_>>()?);
            Some((id, Class { name: class.attribute("name")?.to_owned(), encoding: encodings[&id], fields }))
        };
        elements.iter().map(class).collect::<Option<_>>().map(Schema)
    }

    pub fn find(&self, name: &str) -> Option<ClassId> {
        self.0.iter().filter(|(_, class)| class.name == name).map(|(id, _)| *id).min()
    }

    pub fn name(&self, id: ClassId) -> Option<&str> {
        self.0.get(&id).map(|class| class.name.as_str())
    }

    pub fn picker<const N: usize>(&self, class: &str, wanted: [&str; N]) -> Picker<'_, N> {
        let fields = self.find(class).map_or(&[][..], |id| &self.0[&id].fields);
        let step =
            |(name, encoding): &(String, Encoding)| (*encoding, wanted.iter().position(|own| own == name).unwrap_or(N));
        Picker { schema: self, steps: fields.iter().map(step).collect() }
    }

    /// Passes over one value of a class.
    pub fn skip(&self, class: ClassId, cursor: &mut Cursor) -> Option<()> {
        self.skip_encoded(self.0.get(&class)?.encoding, cursor, 0)
    }

    fn skip_encoded(&self, encoding: Encoding, cursor: &mut Cursor, depth: u32) -> Option<()> {
        let (class, count) = match encoding {
            Encoding::Number => return cursor.number().map(drop),
            Encoding::Bytes(length) => return cursor.take(length).map(drop),
            Encoding::Text => return cursor.text().map(drop),
            Encoding::ArrayOfKeys => return (0..cursor.count()?).try_for_each(|_| cursor.number().map(drop)),
            Encoding::Fields(class) => (class, 1),
            Encoding::Array(class) => (class, cursor.count()?),
        };
        let class = self.0.get(&class).filter(|_| depth < DEEPEST)?;
        let mut skip_one = |encoding| match encoding {
            Encoding::Number => cursor.number().map(drop),
            other => self.skip_encoded(other, cursor, depth + 1),
        };
        match class.encoding {
            // Values of no bytes could be nested into any amount of work.
            Encoding::Fields(_) if class.fields.is_empty() => (depth == 0).then_some(()),
            Encoding::Fields(_) => {
                (0..count).try_for_each(|_| class.fields.iter().try_for_each(|field| skip_one(field.1)))
            }
            plain => (0..count).try_for_each(|_| skip_one(plain)),
        }
    }
}

impl<const N: usize> Picker<'_, N> {
    #[inline(always)]
    pub fn read(&self, cursor: &mut Cursor) -> Option<[u64; N]> {
        let mut values = [0; N];
        for &(encoding, position) in &self.steps {
            let value = match encoding {
                Encoding::Number => cursor.number()?,
                Encoding::Bytes(1) => cursor.byte()?.into(),
                other => {
                    // A copy, so that the cursor itself can stay in registers.
                    let mut after = *cursor;
                    self.schema.skip_encoded(other, &mut after, 1)?;
                    std::mem::replace(cursor, after).at as u64
                }
            };
            if let Some(slot) = values.get_mut(position) {
                *slot = value;
            }
        }
        Some(values)
    }
}

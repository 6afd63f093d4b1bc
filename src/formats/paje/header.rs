//! The `%EventDef` blocks, which say what each kind of record is called and in which order its fields come.

use rustc_hash::FxHashMap;

use super::words::Words;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// With the kind of record that it is a type of.
    DefineType(TypeKind),
    DefineValue,
    Create,
    Destroy,
    SetState,
    PushState,
    PopState,
    ResetState,
    Event,
    SetVariable,
    AddVariable,
    SubVariable,
    StartLink,
    EndLink,
    /// Of no use to a viewer, or not of Paje.
    Ignored,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind {
    Container,
    State,
    Event,
    Variable,
    Link,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Time,
    Type,
    Container,
    Value,
    Name,
    Alias,
    Colour,
    /// The container at which a link starts or ends.
    End,
    Key,
    Size,
    FileName,
    /// These four are user data, as Traceloom's exports have it.
    Group,
    Unit,
    CounterKind,
    Tag,
    Unused,
}

/// One line's fields. Those that it lacks are empty.
#[derive(Default)]
pub struct Fields<'a>([&'a [u8]; Field::Unused as usize + 1]);

impl<'a> std::ops::Index<Field> for Fields<'a> {
    type Output = &'a [u8];

    #[inline(always)]
    fn index(&self, field: Field) -> &&'a [u8] {
        &self.0[field as usize]
    }
}

impl<'a> Fields<'a> {
    /// How other records refer to what this one defines.
    pub fn reference(&self) -> &'a [u8] {
        if self[Field::Alias].is_empty() { self[Field::Name] } else { self[Field::Alias] }
    }
}

#[derive(Clone)]
pub struct Layout {
    pub kind: Kind,
    /// Up to the last that is of use.
    fields: Vec<Field>,
    /// A line must have so many of them.
    required: usize,
}

#[derive(Default)]
pub struct Header {
    /// For ids of one or two digits.
    by_number: Vec<Option<Layout>>,
    by_id: FxHashMap<Box<[u8]>, Layout>,
    open: Option<(Box<[u8]>, Layout)>,
}

impl Kind {
    fn named(name: &str) -> Kind {
        match name.strip_prefix("paje").unwrap_or("") {
            "definecontainertype" => Kind::DefineType(TypeKind::Container),
            "definestatetype" => Kind::DefineType(TypeKind::State),
            "defineeventtype" => Kind::DefineType(TypeKind::Event),
            "definevariabletype" => Kind::DefineType(TypeKind::Variable),
            "definelinktype" => Kind::DefineType(TypeKind::Link),
            "defineentityvalue" => Kind::DefineValue,
            "createcontainer" => Kind::Create,
            "destroycontainer" => Kind::Destroy,
            "setstate" => Kind::SetState,
            "pushstate" => Kind::PushState,
            "popstate" => Kind::PopState,
            "resetstate" => Kind::ResetState,
            "newevent" => Kind::Event,
            "setvariable" => Kind::SetVariable,
            "addvariable" => Kind::AddVariable,
            "subvariable" => Kind::SubVariable,
            "startlink" => Kind::StartLink,
            "endlink" => Kind::EndLink,
            _ => Kind::Ignored,
        }
    }

    fn required_fields(self) -> &'static [Field] {
        use Field::*;
        match self {
            Kind::DefineType(_) => &[Name],
            Kind::DefineValue => &[Name, Type],
            Kind::Create => &[Time, Name, Type, Container],
            Kind::Destroy => &[Time, Name],
            Kind::PopState | Kind::ResetState => &[Time, Type, Container],
            Kind::StartLink | Kind::EndLink => &[Time, Type, Container, End, Key],
            Kind::Ignored => &[],
            _ => &[Time, Type, Container, Value],
        }
    }

    pub fn is_timed(self) -> bool {
        !matches!(self, Kind::DefineType(_) | Kind::DefineValue | Kind::Ignored)
    }
}

impl Field {
    fn named(name: &str, kind: Kind) -> Field {
        match (name, kind) {
            ("time", _) => Field::Time,
            ("type" | "containertype" | "entitytype", _) => Field::Type,
            ("container", _) => Field::Container,
            ("value", _) => Field::Value,
            ("name", _) => Field::Name,
            ("alias", _) => Field::Alias,
            ("color", _) => Field::Colour,
            ("startcontainer" | "sourcecontainer", Kind::StartLink) => Field::End,
            ("endcontainer" | "destcontainer", Kind::EndLink) => Field::End,
            ("key", _) => Field::Key,
            ("size", Kind::StartLink | Kind::EndLink) => Field::Size,
            ("filename", Kind::Create) => Field::FileName,
            ("group", Kind::DefineValue) => Field::Group,
            ("unit", Kind::DefineType(TypeKind::Variable)) => Field::Unit,
            ("kind", Kind::DefineType(TypeKind::Variable)) => Field::CounterKind,
            ("messagetag", Kind::StartLink) => Field::Tag,
            _ => Field::Unused,
        }
    }
}

#[inline(always)]
fn small_number(id: &[u8]) -> Option<usize> {
    match *id {
        [ones @ b'0'..=b'9'] => Some(usize::from(ones - b'0')),
        [tens @ b'1'..=b'9', ones @ b'0'..=b'9'] => Some(usize::from((tens - b'0') * 10 + ones - b'0')),
        _ => None,
    }
}

/// What a line that begins with `%` does.
pub enum Directive<'a> {
    Layout,
    Include(&'a [u8]),
    /// It ends the layout of a record that lacks a field without which it has no meaning.
    Incomplete(Kind, Field),
}

impl Header {
    /// `line` is what follows the `%`.
    pub fn read_line<'a>(&mut self, line: &'a [u8]) -> Directive<'a> {
        let lower = |word: Option<&[u8]>| String::from_utf8_lossy(word.unwrap_or_default()).to_lowercase();
        let mut words = Words::new(line);
        match (lower(words.next()).as_str(), &mut self.open) {
            ("eventdef", _) => {
                let layout = Layout { kind: Kind::named(&lower(words.next())), fields: Vec::new(), required: 0 };
                self.open = Some((words.next().unwrap_or_default().into(), layout));
            }
            ("endeventdef", Some(_)) => return self.close(),
            ("include", None) => return Directive::Include(words.next().unwrap_or_default()),
            (name, Some((_, layout))) if !name.is_empty() => {
                let field = Some(Field::named(name, layout.kind)).filter(|field| !layout.fields.contains(field));
                layout.fields.push(field.unwrap_or(Field::Unused));
            }
            _ => {}
        }
        Directive::Layout
    }

    fn close(&mut self) -> Directive<'static> {
        let Some((id, mut layout)) = self.open.take() else { return Directive::Layout };
        for &field in layout.kind.required_fields() {
            let Some(position) = layout.fields.iter().position(|&own| own == field) else {
                return Directive::Incomplete(layout.kind, field);
            };
            layout.required = layout.required.max(position + 1);
        }
        layout
            .fields
            .truncate(layout.fields.iter().rposition(|&field| field != Field::Unused).map_or(0, |last| last + 1));
        match small_number(&id) {
            Some(number) => {
                self.by_number.resize(100, None);
                self.by_number[number] = Some(layout);
            }
            None => drop(self.by_id.insert(id, layout)),
        }
        Directive::Layout
    }

    pub fn is_empty(&self) -> bool {
        self.by_number.is_empty() && self.by_id.is_empty()
    }

    /// Whether containers may name files of their own.
    pub fn names_files(&self) -> bool {
        self.by_number
            .iter()
            .flatten()
            .chain(self.by_id.values())
            .any(|layout| layout.fields.contains(&Field::FileName))
    }

    pub fn split_line<'a>(&self, line: &'a [u8]) -> Option<(Kind, Fields<'a>)> {
        let (mut words, mut fields) = (Words::new(line), Fields::default());
        Some((self.split(words.next()?, &mut words, &mut fields)?, fields))
    }

    /// Reads the rest of a record that begins with `id`. `None` if that is no known id, or fields are missing.
    #[inline(always)]
    pub fn split<'a>(&self, id: &[u8], words: &mut Words<'a>, fields: &mut Fields<'a>) -> Option<Kind> {
        let layout = match small_number(id) {
            Some(number) => self.by_number.get(number)?.as_ref()?,
            None => self.by_id.get(id)?,
        };
        if !matches!(layout.kind, Kind::PushState | Kind::PopState | Kind::SetState) {
            *fields = Fields::default();
        }
        for (position, &field) in layout.fields.iter().enumerate() {
            match words.next() {
                Some(word) => fields.0[field as usize] = word,
                None if position < layout.required => return None,
                None => break,
            }
        }
        Some(layout.kind)
    }
}

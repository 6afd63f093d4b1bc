//! Filter expressions: terms that must all hold, `or` between alternatives, `!` before a term.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Field, Stride, Term};
use crate::query::Glob;

const FIELDS: [(&str, Field); 7] = [
    ("rank", Field::Rank),
    ("thread", Field::Thread),
    ("node", Field::Node),
    ("context", Field::Context),
    ("stream", Field::Stream),
    ("segments", Field::Segments),
    ("lane", Field::Lane),
];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    pub message: String,
    /// In bytes. Empty where something is missing at the end.
    pub place: Range<usize>,
}

impl SyntaxError {
    /// The expression, a line that points at the fault, and the message.
    pub fn pointing_into(&self, expression: &str) -> String {
        let width = |range: Range<usize>| expression.get(range).map_or(0, unicode_width::UnicodeWidthStr::width);
        let marker = "^".repeat(width(self.place.clone()).max(1));
        format!("{expression}\n{}{marker}\n{}", " ".repeat(width(0..self.place.start)), self.message)
    }
}

type Parsed<T> = Result<T, SyntaxError>;

/// The alternatives, of which a blank expression has none.
pub(super) fn parse(text: &str) -> Parsed<Vec<Vec<Term>>> {
    let mut parser = Parser { text, at: 0 };
    let mut alternatives = Vec::new();
    while !parser.skip_spaces().is_empty() {
        if alternatives.is_empty() || parser.eat_word("or") {
            alternatives.push(Vec::new());
        } else {
            parser.eat_word("and");
        }
        let term = parser.term()?;
        if parser.rest().starts_with(|c: char| !c.is_whitespace()) {
            return Err(parser.unexpected("a space or the end"));
        }
        alternatives.last_mut().into_iter().zip([term]).for_each(|(terms, term)| terms.push(term));
    }
    Ok(alternatives)
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn take_while(&mut self, accept: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|c| !accept(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn skip_spaces(&mut self) -> &'a str {
        self.take_while(char::is_whitespace);
        self.rest()
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        self.at += if found { token.len() } else { 0 };
        found
    }

    /// Takes `token` with the spaces around it, and otherwise nothing.
    fn eat_spaced(&mut self, token: &str) -> bool {
        let found = self.rest().trim_start().starts_with(token);
        if found {
            self.skip_spaces();
            self.eat(token);
            self.skip_spaces();
        }
        found
    }

    fn eat_word(&mut self, word: &str) -> bool {
        let start = self.at;
        let found = self.take_while(char::is_alphabetic).eq_ignore_ascii_case(word);
        self.at = if found { self.at } else { start };
        found
    }

    fn error(&self, start: usize, message: impl Into<String>) -> SyntaxError {
        SyntaxError { message: message.into(), place: start..self.at }
    }

    fn unexpected(&mut self, wanted: &str) -> SyntaxError {
        let start = self.at;
        match self.take_while(|c| !c.is_whitespace()) {
            "" => self.error(start, format!("expected {wanted}")),
            found => self.error(start, format!("expected {wanted}, found `{found}`")),
        }
    }

    fn term(&mut self) -> Parsed<Term> {
        let mut negated = false;
        while self.eat_spaced("!") {
            negated = !negated;
        }
        let is_pattern = self.skip_spaces().starts_with(|c: char| c.is_ascii_digit() || c == ':' || c == ',');
        let term = if is_pattern { self.process_and_thread()? } else { self.comparison()? };
        Ok(if negated { Term::Not(Box::new(term)) } else { term })
    }

    /// hpctraceviewer's `3:7:2,1`.
    fn process_and_thread(&mut self) -> Parsed<Term> {
        let start = self.at;
        let mut halves = Vec::new();
        if !self.rest().starts_with(',') {
            halves.push(Term::Numbers(Field::Rank, vec![self.stride()?]));
        }
        if self.eat(",") && self.rest().trim_start().starts_with(|c: char| c.is_ascii_digit() || c == ':') {
            self.skip_spaces();
            halves.push(Term::Numbers(Field::Thread, vec![self.stride()?]));
        }
        if self.rest().starts_with(',') {
            self.take_while(|c| !c.is_whitespace());
            let list = &self.text[start..self.at];
            return Err(self
                .error(start, format!("a bare pattern is `ranks,threads`; for a list of ranks write `rank={list}`")));
        }
        Ok(Term::All(halves))
    }

    fn comparison(&mut self) -> Parsed<Term> {
        let start = self.at;
        let typed = self.take_while(char::is_alphabetic);
        let key = typed.to_lowercase();
        let field = FIELDS
            .iter()
            .find(|(name, _)| *name == key || key.strip_suffix('s') == Some(name))
            .map(|(_, field)| *field);
        match key.as_str() {
            "all" => return Ok(Term::All(Vec::new())),
            "" | "or" | "and" => {
                self.at = start;
                return Err(self.unexpected("a term such as `rank=0-3`"));
            }
            "kind" | "name" => {}
            _ if field.is_some() => {}
            _ => {
                let known = FIELDS.map(|(name, _)| name).join(", ");
                return Err(self
                    .error(start, format!("`{typed}` is not a property of a lane; there are {known}, kind and name")));
            }
        }
        let operators: &[&str] = match key.as_str() {
            "kind" => &["!=", "==", "="],
            "name" => &["!=", "==", "=", "~"],
            _ => &["!=", "==", "=", "<=", ">=", "<", ">"],
        };
        let Some(&operator) = operators.iter().find(|operator| self.eat_spaced(operator)) else {
            self.skip_spaces();
            return Err(self.unexpected(&format!("`=` after `{typed}`")));
        };
        let term = match field {
            Some(field) => Term::Numbers(field, self.numbers(operator)?),
            None if key == "kind" => self.kind()?,
            None => self.name(operator)?,
        };
        Ok(if operator == "!=" { Term::Not(Box::new(term)) } else { term })
    }

    fn kind(&mut self) -> Parsed<Term> {
        let is_gpu = self.eat_word("gpu");
        if is_gpu || self.eat_word("cpu") { Ok(Term::IsGpu(is_gpu)) } else { Err(self.unexpected("`cpu` or `gpu`")) }
    }

    fn name(&mut self, operator: &str) -> Parsed<Term> {
        let start = self.at;
        let pattern = match [("\"", '"'), ("'", '\''), ("“", '”')].into_iter().find(|(opening, _)| self.eat(opening))
        {
            Some((_, closing)) => {
                let pattern = self.take_while(|c| c != closing);
                if !self.eat(closing.encode_utf8(&mut [0; 4])) {
                    return Err(self.error(start, "the closing quote is missing"));
                }
                pattern
            }
            None if self.rest().is_empty() => return Err(self.unexpected("a name")),
            None => self.take_while(|c| !c.is_whitespace()),
        };
        if operator != "~" {
            return Ok(Term::Name(Glob::new(pattern)));
        }
        regex::Regex::new(pattern).map(Term::NameRegex).map_err(|error| {
            let text = error.to_string();
            let cause = text.lines().last().unwrap_or_default().trim_start_matches("error: ");
            self.error(start, format!("not a regular expression: {cause}"))
        })
    }

    fn numbers(&mut self, operator: &str) -> Parsed<Vec<Stride>> {
        let between = |min, max| Stride { min, max, step: 1 };
        Ok(match operator {
            "<=" => vec![between(0, self.required_number()?)],
            ">=" => vec![between(self.required_number()?, u64::MAX)],
            "<" => self.required_number()?.checked_sub(1).map(|max| between(0, max)).into_iter().collect(),
            ">" => self.required_number()?.checked_add(1).map(|min| between(min, u64::MAX)).into_iter().collect(),
            _ => {
                let mut strides = vec![self.stride()?];
                // After a space, `,1` is a pattern of its own.
                while (self.rest().starts_with(',') || self.rest().trim_start().starts_with(", "))
                    && self.eat_spaced(",")
                {
                    strides.push(self.stride()?);
                }
                strides
            }
        })
    }

    /// `5`, `0-15` or `min:max:stride` with any part left out.
    fn stride(&mut self) -> Parsed<Stride> {
        let start = self.at;
        let first = self.number()?;
        let stride = if self.eat(":") {
            let max = self.number()?.unwrap_or(u64::MAX);
            let step = if self.eat(":") { self.number()? } else { None };
            Stride { min: first.unwrap_or(0), max, step: step.unwrap_or(1) }
        } else {
            let min = first.ok_or_else(|| self.unexpected("a number"))?;
            let is_range = self.eat_spaced("-") || self.eat_spaced("–");
            Stride { min, max: if is_range { self.required_number()? } else { min }, step: 1 }
        };
        match stride {
            Stride { step: 0, .. } => Err(self.error(start, "the stride must be at least 1")),
            Stride { min, max, .. } if min > max => {
                Err(self.error(start, format!("the range runs backwards: {min} is above {max}")))
            }
            _ => Ok(stride),
        }
    }

    fn number(&mut self) -> Parsed<Option<u64>> {
        let start = self.at;
        match self.take_while(|c| c.is_ascii_digit()) {
            "" => Ok(None),
            digits => digits.parse().map(Some).map_err(|_| self.error(start, "the number is too large")),
        }
    }

    fn required_number(&mut self) -> Parsed<u64> {
        self.number()?.ok_or_else(|| self.unexpected("a number"))
    }
}

//! Derived metrics: formulas over time, calls and measured metrics.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use exmex::prelude::*;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::filter::SyntaxError;

/// The parser recurses, so a formula of any length could overflow the stack.
const LONGEST: usize = 2000;
const FUNCTIONS: [&str; 11] = ["abs", "sqrt", "exp", "ln", "log2", "log10", "floor", "ceil", "round", "min", "max"];

static TOKEN: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\{[^}]*\}?|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\w+|\S").ok());

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Derived {
    pub name: String,
    pub formula: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Variable {
    Seconds,
    Calls,
    Samples,
    Metric(Arc<str>),
}

pub struct Formula {
    expression: FlatEx<f64>,
    /// In the order in which [`Formula::evaluate`] takes their values.
    pub variables: Vec<Variable>,
}

fn fault<T>(place: Range<usize>, message: impl ToString) -> Result<T, SyntaxError> {
    Err(SyntaxError { message: message.to_string(), place })
}

impl Formula {
    /// The expression parser says neither where a fault is nor reads `1e9`, so it gets the formula word by word.
    pub fn parse(text: &str, metrics: &[Arc<str>]) -> Result<Formula, SyntaxError> {
        if text.len() > LONGEST {
            return fault(0..0, format!("a formula has at most {LONGEST} characters"));
        }
        let (mut plain, mut variables, mut open, mut wants_value) = (String::new(), Vec::new(), Vec::new(), true);
        for token in TOKEN.iter().flat_map(|token| token.find_iter(text)) {
            let (word, place) = (token.as_str(), token.range());
            let mut spelled = word.to_lowercase();
            let is_function = FUNCTIONS.contains(&&*spelled);
            wants_value = match (word, wants_value) {
                ("(", true) => {
                    open.push(place);
                    true
                }
                (")", false) if open.pop().is_some() => false,
                (")", false) => return fault(place, "this bracket closes nothing"),
                ("+" | "-", _) | ("*" | "/" | "^", false) => true,
                (",", false) if !open.is_empty() => true,
                (_, false) => return fault(place, "expected one of + - * / ^ before this"),
                _ if is_function && text[place.end..].trim_start().starts_with('(') => true,
                _ if let Some(number) = word.parse::<f64>().ok().filter(|number| number.is_finite()) => {
                    spelled = number.to_string();
                    false
                }
                _ => {
                    spelled = format!("{{v{:04}}}", variables.len());
                    variables.push(variable(word, metrics).or_else(|message| fault(place, message))?);
                    false
                }
            };
            plain += &spelled;
        }
        match open.pop() {
            _ if wants_value => fault(text.len()..text.len(), "expected a number or a name here"),
            Some(bracket) => fault(bracket, "this bracket is not closed"),
            None => match exmex::parse(&plain) {
                Ok(expression) => Ok(Formula { expression, variables }),
                Err(_) => fault(0..text.len(), "min and max take two values, and other functions one"),
            },
        }
    }

    /// `None` after a division by zero and the like.
    pub fn evaluate(&self, values: &[f64]) -> Option<f64> {
        self.expression.eval(values).ok().filter(|value| value.is_finite())
    }
}

fn variable(word: &str, metrics: &[Arc<str>]) -> Result<Variable, String> {
    let name = match word.strip_prefix('{') {
        Some(braced) => braced.strip_suffix('}').ok_or("this brace is not closed")?.trim(),
        None if word.starts_with(|c: char| c.is_alphabetic() || c == '_') => word,
        None => return Err("expected a number or a name here".to_owned()),
    };
    match name.to_lowercase().as_str() {
        "time" => Ok(Variable::Seconds),
        "calls" => Ok(Variable::Calls),
        "samples" => Ok(Variable::Samples),
        _ => super::Measured::find(name, metrics).cloned().map(Variable::Metric).ok_or_else(|| {
            let shown = metrics.iter().take(4).map(|metric| format!(", {{{metric}}}")).collect::<String>();
            format!(
                "`{name}` is unknown; there are time, calls, samples{shown}{}",
                if metrics.len() > 4 { " and more" } else { "" }
            )
        }),
    }
}

#[test]
fn formulas_compute_and_faults_are_pointed_at() {
    let metrics = ["cycles".into(), "CPUTIME (sec)".into()];
    let value = |text, values: &[f64]| Formula::parse(text, &metrics).unwrap().evaluate(values);
    assert_eq!(value("Cycles / {CPUTIME (sec)} / 1e9", &[6e9, 2.0]), Some(3.0));
    assert_eq!(value("max(time - calls, 2) * -sqrt(cputime)^2", &[9.0, 1.0, 4.0]).map(f64::abs), Some(32.0));
    assert_eq!(value("time - calls - 1", &[9.0, 1.0]), Some(7.0));
    assert_eq!(value("time / calls", &[1.0, 0.0]), None);
    for (text, place) in [
        ("cycles / cykles", 9..15),
        ("(time + 1", 0..1),
        ("time)", 4..5),
        ("time *", 6..6),
        ("2 time", 2..6),
        ("{a", 0..2),
        ("1 * / 2", 4..5),
    ] {
        assert_eq!(Formula::parse(text, &metrics).err().map(|fault| fault.place), Some(place), "{text}");
    }
}

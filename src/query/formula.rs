//! Derived metrics: formulas over time, calls and measured metrics.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use exmex::prelude::*;
use exmex::{BinOp, MakeOperators, Operator};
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
    expression: FlatEx<f64, Arithmetic>,
    /// In the order in which [`Formula::evaluate`] takes their values.
    pub variables: Vec<Variable>,
}

fn fault<T>(place: Range<usize>, message: impl ToString) -> Result<T, SyntaxError> {
    Err(SyntaxError { message: message.to_string(), place })
}

/// Whatever is made of an undefined value is undefined, also a minimum or a quotient.
#[derive(Clone, Debug)]
struct Arithmetic;

impl MakeOperators<f64> for Arithmetic {
    fn make<'a>() -> Vec<Operator<'a, f64>> {
        macro_rules! binary {
            ($sign:literal, $prio:literal, $apply:expr) => {{
                let apply = |a: f64, b: f64| if a.is_finite() && b.is_finite() { $apply(a, b) } else { f64::NAN };
                Operator::make_bin($sign, BinOp { apply, prio: $prio, is_commutative: false })
            }};
        }
        macro_rules! unary {
            ($($name:ident),*) => {
                [$(Operator::make_unary(stringify!($name), |a: f64| if a.is_finite() { a.$name() } else { f64::NAN })),*]
            };
        }
        let binaries = [
            binary!("min", 0, f64::min),
            binary!("max", 0, f64::max),
            binary!("+", 1, |a, b| a + b),
            binary!("-", 1, |a, b| a - b),
            binary!("*", 2, |a, b| a * b),
            binary!("/", 2, |a, b| a / b),
            // A sign is a factor that binds less than a power, which the parser's own does not.
            binary!("~", 3, |a, b| a * b),
            binary!("^", 4, f64::powf),
            Operator::make_unary("!", |a: f64| -a),
        ];
        binaries.into_iter().chain(unary!(abs, sqrt, exp, ln, log2, log10, floor, ceil, round)).collect()
    }
}

struct Bracket {
    place: Range<usize>,
    /// `min` or `max`, which the parser gets between their values.
    chooser: Option<String>,
    is_exponent: bool,
}

impl Formula {
    /// The expression parser says neither where a fault is nor reads `1e9`, so it gets the formula word by word.
    pub fn parse(text: &str, metrics: &[Arc<str>]) -> Result<Formula, SyntaxError> {
        if text.len() > LONGEST {
            return fault(0..0, format!("a formula has at most {LONGEST} characters"));
        }
        let (mut plain, mut variables, mut open) = (String::new(), Vec::new(), Vec::<Bracket>::new());
        let (mut wants_value, mut is_exponent, mut chooser) = (true, false, None);
        for token in TOKEN.iter().flat_map(|token| token.find_iter(text)) {
            let (word, place, lower) = (token.as_str(), token.range(), token.as_str().to_lowercase());
            let is_function = FUNCTIONS.contains(&&*lower) && text[place.end..].trim_start().starts_with('(');
            let spelled;
            (spelled, wants_value) = match (word, wants_value) {
                ("(", true) => {
                    open.push(Bracket {
                        place,
                        chooser: chooser.take(),
                        is_exponent: std::mem::take(&mut is_exponent),
                    });
                    (lower, true)
                }
                (")", false) => {
                    let Some(bracket) = open.pop() else { return fault(place, "this bracket closes nothing") };
                    is_exponent = bracket.is_exponent;
                    (lower, false)
                }
                ("+", true) => (String::new(), true),
                ("-", true) => (if is_exponent { "!" } else { "(!1)~" }.to_owned(), true),
                ("^", false) if is_exponent => return fault(place, "brackets must say which power comes first"),
                ("+" | "-" | "*" | "/" | "^", false) => {
                    is_exponent = word == "^";
                    (lower, true)
                }
                (",", false) => {
                    let Some(chooser) = open.last().and_then(|bracket| bracket.chooser.clone()) else {
                        return fault(place, "only min and max take several values, and numbers have a decimal point");
                    };
                    is_exponent = false;
                    (chooser, true)
                }
                (_, false) => return fault(place, "expected one of + - * / ^ before this"),
                _ if is_function && ["min", "max"].contains(&&*lower) => {
                    chooser = Some(lower);
                    (String::new(), true)
                }
                _ if is_function => (lower, true),
                _ if let Some(number) = word.parse::<f64>().ok().filter(|number| number.is_finite()) => {
                    (number.to_string(), false)
                }
                _ => {
                    variables.push(variable(word, metrics).or_else(|message| fault(place, message))?);
                    (format!("{{v{:04}}}", variables.len()), false)
                }
            };
            plain += &(spelled + " ");
        }
        match open.pop() {
            _ if wants_value => fault(text.len()..text.len(), "expected a number or a name here"),
            Some(bracket) => fault(bracket.place, "this bracket is not closed"),
            None => match FlatEx::parse(&plain) {
                Ok(expression) => Ok(Formula { expression, variables }),
                Err(error) => fault(0..text.len(), error),
            },
        }
    }

    /// Also refuses what a trace of samples cannot give.
    pub fn check(text: &str, metrics: &[Arc<str>], has_calls: bool) -> Result<(), SyntaxError> {
        match Formula::parse(text, metrics)?.variables.contains(&Variable::Calls) && !has_calls {
            true => fault(0..text.len(), "this trace is sampled: it has `samples`, and no `calls`"),
            false => Ok(()),
        }
    }

    /// `None` after a division by zero and the like. Zero has no sign.
    pub fn evaluate(&self, values: &[f64]) -> Option<f64> {
        self.expression.eval(values).ok().filter(|value| value.is_finite()).map(|value| value + 0.0)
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
    assert_eq!(value("max(time - calls, 2) * -sqrt(cputime)^2", &[9.0, 1.0, 4.0]), Some(-32.0));
    for (text, expected) in [
        ("time - 2 - 1", 1.0),
        ("-time^2", -16.0),
        ("(-time)^2", 16.0),
        ("8 / -time * 2", -4.0),
        ("time^-1 * 8", 2.0),
        ("2^-(time - 3) + --1", 1.5),
        ("2^(time^0.5) - -2^2", 8.0),
        ("max(0, min(time, 1 + 2), -7)", 3.0),
        ("sqrt(min(9, time))^3", 8.0),
    ] {
        assert_eq!(value(text, &[4.0]), Some(expected), "{text}");
    }
    for text in ["1 / time", "min(1 / time, 1)", "1 / (1 / time)", "exp(ln(time))", "max(sqrt(time - 1), 1)"] {
        assert_eq!(value(text, &[0.0]), None, "{text}");
    }
    for (text, place) in [
        ("cycles / cykles", 9..15),
        ("(time + 1", 0..1),
        ("time)", 4..5),
        ("time *", 6..6),
        ("2 time", 2..6),
        ("{a", 0..2),
        ("2^-(3)^2", 6..7),
        ("sqrt(1,5)", 6..7),
        ("1 * / 2", 4..5),
    ] {
        assert_eq!(Formula::parse(text, &metrics).err().map(|fault| fault.place), Some(place), "{text}");
    }
}

//! What a table's columns can show, and the values in their cells.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::query::Derived;
use crate::trace::{LaneTime, Quantity};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Measure {
    /// Or weight, in a layer that has weights.
    Time,
    Metric(Arc<str>),
    Derived(Derived),
}

impl Measure {
    pub fn name(&self) -> &str {
        match self {
            Measure::Time => "Time",
            Measure::Metric(name) => name,
            Measure::Derived(derived) => &derived.name,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Aspect {
    /// Recursion counts once.
    Inclusive,
    /// Of the time of all lanes in the scope, or of a metric's total.
    InclusiveShare,
    Exclusive,
    ExclusiveShare,
    Calls,
    /// Those in which it is the innermost frame.
    Samples,
    /// These four are of a function's exclusive value over the lanes.
    Min,
    Mean,
    Max,
    Deviation,
}

impl Aspect {
    pub const SPREAD: [Aspect; 4] = [Aspect::Min, Aspect::Mean, Aspect::Max, Aspect::Deviation];
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    pub measure: Measure,
    pub aspect: Aspect,
}

impl Column {
    /// Its name in JSON and CSV, without that of its measure.
    pub fn key(&self, quantity: Quantity) -> String {
        let (name, is_amount) = match self.aspect {
            Aspect::Inclusive => ("inclusive", true),
            Aspect::InclusiveShare => ("inclusive_share", false),
            Aspect::Exclusive => ("exclusive", true),
            Aspect::ExclusiveShare => ("share", false),
            Aspect::Calls => ("calls", false),
            Aspect::Samples => ("samples", false),
            Aspect::Min => ("exclusive_min", true),
            Aspect::Mean => ("exclusive_mean", true),
            Aspect::Max => ("exclusive_max", true),
            Aspect::Deviation => ("exclusive_stddev", true),
        };
        let unit = if quantity.is_weight() { quantity.name() } else { "ns" };
        if is_amount && self.measure == Measure::Time { format!("{name}_{unit}") } else { name.to_owned() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    Time(LaneTime),
    Bytes(u64),
    Count(u64),
    Number(f64),
    Share(f64),
    /// The trace cannot give it, or a formula divides by zero.
    Missing,
}

impl Value {
    pub fn of(quantity: Quantity, amount: LaneTime) -> Value {
        let weight = amount.0.try_into().unwrap_or(u64::MAX);
        match quantity {
            Quantity::Time | Quantity::BlockedTime => Value::Time(amount),
            Quantity::Bytes => Value::Bytes(weight),
            Quantity::Events => Value::Count(weight),
            Quantity::Scaled { per_nano, is_time: true } => Value::Time(LaneTime::rounded(amount.0 as f64 * per_nano)),
            Quantity::Scaled { per_nano, .. } => Value::Number(amount.0 as f64 * per_nano),
        }
    }

    /// Less than any other if it is missing.
    pub fn size(self) -> f64 {
        match self {
            Value::Time(time) => time.0 as f64,
            Value::Count(count) | Value::Bytes(count) => count as f64,
            Value::Number(number) | Value::Share(number) => number,
            Value::Missing => f64::NEG_INFINITY,
        }
    }
}

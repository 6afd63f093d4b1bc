//! The numbers in a table's columns, for one scope.

use std::ops::AddAssign;
use std::sync::Arc;

use super::grouping::Member;
use super::stated::Statement;
use super::walk::{Costs, Walk};
use super::{Aspect, Column, Measure, TreeView, Value};
use crate::query::per_lane::{Spread, spread_over_lanes};
use crate::query::{Derived, Formula, Measured, MetricScope, Moments, Variable};
use crate::trace::{
    Cancelled, ContextKind, FunctionId, LaneTime, Metric, Profile, Progress, Quantity, Recording, Scope, Total, Totals,
    Trace,
};

/// The nodes that make up a row.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    pub members: &'a [Member],
    /// If the row has all of that function.
    pub function: Option<FunctionId>,
    /// What it calls is in other rows.
    pub is_alone: bool,
}

/// All that some columns need for a scope. Only in a profile does that depend on the view.
pub struct Sheet {
    pub(super) walk: Walk,
    pub quantity: Quantity,
    area: LaneTime,
    /// `None` in a profile without time.
    time: Option<Costs<LaneTime>>,
    /// Of the spread of time.
    nanos_per_unit: f64,
    /// Nothing says which of its rows lie inside others, so several have no inclusive cost together.
    is_flat: bool,
    calls: Option<Vec<u64>>,
    samples: Option<Costs<u64>>,
    metrics: Vec<(Arc<str>, Costs<f64>)>,
    formulas: Vec<(Derived, Formula)>,
    spreads: Vec<(Measure, Spread)>,
    /// `None` if no column has a metric.
    pub metric_scope: Option<MetricScope>,
}

/// The metrics that some columns use, and their formulas.
pub struct Needs<'a> {
    pub metrics: Vec<&'a Metric>,
    formulas: Vec<(Derived, Formula)>,
}

impl Needs<'_> {
    pub fn of<'a>(trace: &'a Trace, columns: &[Column]) -> Result<Needs<'a>, String> {
        let names: Vec<Arc<str>> = trace.metrics.list.iter().map(|metric| metric.name.clone()).collect();
        let (mut used, mut formulas) = (Vec::new(), Vec::<(Derived, Formula)>::new());
        for column in columns {
            match &column.measure {
                Measure::Metric(name) if !names.contains(name) => {
                    return Err(format!("this trace has no metric `{name}`"));
                }
                Measure::Metric(name) => used.push(Variable::Metric(name.clone())),
                Measure::Derived(derived) if formulas.iter().all(|(known, _)| known != derived) => {
                    let formula = Formula::parse(&derived.formula, &names)
                        .map_err(|fault| format!("{}: {fault}", derived.name))?;
                    used.extend(formula.variables.iter().cloned());
                    formulas.push((derived.clone(), formula));
                }
                _ => {}
            }
        }
        let is_used = |metric: &&Metric| used.contains(&Variable::Metric(metric.name.clone()));
        Ok(Needs { metrics: trace.metrics.list.iter().filter(is_used).collect(), formulas })
    }
}

impl Sheet {
    /// `totals` are those of `scope`, and the needs those of `columns`.
    pub fn new(
        trace: &Trace,
        scope: Scope,
        totals: &Totals,
        measured: &Measured,
        columns: &[Column],
        Needs { metrics, formulas }: Needs,
        progress: &Progress,
    ) -> Result<Sheet, Cancelled> {
        let contexts = &trace.contexts;
        let tables =
            metrics.iter().map(|metric| measured.totals(metric, progress)).collect::<Result<Vec<_>, Cancelled>>()?;
        let uses_time = tables.is_empty()
            || columns.iter().any(|column| column.measure == Measure::Time)
            || formulas
                .iter()
                .flat_map(|(_, formula)| &formula.variables)
                .any(|variable| !matches!(variable, Variable::Metric(_)));
        let mut is_busy = totals.map(|total| uses_time && *total != Total::default());
        tables.iter().flat_map(|table| table.iter()).for_each(|(id, value)| *is_busy.get_mut(id) |= *value != 0.0);
        progress.check()?;
        let walk = Walk::new(contexts, &is_busy);
        progress.check()?;

        let has_calls = trace.recording == Recording::Calls;
        let has_samples = !has_calls || contexts.top_down().any(|(_, context)| context.kind == ContextKind::Sampled);
        let calls = || walk.costs(contexts, totals, |total, context| total.count * u64::from(context.is_frame()));
        let samples = || {
            walk.costs(contexts, totals, |total, context| {
                total.count * u64::from(!has_calls || context.kind == ContextKind::Sampled)
            })
        };
        let functions = || walk.frames().map(|frame| walk.node(frame).context.function);
        let mut spreads: Vec<(Measure, _)> = Vec::new();
        for Column { measure, .. } in columns.iter().filter(|column| Aspect::SPREAD.contains(&column.aspect)) {
            let metric =
                metrics.iter().zip(&tables).find(|(metric, _)| *measure == Measure::Metric(metric.name.clone()));
            let spread = match metric {
                _ if spreads.iter().any(|(known, _)| known == measure) => continue,
                Some((metric, totals)) => measured.spread(metric, totals, trace, functions(), progress)?,
                None if *measure == Measure::Time => spread_over_lanes(trace, scope, functions(), progress)?,
                None => continue,
            };
            spreads.push((measure.clone(), spread));
        }
        let of_metric = |(metric, table): (&&Metric, _)| {
            (metric.name.clone(), walk.costs(contexts, table, |value: &f64, _| *value))
        };
        progress.check()?;
        let (time, (calls, samples)) = rayon::join(
            || walk.costs(contexts, totals, |total, _| total.time),
            || (has_calls.then(|| calls().exclusive), has_samples.then(samples)),
        );
        Ok(Sheet {
            quantity: trace.lanes.quantity_of(scope.lanes),
            area: trace.whole(scope, totals),
            time: Some(time),
            nanos_per_unit: 1.0,
            is_flat: false,
            calls,
            samples,
            metrics: metrics.iter().zip(&tables).map(of_metric).collect(),
            metric_scope: (!metrics.is_empty()).then_some(measured.scope),
            formulas,
            spreads,
            walk,
        })
    }

    /// `trace` may have hidden frames.
    pub fn of_profile(
        (trace, profile): (&Trace, &Profile),
        view: TreeView,
        measured: &Measured,
        columns: &[Column],
        Needs { metrics, formulas }: Needs,
        progress: &Progress,
    ) -> Result<Sheet, Cancelled> {
        let (contexts, statement) = (&trace.contexts, Statement::new(measured, profile, view, progress)?);
        let clock = trace.metrics.list.iter().find(|metric| Some(&metric.name) == profile.time.as_ref());
        let keys = metrics.iter().copied().chain(clock).filter_map(|metric| metric.site_key);
        let stated: Vec<_> = keys.map(|key| statement.of(key)).collect::<Result<_, _>>()?;
        let mut is_busy = statement.calls.map(|&calls| calls > 0.0);
        stated.iter().flat_map(|own| own.busy()).for_each(|id| *is_busy.get_mut(id) = true);
        let walk = Walk::new(contexts, &is_busy);
        let mut costs = stated.iter().map(|own| statement.costs(own, &walk, contexts));
        let of_metrics = metrics.iter().map(|metric| metric.name.clone()).zip(costs.by_ref()).collect();
        let nanos = |all: Vec<f64>| all.iter().map(|own| LaneTime::rounded(own * Profile::NANOS_PER_UNIT)).collect();
        let time = costs.next().map(|own| Costs { inclusive: nanos(own.inclusive), exclusive: nanos(own.exclusive) });
        let calls = walk
            .costs(contexts, &statement.calls, |calls, context| calls.round() as u64 * u64::from(context.is_frame()));
        let mut spreads: Vec<(Measure, _)> = Vec::new();
        for Column { measure, .. } in columns.iter().filter(|column| Aspect::SPREAD.contains(&column.aspect)) {
            let named = metrics.iter().copied().find(|metric| *measure == Measure::Metric(metric.name.clone()));
            let metric = if *measure == Measure::Time { clock } else { named };
            if let Some(metric) = metric.filter(|_| spreads.iter().all(|(known, _)| known != measure)) {
                let functions = walk.frames().map(|frame| walk.node(frame).context.function);
                let totals = measured.totals(metric, progress)?;
                spreads.push((measure.clone(), measured.spread(metric, &totals, trace, functions, progress)?));
            }
        }
        Ok(Sheet {
            quantity: Quantity::Time,
            area: LaneTime(u128::from(trace.span.duration().0) * measured.threads() as u128),
            time,
            nanos_per_unit: Profile::NANOS_PER_UNIT,
            is_flat: view == TreeView::Flat,
            calls: profile.has_calls.then_some(calls.exclusive),
            samples: None,
            metrics: of_metrics,
            metric_scope: Some(measured.scope),
            formulas,
            spreads,
            walk,
        })
    }

    /// A member that lies inside another, as in recursion, is already in that one's inclusive cost.
    fn sum<T: Copy + Default + AddAssign>(&self, costs: &Costs<T>, part: Part, is_inclusive: bool) -> T {
        let (mut sum, mut covered) = (T::default(), 0);
        for member in part.members {
            if !is_inclusive || part.is_alone {
                sum += costs.exclusive[member.node as usize];
            } else if member.node >= covered {
                sum += costs.inclusive[member.node as usize];
                covered = self.walk.node(member.node).end;
            }
        }
        sum
    }

    fn calls(&self, part: Part) -> Option<u64> {
        let calls = self.calls.as_ref()?;
        Some(match part.members {
            [Member { node: Walk::ROOT, .. }] => calls.iter().sum(),
            members => members.iter().map(|member| calls[member.node as usize]).sum(),
        })
    }

    fn metric(&self, name: &str, part: Part, is_inclusive: bool) -> Option<f64> {
        self.metrics.iter().find(|(own, _)| **own == *name).map(|(_, costs)| self.sum(costs, part, is_inclusive))
    }

    fn amount(&self, measure: &Measure, part: Part, is_inclusive: bool) -> Value {
        if is_inclusive
            && self.is_flat
            && part.function.is_none()
            && !matches!(part.members, [Member { node: Walk::ROOT, .. }])
        {
            return Value::Missing;
        }
        let time = || self.time.as_ref().map(|time| self.sum(time, part, is_inclusive));
        let variable = |variable: &Variable| match variable {
            Variable::Seconds if self.quantity.is_weight() => None,
            Variable::Seconds => time().map(|time| time.0 as f64 / 1e9),
            Variable::Calls => self.calls(part).map(|calls| calls as f64),
            Variable::Samples => self.samples.as_ref().map(|samples| self.sum(samples, part, is_inclusive) as f64),
            Variable::Metric(name) => self.metric(name, part, is_inclusive),
        };
        let number = match measure {
            Measure::Time => return time().map_or(Value::Missing, |time| Value::of(self.quantity, time)),
            Measure::Metric(name) => self.metric(name, part, is_inclusive),
            Measure::Derived(derived) => {
                self.formulas.iter().find(|(own, _)| own == derived).and_then(|(_, formula)| {
                    formula.evaluate(&formula.variables.iter().map(variable).collect::<Option<Vec<f64>>>()?)
                })
            }
        };
        number.map_or(Value::Missing, Value::Number)
    }

    /// What a measure's shares are shares of.
    pub(super) fn whole(&self, measure: &Measure) -> f64 {
        match measure {
            Measure::Time => self.area.0 as f64,
            _ => self.amount(measure, Part { members: &[Member::ROOT], function: None, is_alone: false }, true).size(),
        }
    }

    pub(super) fn value(&self, measure: &Measure, aspect: Aspect, whole: f64, part: Part) -> Value {
        let share = |is_inclusive| match self.amount(measure, part, is_inclusive).size() {
            amount if amount.is_finite() && whole.is_finite() => {
                Value::Share(if whole == 0.0 || amount == 0.0 { 0.0 } else { amount / whole })
            }
            _ => Value::Missing,
        };
        let spread = |pick: fn(&Moments) -> f64| {
            let spread = self.spreads.iter().find(|(own, spread)| own == measure && spread.population > 0);
            match spread.zip(part.function).map(|((_, spread), function)| pick(&spread.of(function))) {
                Some(amount) if *measure == Measure::Time && self.quantity != Quantity::Events => {
                    Value::of(self.quantity, LaneTime::rounded(amount * self.nanos_per_unit))
                }
                number => number.map_or(Value::Missing, Value::Number),
            }
        };
        let is_frame = || part.members.iter().all(|member| self.walk.node(member.node).context.is_frame());
        match aspect {
            Aspect::Inclusive | Aspect::Exclusive => self.amount(measure, part, aspect == Aspect::Inclusive),
            Aspect::InclusiveShare | Aspect::ExclusiveShare => share(aspect == Aspect::InclusiveShare),
            Aspect::Calls => self.calls(part).filter(|_| is_frame()).map_or(Value::Missing, Value::Count),
            Aspect::Samples => {
                self.samples.as_ref().map_or(Value::Missing, |samples| Value::Count(self.sum(samples, part, false)))
            }
            Aspect::Min => spread(|moments| moments.min),
            Aspect::Mean => spread(Moments::mean),
            Aspect::Max => spread(|moments| moments.max),
            Aspect::Deviation => spread(Moments::deviation),
        }
    }
}

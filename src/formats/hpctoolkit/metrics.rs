//! The metrics that `meta.db` names, with their inclusive values where they lie in `profile.db`.

use super::db::{Array, Db, Fields};
use crate::trace::{Accounting, ContextId, Metric, MetricKey, MetricValues, SiteId, TraceBuilder};

const METRICS_SECTION: u64 = 2;
const EXECUTION_SCOPE: u8 = 2;
const COMBINED_BY_SUM: u8 = 0;

/// `site_of` goes by the index of a profile. The first has the sums over all others.
pub fn read(meta: &Db, profile: &Db, profiles: Array, site_of: impl Fn(u32) -> Option<SiteId>, builder: &TraceBuilder) {
    let Some(section) = meta.section(METRICS_SECTION) else { return };
    let Some(mut metrics) = definitions(section) else {
        return builder.warn(&meta.file.name, "the list of metrics is damaged; they were left out");
    };
    let (mut all, mut claimed, mut cut) = (Vec::new(), 0, 0);
    for (index, fields) in (0..).zip(profiles.iter()).filter(|(_, fields)| fields.u64(0).is_some_and(|count| count > 0))
    {
        let value_bytes = fields.u64(0).unwrap_or(0).saturating_mul(MetricValues::VALUE_BYTES);
        let run_bytes = u64::from(fields.u32(0x10).unwrap_or(0)) * MetricValues::RUN_BYTES;
        let (values, runs) =
            (profile.slice(fields.follow(8), value_bytes), profile.slice(fields.follow(0x18), run_bytes));
        claimed += values.len() + runs.len();
        // Profiles that share their values would make a small file cost any amount of time.
        if (values.len() as u64, runs.len() as u64) != (value_bytes, run_bytes) || claimed > profile.bytes.len() {
            cut += 1;
        } else if let Some(site) = if index == 0 { Some(None) } else { site_of(index).map(Some) } {
            all.push((site, MetricValues { runs, values }));
        }
    }
    builder.warn_counted(&profile.file.name, "profiles are incomplete; their metrics were left out", cut);
    let has_summary = all.first().is_some_and(|(site, _)| site.is_none());
    for (_, values) in if has_summary { &all[..1] } else { &all } {
        for (_, key, value) in values.iter().take_while(|(context, ..)| *context == ContextId::NOTHING) {
            let has_key =
                |metric: &&mut Metric| Some(key) == if has_summary { metric.summary_key } else { metric.site_key };
            metrics.iter_mut().filter(has_key).for_each(|metric| metric.total += value);
        }
    }
    builder.tables().adopt_metrics(metrics, Accounting::WithDescendants);
    builder.add_mapped_metric_values(all);
}

fn definitions(section: Fields) -> Option<Vec<Metric>> {
    let is_inclusive = |entry: &Fields| entry.follow(0).and_then(|scope| scope.u8(8)) == Some(EXECUTION_SCOPE);
    let is_sum = |entry: &Fields| entry.u8(0x10) == Some(COMBINED_BY_SUM) && entry.text(8).as_deref() == Some("$$");
    let definition = |metric: Fields| {
        let instances = metric.at(8).array(metric.u16(0x18)?.into(), section.u8(0xd)?.into(), 10)?;
        let summaries = metric.at(0x10).array(metric.u16(0x1a)?.into(), section.u8(0xe)?.into(), 0x14)?;
        Some(Metric {
            name: metric.text(0)?.into(),
            total: 0.0,
            site_key: instances.iter().find(is_inclusive).and_then(|entry| entry.u16(8)).map(MetricKey),
            summary_key: summaries
                .iter()
                .filter(is_sum)
                .find(is_inclusive)
                .and_then(|entry| entry.u16(0x12))
                .map(MetricKey),
        })
    };
    section.array(section.u32(8)?, section.u8(0xc)?.into(), 0x1c)?.iter().map(definition).collect()
}

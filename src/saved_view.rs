//! A view as users keep and share it: a small versioned JSON file, or a command line. Times count from the trace's
//! start, so that a view fits other runs too.

use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::engine::Region;
use crate::query::filter::{FilterMode, LaneFilter, LayerChoice, check_syntax};
use crate::query::tree::Measure;
use crate::query::{Glob, LaneOrder, Level, Search, Syntax};
use crate::render::{ColourRule, Highlight, Mode, Scheme, Style};
use crate::settings::Settings;
use crate::trace::{LaneId, Nanos, TimeRange, TimeUnit, TimeWindow};

/// Raise it with any change that an older release would misread or refuse, and keep reading every earlier one.
const VERSION: u64 = 2;
const LARGEST: u64 = 16 << 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SavedView {
    pub version: Version,
    /// The one that it was saved from.
    pub trace: Option<PathBuf>,
    pub time_unit: Option<TimeUnit>,
    pub time: Option<TimeWindow>,
    pub lanes: String,
    /// The lanes that do not match are shown.
    pub invert_lanes: bool,
    pub empty_lanes: bool,
    /// A name, or `all`.
    pub layer: Option<String>,
    pub order: Option<SavedOrder>,
    /// Among the lanes that are shown.
    pub rows: Option<Range<usize>>,
    pub fold: bool,
    pub level: Level,
    pub hide: Vec<String>,
    pub mode: Mode,
    /// `None` leaves it to the settings.
    pub scheme: Option<Scheme>,
    pub no_trace_colours: bool,
    /// These come before the rules in the settings.
    pub colours: Vec<ColourRule>,
    /// The label of a row in the legend. A search comes before it.
    pub highlight: Option<String>,
    pub search: Option<Search>,
    /// With instant events. `None` shows them in the window, and not in a figure.
    pub messages: Option<bool>,
    pub critical_path: bool,
    /// The rest is for the window alone.
    pub crosshair: Option<SavedCrosshair>,
    pub measured: Option<TimeWindow>,
    pub pinned: Vec<LaneId>,
    pub unfolded: Option<LaneId>,
    pub columns: Vec<Measure>,
}

/// That of this release, whatever was read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "u64", from = "u64")]
pub struct Version;

impl From<u64> for Version {
    fn from(_: u64) -> Version {
        Version
    }
}

impl From<Version> for u64 {
    fn from(_: Version) -> u64 {
        VERSION
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedOrder {
    pub function: String,
    /// `None` is the view's.
    pub time: Option<TimeWindow>,
    #[serde(default)]
    pub least_first: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedCrosshair {
    pub lane: LaneId,
    pub time_ns: Nanos,
}

impl SavedView {
    pub fn read(path: &Path) -> Result<SavedView, String> {
        let mut bytes = Vec::new();
        let view = match std::fs::File::open(path).and_then(|file| file.take(LARGEST + 1).read_to_end(&mut bytes)) {
            Ok(length) if length as u64 > LARGEST => Err("this is not a view: it is larger than 16 MB".to_owned()),
            Ok(_) => SavedView::parse(&encoding_rs::UTF_8.decode(&bytes).0),
            Err(error) => Err(error.to_string()),
        };
        view.map_err(|cause| format!("{}: {cause}", path.display()))
    }

    pub fn parse(text: &str) -> Result<SavedView, String> {
        let json: serde_json::Value = serde_json::from_str(text).map_err(|error| error.to_string())?;
        let view: SavedView = match json["version"].as_u64() {
            Some(1..=VERSION) => serde_json::from_str(text).map_err(|error| {
                let cause = error.to_string().replace("struct Range", r#"{"start": 0, "end": 16}"#);
                cause.replace("struct Search", r#"{"text": "MPI"}"#)
            })?,
            Some(version @ 1..) => {
                return Err(format!("version {version} is from a newer Traceloom, which this one cannot read"));
            }
            _ => return Err("this is not a view: it has no `version` that is a whole number, such as 1".to_owned()),
        };
        check_syntax(&view.lanes).map_err(|fault| format!("in `lanes`:\n{}", fault.pointing_into(&view.lanes)))?;
        if let Some(search) = &view.search {
            search.compile().map_err(|fault| format!("in `search`:\n{}", fault.pointing_into(&search.text)))?;
        }
        match &view.rows {
            Some(rows) if rows.is_empty() => Err("in `rows`: the end must come after the start".to_owned()),
            _ => Ok(view),
        }
    }

    /// Without what is as by default.
    pub fn to_json(&self) -> serde_json::Result<String> {
        // JSON has no way to write other paths.
        let trace = self.trace.clone().filter(|path| path.to_str().is_some());
        let (mut json, usual) =
            (serde_json::to_value(SavedView { trace, ..self.clone() })?, serde_json::to_value(SavedView::default())?);
        json.as_object_mut()
            .into_iter()
            .for_each(|fields| fields.retain(|key, value| key == "version" || usual[key] != *value));
        Ok(serde_json::to_string_pretty(&json)? + "\n")
    }

    /// Without its order, which depends on the trace.
    pub fn filter(&self) -> LaneFilter {
        LaneFilter {
            expression: self.lanes.clone(),
            mode: if self.invert_lanes { FilterMode::Hide } else { FilterMode::Show },
            include_empty: self.empty_lanes,
            layer: match self.layer.as_deref() {
                None => LayerChoice::Default,
                Some(name) if name.trim().eq_ignore_ascii_case("all") => LayerChoice::All,
                Some(name) => LayerChoice::Named(name.to_owned()),
            },
            order: None,
        }
    }

    pub fn region(&self, span: TimeRange) -> Result<Region, String> {
        let within = |window: Option<TimeWindow>| window.map_or(Ok(span), |window| window.within(span));
        let order = |order: &SavedOrder| {
            let SavedOrder { function, time, least_first } = order.clone();
            within(time.or(self.time)).map(|time| LaneOrder { function, time, least_first })
        };
        Ok(Region {
            time: within(self.time)?,
            filter: LaneFilter { order: self.order.as_ref().map(order).transpose()?, ..self.filter() },
            rows: self.rows.clone().unwrap_or(Region::ALL_ROWS),
            hidden: self.hide.clone(),
        })
    }

    pub fn style(&self, settings: &Settings) -> Style {
        Style {
            level: self.level,
            mode: self.mode,
            scheme: self.scheme.unwrap_or(settings.scheme),
            ignores_trace_colours: self.no_trace_colours,
            rules: self.colours.iter().chain(&settings.rules).cloned().collect(),
            highlight: self.search.clone().map(Highlight::Search).or(self.highlight.clone().map(Highlight::Item)),
            shared: None,
        }
    }

    /// For a POSIX shell. `words` come first, such as `traceloom render`. Marks are left out.
    pub fn to_command_line(&self, words: &[&str]) -> String {
        fn name(value: impl ValueEnum) -> Option<String> {
            value.to_possible_value().map(|value| value.get_name().to_owned())
        }
        let (order, search) = (self.order.as_ref(), self.search.as_ref());
        let level = if let Level::Depth(depth) = self.level { depth.to_string() } else { self.level.to_string() };
        let options = [
            ("--time-unit", self.time_unit.and_then(name)),
            ("--time", self.time.map(String::from)),
            ("--lanes", Some(self.lanes.clone()).filter(|lanes| !lanes.trim().is_empty())),
            ("--layer", self.layer.clone()),
            ("--order-by", order.map(|order| order.function.clone())),
            (
                "--order-time",
                order.and_then(|order| order.time).filter(|&time| Some(time) != self.time).map(String::from),
            ),
            ("--rows", self.rows.as_ref().map(|rows| format!("{}..{}", rows.start, rows.end))),
            ("--level", (self.level != Level::Auto).then_some(level)),
            ("--mode", name(self.mode).filter(|_| self.mode != Mode::Shares)),
            ("--scheme", self.scheme.filter(|&scheme| scheme != Scheme::Standard).and_then(name)),
            ("--highlight", self.highlight.as_deref().map(Glob::escape).filter(|_| search.is_none())),
            ("--search", search.map(|search| search.text.clone())),
            (
                "--search-as",
                search.map(|search| search.syntax).filter(|&syntax| syntax != Syntax::Substring).and_then(name),
            ),
        ];
        let hidden = self.hide.iter().map(|pattern| ("--hide", Some(pattern.clone())));
        let colours = self.colours.iter().map(|ColourRule { pattern, colour, exact }| {
            ("--colour", Some(format!("{}={colour}", if *exact { Glob::escape(pattern) } else { pattern.clone() })))
        });
        let flags = [
            ("--invert-lanes", self.invert_lanes),
            ("--empty-lanes", self.empty_lanes),
            ("--least-first", order.is_some_and(|order| order.least_first)),
            ("--fold", self.fold),
            ("--no-trace-colours", self.no_trace_colours),
            ("--messages", self.messages == Some(true)),
            ("--critical-path", self.critical_path),
        ];
        let mut line: Vec<String> = words.iter().map(|&word| word.to_owned()).collect();
        line.extend(self.trace.iter().map(|path| path.to_string_lossy().into_owned()));
        for (option, value) in options.into_iter().chain(hidden).chain(colours) {
            match value {
                Some(value) if value.starts_with('-') => line.push(format!("{option}={value}")),
                Some(value) => line.extend([option.to_owned(), value]),
                None => {}
            }
        }
        line.extend(flags.into_iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag.to_owned()));
        // A terminal obeys control characters even within quotes. In a glob, `?` matches them.
        let line: Vec<String> = line.iter().map(|word| word.replace(char::is_control, "?")).collect();
        shlex::try_join(line.iter().map(String::as_str)).unwrap_or_default()
    }
}

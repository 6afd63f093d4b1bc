//! Which panes there are, and which of them a trace has a use for.

use egui::Key;

use crate::app::document::Sight;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tab {
    Depth,
    Summary,
    Functions,
    CallTree,
    Messages,
    Counters,
    Source,
    Metadata,
    Findings,
    Differences,
}

impl Tab {
    pub const ALL: [Tab; 10] = [
        Tab::Differences,
        Tab::Findings,
        Tab::Depth,
        Tab::Summary,
        Tab::Functions,
        Tab::CallTree,
        Tab::Messages,
        Tab::Counters,
        Tab::Source,
        Tab::Metadata,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Tab::Differences => "Differences",
            Tab::Findings => "Findings",
            Tab::Depth => "Depth",
            Tab::Summary => "Summary",
            Tab::Functions => "Function table",
            Tab::CallTree => "Call tree",
            Tab::Messages => "Messages",
            Tab::Counters => "Counters",
            Tab::Source => "Source",
            Tab::Metadata => "Metadata",
        }
    }

    pub fn key(self) -> Key {
        match self {
            Tab::Depth => Key::Num1,
            Tab::Summary => Key::Num2,
            Tab::Functions => Key::Num3,
            Tab::CallTree => Key::Num4,
            Tab::Messages => Key::Num5,
            Tab::Counters => Key::Num6,
            Tab::Source => Key::Num7,
            Tab::Metadata => Key::Num8,
            Tab::Findings => Key::Num9,
            Tab::Differences => Key::X,
        }
    }

    pub fn about(self) -> &'static str {
        match self {
            Tab::Findings => "Which rank is slow, who waits for whom, and what it costs",
            Tab::Differences => "How run B differs from run A",
            Tab::Depth => "The whole call stack of the crosshair's lane over time",
            Tab::Summary => "Each function's share of all lanes in view, over time",
            Tab::Functions => "Each function's time and calls, and how they differ between ranks",
            Tab::CallTree => "Time by call path, by caller, or by module and file",
            Tab::Messages => "Who sends how much to whom",
            Tab::Counters => "Counters and user events",
            Tab::Source => "The source of the chosen frame or row",
            Tab::Metadata => "What the trace holds, and what it says about the run",
        }
    }

    /// Whether the trace has anything for it to show.
    pub fn suits(self, sight: &Sight) -> bool {
        let (overview, has_lanes) = (&sight.document.overview, sight.document.has_lanes());
        match self {
            Tab::Findings => has_lanes && overview.has_time,
            Tab::Depth | Tab::Summary => has_lanes && overview.profile.is_none(),
            Tab::Functions | Tab::CallTree => has_lanes || !overview.metrics.is_empty(),
            Tab::Messages => overview.events.is_some_and(|events| events.messages > 0 && !events.are_flows),
            Tab::Counters => overview.has_counters(),
            Tab::Source => overview.has_sources || overview.has_lines,
            Tab::Metadata => true,
            Tab::Differences => sight.document.berth.is_some(),
        }
    }

    pub fn first_without_lanes(sight: &Sight) -> Option<Tab> {
        [Tab::CallTree, Tab::Counters, Tab::Messages].into_iter().find(|tab| tab.suits(sight))
    }
}

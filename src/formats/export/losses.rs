//! What an export leaves out or changes, counted by cause.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loss {
    CallsUnderWay,
    MessagesLeaving,
    MessagesArriving,
    Samples,
    Weights,
    Metrics,
    Arguments,
    Cuts,
    Names,
    Layers,
    Renumbered,
    IdleFrames,
    RoundedTimes,
    Collectives,
    CollectiveDetails,
    FlowEnvelopes,
    UnknownSizes,
    LargeEnvelopes,
    Overtaking,
    NotFinite,
    RoundedValues,
    CountersAsEvents,
    CountersAsLevels,
    InstantsAsCounters,
}

/// In the order of [`Loss`].
const CAUSES: [&str; Loss::InstantsAsCounters as usize + 1] = [
    "frames are open at the start or resume without a call; each became a call",
    "messages are sent in the scope but received outside it; they were left out",
    "messages are received in the scope but sent outside it; they were left out",
    "samples became calls that last as long as their frames stay on the stack; loops and lines were left out",
    "samples lost their weight in bytes or events, and are calls of no length",
    "measured metrics have no place in a trace and were left out",
    "slices lost their arguments",
    "lanes whose data is cut off or missing are not marked as such",
    "names have characters that the format cannot hold; they were changed, and kept distinct",
    "lanes of further layers became threads of their own, since the format has one stack for each",
    "lanes do not fit TAU's nodes and threads; other tools than Traceloom show them under other numbers",
    "functions in which threads idle or sleep are drawn as work, since the format cannot mark that",
    "times were rounded down to TAU's whole microseconds, so totals may differ",
    "records of collectives were left out; their calls are kept",
    "collectives lost their communicator, root and sizes; TAU knows them only by the names of their calls",
    "messages became flows, which have no size or tag; these are in `args`, for scripts only",
    "messages have no recorded size; it was written as 0",
    "messages have a size of 64 MiB or more, or a tag above 65,535, which wrap around in TAU",
    "messages overtake others with the same tag; the format pairs sends and receives in order",
    "counter values are infinite or not a number; they were left out",
    "counter values were rounded to TAU's whole numbers",
    "counters lost their unit, or that a value holds until the next",
    "counters became levels of their process, without a unit and with a key after their name",
    "instant events became user events with the value 1",
];

#[derive(Default)]
pub struct Losses {
    counts: [u64; CAUSES.len()],
    /// The first name that was changed, before and after.
    renaming: Option<[String; 2]>,
}

impl Losses {
    #[inline(always)]
    pub fn add(&mut self, loss: Loss, count: usize) {
        self.counts[loss as usize] += count as u64;
    }

    #[inline(always)]
    pub fn add_if(&mut self, loss: Loss, is_lost: bool) {
        self.add(loss, is_lost.into());
    }

    pub fn rename(&mut self, before: &str, after: &str) {
        self.add(Loss::Names, 1);
        let short = |name: &str| name.chars().take(60).map(|c| if c.is_control() { '?' } else { c }).collect();
        self.renaming.get_or_insert_with(|| [before, after].map(short));
    }

    pub fn merge(&mut self, other: Losses) {
        self.counts.iter_mut().zip(other.counts).for_each(|(own, other)| *own += other);
        self.renaming = self.renaming.take().or(other.renaming);
    }

    /// What cutting does in any format, and what the format cannot hold.
    pub fn in_words(&self) -> (Vec<String>, Vec<String>) {
        let line = |index: usize| {
            let (cause, count) = (CAUSES[index], indicatif::HumanCount(self.counts[index]));
            match self.renaming.as_ref().filter(|_| index == Loss::Names as usize) {
                Some([before, after]) => format!("{cause} ({count} in all, the first `{before}` to `{after}`)"),
                None => format!("{cause} ({count} in all)"),
            }
        };
        let lines = |causes: std::ops::Range<usize>| causes.filter(|&index| self.counts[index] > 0).map(line).collect();
        (lines(0..Loss::Samples as usize), lines(Loss::Samples as usize..CAUSES.len()))
    }
}

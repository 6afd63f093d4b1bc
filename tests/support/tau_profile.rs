//! TAU profiles in all their forms, from plain loops over a run's events.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::fs;
use std::io::Write as _;
use std::path::Path;

use bytes::BufMut;
use quick_xml::escape::escape;

use super::run::{COUNTER, FUNCTIONS, Run, Step};

pub const METRICS: [&str; 2] = ["TIME", "PAPI_FP_INS"];
/// Of the second metric in a microsecond.
pub const RATE: f64 = 2500.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// With the first metric alone.
    Text,
    MetricFolders,
    Merged,
    Snapshots,
    Packed,
}

pub const FORMS: [Form; 5] = [Form::Text, Form::MetricFolders, Form::Merged, Form::Snapshots, Form::Packed];

#[derive(Clone, Default)]
pub struct Thread {
    pub rank: u32,
    pub thread: u32,
    /// Calls, and exclusive and inclusive microseconds.
    pub rows: BTreeMap<String, [f64; 3]>,
    /// The values of each.
    pub events: BTreeMap<String, Vec<f64>>,
    pub metadata: Vec<(String, String)>,
}

/// With call paths of at most `depth` frames. Its nanoseconds count as microseconds, so that all times are whole.
pub fn threads_of(run: Run, depth: usize) -> Vec<Thread> {
    let metadata = |rank: u32| {
        let entries = [("Hostname", format!("node{}", rank / 2)), ("Command Line", "./a.out <in &".to_owned())];
        entries.map(|(key, value)| (key.to_owned(), value)).to_vec()
    };
    let thread = |(rank, thread)| Thread { rank, thread, metadata: metadata(rank), ..Thread::default() };
    let mut threads = Vec::from_iter(run.lanes().map(thread));
    let mut stacks = vec![(Vec::<&str>::new(), 0); threads.len()];
    let rows_of = |stack: &[&str]| {
        let path = &stack[stack.len().saturating_sub(depth)..];
        Vec::from_iter(
            stack.last().map(|own| own.to_string()).into_iter().chain((path.len() > 1).then(|| path.join(" => "))),
        )
    };
    for event in run.events() {
        let (thread, (stack, since)) = (&mut threads[run.lane_of(&event)], &mut stacks[run.lane_of(&event)]);
        let spent = (event.nanos - std::mem::replace(since, event.nanos)) as f64;
        let open =
            std::collections::BTreeSet::from_iter((1..=stack.len()).flat_map(|length| rows_of(&stack[..length])));
        open.into_iter().for_each(|row| thread.rows.entry(row).or_default()[2] += spent);
        rows_of(stack).into_iter().for_each(|row| thread.rows.entry(row).or_default()[1] += spent);
        match event.step {
            Step::Enter(function) => {
                stack.push(FUNCTIONS[function]);
                rows_of(stack).into_iter().for_each(|row| thread.rows.entry(row).or_default()[0] += 1.0);
            }
            Step::Leave(_) => drop(stack.pop()),
            Step::Count(value) => thread.events.entry(COUNTER.to_owned()).or_default().push((value % 1000) as f64),
            _ => {}
        }
    }
    threads
}

fn groups_of(row: &str) -> &'static str {
    match row {
        _ if row.contains(" => ") => "TAU_CALLPATH",
        _ if row.starts_with("MPI_") => "MPI",
        "daxpy" | "ddot" => "TAU_USER | BLAS | LEVEL1",
        _ => "TAU_DEFAULT",
    }
}

/// Count, maximum, minimum, mean and sum of squares.
fn statistics(values: &[f64]) -> [f64; 5] {
    let (count, all) = (values.len() as f64, || values.iter().copied());
    [
        count,
        all().fold(f64::MIN, f64::max),
        all().fold(f64::MAX, f64::min),
        all().sum::<f64>() / count,
        all().map(|own| own * own).sum(),
    ]
}

fn words(numbers: &[f64]) -> String {
    Vec::from_iter(numbers.iter().map(f64::to_string)).join(" ")
}

impl Thread {
    fn name(&self) -> String {
        format!("{}.0.{}", self.rank, self.thread)
    }

    fn attributes(&self) -> String {
        let attribute = |(key, value): &(String, String)| {
            format!("<attribute><name>{key}</name><value>{}</value></attribute>", escape(value))
        };
        format!("<metadata>{}</metadata>", String::from_iter(self.metadata.iter().map(attribute)))
    }

    fn text(&self, metric: usize) -> String {
        let (count, rate) = (self.rows.len(), [1.0, RATE][metric]);
        let mut text = format!(
            "{count} templated_functions_MULTI_{}\n# Name Calls Subrs Excl Incl ProfileCalls # {}\n",
            METRICS[metric],
            self.attributes()
        );
        for (name, &[calls, own, all]) in &self.rows {
            writeln!(
                text,
                "\"{name}  \" {} 0 GROUP=\"{}\" ",
                words(&[calls, 0.0, own * rate, all * rate]),
                groups_of(name)
            )
            .unwrap();
        }
        write!(text, "0 aggregates\n{} userevents\n# eventname numevents max min mean sumsqr\n", self.events.len())
            .unwrap();
        self.events
            .iter()
            .for_each(|(name, values)| writeln!(text, "\"{name}\" {}", words(&statistics(values))).unwrap());
        text
    }

    fn xml(&self, definitions: &str, [rows, events]: &[Vec<&String>; 2]) -> String {
        let (id, Thread { rank, thread, .. }) = (self.name(), self);
        let mut xml = format!(
            "<profile_xml>\n<thread id=\"{id}\" node=\"{rank}\" context=\"0\" thread=\"{thread}\">{}</thread>\n{definitions}",
            self.attributes()
        );
        // An earlier snapshot, which does not count.
        write!(xml, "<profile thread=\"{id}\"><interval_data metrics=\"0 \">\n0 1 0 7 7\n</interval_data></profile>\n")
            .unwrap();
        write!(xml, "<profile thread=\"{id}\"><name>final</name>\n<interval_data metrics=\"0 1 \">\n").unwrap();
        for (name, &[calls, own, all]) in &self.rows {
            writeln!(
                xml,
                "{} {} ",
                rows.binary_search(&name).unwrap(),
                words(&[calls, 0.0, own, all, own * RATE, all * RATE])
            )
            .unwrap();
        }
        xml += "</interval_data>\n<atomic_data>\n";
        for (name, values) in &self.events {
            writeln!(xml, "{} {}", events.binary_search(&name).unwrap(), words(&statistics(values))).unwrap();
        }
        xml + "</atomic_data>\n</profile>\n</profile_xml>\n"
    }
}

/// Of rows and of events, sorted.
fn names(threads: &[Thread]) -> [Vec<&String>; 2] {
    let rows = std::collections::BTreeSet::from_iter(threads.iter().flat_map(|own| own.rows.keys()));
    [rows, threads.iter().flat_map(|own| own.events.keys()).collect()].map(Vec::from_iter)
}

fn definitions(thread: &str, [rows, events]: &[Vec<&String>; 2]) -> String {
    let metrics =
        METRICS.iter().enumerate().map(|(id, name)| format!("<metric id=\"{id}\"><name>{name}</name></metric>\n"));
    let row = |(id, name): (usize, &&String)| {
        let text = if id % 2 == 0 { escape(*name).into_owned() } else { format!("<![CDATA[{name} ]]>") };
        format!("<event id=\"{id}\"><name>{text}</name><group>{}</group></event>\n", groups_of(name))
    };
    let events =
        events.iter().enumerate().map(|(id, name)| format!("<userevent id=\"{id}\"><name>{name}</name></userevent>\n"));
    let all = String::from_iter(metrics.chain(rows.iter().enumerate().map(row)).chain(events));
    format!("<definitions thread=\"{thread}\">\n{all}</definitions>\n")
}

fn packed(threads: &[Thread]) -> Vec<u8> {
    fn text(out: &mut Vec<u8>, text: &str) {
        out.put_u16(text.len() as u16);
        out.put_slice(text.as_bytes());
    }
    let counts = |out: &mut Vec<u8>, counts: &[usize]| counts.iter().for_each(|&count| out.put_u32(count as u32));
    let (mut out, mut header, [rows, events]) = (b"\0P\0P\0K".to_vec(), Vec::new(), names(threads));
    counts(&mut header, &[0, 0, threads.len()]);
    for own in threads {
        counts(&mut header, &[own.rank as usize, 0, own.thread as usize, own.metadata.len()]);
        own.metadata.iter().flat_map(|(key, value)| [key, value]).for_each(|word| text(&mut header, word));
    }
    counts(&mut out, &[2, 1, header.len()]);
    out.extend(header);
    let groups = ["TAU_CALLPATH", "MPI", "TAU_USER", "BLAS", "LEVEL1", "TAU_DEFAULT"];
    for list in [&METRICS[..], &groups] {
        counts(&mut out, &[list.len()]);
        list.iter().for_each(|name| text(&mut out, name));
    }
    counts(&mut out, &[rows.len()]);
    for name in &rows {
        text(&mut out, name);
        let own = Vec::from_iter(
            groups_of(name).split(" | ").map(|own| groups.iter().position(|group| *group == own).unwrap()),
        );
        counts(&mut out, &[&[own.len()], &own[..]].concat());
    }
    counts(&mut out, &[events.len()]);
    events.iter().for_each(|name| text(&mut out, name));
    counts(&mut out, &[threads.len()]);
    for own in threads {
        counts(&mut out, &[own.rank as usize, 0, own.thread as usize, own.rows.len()]);
        for (name, &[calls, own, all]) in &own.rows {
            counts(&mut out, &[rows.binary_search(&name).unwrap()]);
            [calls, 0.0, own, all, own * RATE, all * RATE].into_iter().for_each(|value| out.put_f64(value));
        }
        counts(&mut out, &[own.events.len()]);
        for (name, values) in &own.events {
            let [count, max, min, mean, squares] = statistics(values);
            counts(&mut out, &[events.binary_search(&name).unwrap(), count as usize]);
            [min, max, mean, squares].into_iter().for_each(|value| out.put_f64(value));
        }
    }
    out
}

pub fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn write(folder: &Path, threads: &[Thread], form: Form) {
    fs::create_dir_all(folder).unwrap();
    let write_metric = |folder: &Path, metric| {
        fs::create_dir_all(folder).unwrap();
        threads
            .iter()
            .for_each(|own| fs::write(folder.join(format!("profile.{}", own.name())), own.text(metric)).unwrap());
    };
    match form {
        Form::Text => write_metric(folder, 0),
        Form::MetricFolders => {
            (0..2).for_each(|metric| write_metric(&folder.join(format!("MULTI__{}", METRICS[metric])), metric))
        }
        Form::Merged => {
            let names = names(threads);
            // As TAU has it: rank 0 comes last, and a zero byte follows each part.
            let parts = threads[1..].iter().chain(&threads[..1]).map(|own| own.xml("", &names) + "\0");
            let xml =
                format!("<profile_xml>\n{}</profile_xml>\n{}", definitions("*", &names), String::from_iter(parts));
            fs::write(folder.join("tauprofile.xml"), xml).unwrap();
        }
        Form::Snapshots => threads.iter().for_each(|own| {
            let names = names(std::slice::from_ref(own));
            fs::write(
                folder.join(format!("snapshot.{}", own.name())),
                own.xml(&definitions(&own.name(), &names), &names),
            )
            .unwrap();
        }),
        Form::Packed => fs::write(folder.join("run.ppk"), gzipped(&packed(threads))).unwrap(),
    }
}

//! Writes a [`Run`] as Extrae would.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use super::run::{COUNTER, Event, FUNCTIONS, Run, Step};

/// A message takes this long.
pub const FLIGHT_NANOS: u64 = 500;

fn event_type(function: usize) -> u32 {
    if FUNCTIONS[function].starts_with("MPI_") { 50_000_001 } else { 60_000_019 }
}

/// As `run.prv`, `run.pcf` and `run.row`. Each thread is running throughout.
pub fn write(folder: &Path, run: Run) {
    fs::create_dir_all(folder).unwrap();
    let values: String = (1..).zip(FUNCTIONS).map(|(value, name)| format!("{value}   {name}\n")).collect();
    let types = "EVENT_TYPE\n9   50000001    MPI Point-to-point\n0    60000019    User function\nVALUES\n0   End\n";
    let names = format!("STATES\n0    Idle\n1    Running\n\n{types}{values}\nEVENT_TYPE\n0    1000    {COUNTER}\n");
    fs::write(folder.join("run.pcf"), names).unwrap();
    let rows: String = run.lanes().map(|(rank, thread)| format!("THREAD 1.{}.{}\n", rank + 1, thread + 1)).collect();
    fs::write(folder.join("run.row"), format!("LEVEL THREAD SIZE {}\n{rows}", run.lanes().count())).unwrap();

    let mut out = BufWriter::new(File::create(folder.join("run.prv")).unwrap());
    let (tasks, end) = (vec![format!("{}:1", run.threads); run.ranks as usize].join(","), run.end());
    writeln!(out, "#Paraver (02/01/2027 at 06:47):{end}_ns:1(8):1:{}({tasks}),0", run.ranks).unwrap();
    let object = |rank: u32, thread: u32| format!("0:1:{}:{}", rank + 1, thread + 1);
    run.lanes().for_each(|(rank, thread)| writeln!(out, "1:{}:0:{end}:1", object(rank, thread)).unwrap());
    for Event { nanos, rank, thread, step } in run.events() {
        let (who, arrival) = (object(rank, thread), nanos + FLIGHT_NANOS);
        match step {
            Step::Enter(function) => {
                writeln!(
                    out,
                    "2:{who}:{nanos}:{}:{}:60000119:{}:70000001:4",
                    event_type(function),
                    function + 1,
                    100 + function
                )
            }
            Step::Leave(function) => writeln!(out, "2:{who}:{nanos}:{}:0:60000119:0", event_type(function)),
            Step::Send { to, tag, bytes, .. } => {
                writeln!(out, "3:{who}:{nanos}:{nanos}:{}:0:{arrival}:{bytes}:{tag}", object(to, 0))
            }
            Step::Receive { .. } => Ok(()),
            Step::Count(value) => writeln!(out, "2:{who}:{nanos}:1000:{value}"),
        }
        .unwrap();
    }
}

//! Writes a [`Run`] as GTG would, in one Paje file or in ViTE's several.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use super::run::{COUNTER, Event, FUNCTIONS, Run, Step};

/// Each layout is a kind, an id and the names of its fields.
pub fn header(layouts: &[&str]) -> String {
    let block = |layout: &&str| {
        let words: Vec<&str> = layout.split(' ').collect();
        let kind_of = |field| match field {
            "Time" => "date",
            "Color" => "color",
            _ => "string",
        };
        let fields: String = words[2..].iter().map(|&field| format!("% {field} {}\n", kind_of(field))).collect();
        format!("%EventDef Paje{} {}\n{fields}%EndEventDef\n", words[0], words[1])
    };
    layouts.iter().map(block).collect()
}

pub const LAYOUTS: [&str; 18] = [
    "DefineContainerType 0 Name Type Alias",
    "DefineStateType 1 Name Type Alias",
    "DefineEventType 2 Name Type Alias",
    "DefineVariableType 3 Name Type Color Alias",
    "DefineLinkType 4 Name Type StartContainerType EndContainerType Alias",
    "DefineEntityValue 5 Type Name Color Alias",
    "CreateContainer 7 Time Name Type Container Alias",
    "DestroyContainer 8 Time Name Type",
    "SetState 10 Time Type Container Value",
    "PushState 11 Time Type Container Value",
    "PopState 12 Time Type Container",
    "ResetState 13 Time Type Container",
    "NewEvent 20 Time Type Container Value",
    "SetVariable 30 Time Type Container Value",
    "AddVariable 31 Time Type Container Value",
    "SubVariable 32 Time Type Container Value",
    "StartLink 40 Time Type Container StartContainer Value Key Size",
    "EndLink 41 Time Type Container EndContainer Value Key",
];

fn prologue(run: Run, names_files: bool) -> String {
    let with_file = |layout: &&'static str| match layout.starts_with("Create") && names_files {
        true => "CreateContainer 7 Time Name Type Container Alias FileName",
        false => layout,
    };
    let mut text = header(&LAYOUTS.iter().map(with_file).collect::<Vec<_>>());
    text += "0 Program 0 CT_Prog\n0 Process CT_Prog CT_Proc\n0 Thread CT_Proc CT_Thr\n1 Function CT_Thr ST_Func\n";
    text += &format!("3 \"{COUNTER}\" CT_Proc \"0 0 0\" V_Heap\n4 Message CT_Prog CT_Thr CT_Thr L_P2P\n");
    for (index, name) in FUNCTIONS.iter().enumerate() {
        text += &format!("5 ST_Func \"{name}\" \"0.{index} 0.5 0.8\" f{index}\n");
    }
    let file = |name: &str| if names_files { format!(" \"{name}\"\n") } else { "\n".to_owned() };
    text += &format!("7 0 solver CT_Prog 0 C_Prog{}", file("0"));
    for (rank, thread) in run.lanes() {
        if thread == 0 {
            text += &format!("7 0 \"Rank {rank}\" CT_Proc C_Prog P{rank}{}", file(&format!("out/run_proc{rank}.ept")));
        }
        text += &format!("7 0 \"Rank {rank} thread {thread}\" CT_Thr P{rank} P{rank}T{thread}{}", file("0"));
    }
    text
}

fn write_event(out: &mut impl Write, Event { nanos, rank, thread, step }: Event) {
    let (time, lane) = (format_args!("{:.13e}", nanos as f64 / 1e9), format_args!("\"P{rank}T{thread}\""));
    match step {
        Step::Enter(function) => writeln!(out, "11 {time} \"ST_Func\" {lane} \"f{function}\""),
        Step::Leave(_) => writeln!(out, "12 {time} \"ST_Func\" {lane}"),
        Step::Send { bytes, serial, .. } => writeln!(out, "40 {time} L_P2P C_Prog {lane} halo k{serial} {bytes}"),
        Step::Receive { serial, .. } => writeln!(out, "41 {time} L_P2P C_Prog {lane} halo k{serial}"),
        Step::Count(value) => writeln!(out, "30 {time} V_Heap P{rank} {value}"),
    }
    .unwrap();
}

/// As `run.trace`, with these of the run's events.
pub fn write_events(folder: &Path, run: Run, events: impl Iterator<Item = Event>) {
    fs::create_dir_all(folder).unwrap();
    let mut out = BufWriter::new(File::create(folder.join("run.trace")).unwrap());
    out.write_all(prologue(run, false).as_bytes()).unwrap();
    events.for_each(|event| write_event(&mut out, event));
}

pub fn write(folder: &Path, run: Run) {
    write_events(folder, run, run.events());
}

pub fn write_vite(folder: &Path, run: Run) {
    fs::create_dir_all(folder).unwrap();
    fs::write(folder.join("run_root.ept"), prologue(run, true)).unwrap();
    let mut files = vec![Vec::new(); run.ranks as usize];
    run.events().for_each(|event| write_event(&mut files[event.rank as usize], event));
    for (rank, text) in files.iter().enumerate() {
        fs::write(folder.join(format!("run_proc{rank}.ept")), text).unwrap();
    }
}

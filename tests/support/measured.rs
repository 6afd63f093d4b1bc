//! One profile without a trace, in each of HPCToolkit's three forms.
//!
//! In `src/a.c`, `main` works on line 3, and in its loop at line 4 it works on line 5 and calls `solve` on line 6,
//! which works on line 11.

use std::fmt::Write as _;
use std::fs;
use std::path::Path;

use bytes::BufMut;

use super::hpcrun::{Measured, PROGRAM, placeholder, write_profile};
use super::hpctoolkit::Db;

pub const METRICS: [&str; 2] = ["cycles", "CPUTIME (sec)"];
/// The cycles of each rank on lines 3, 5 and 11. A second is two of them.
pub const CYCLES: [[f64; 3]; 2] = [[2.0, 4.0, 8.0], [0.0, 20.0, 40.0]];
pub const FILE: &str = "/home/me/src/a.c";

/// Which of the three lines lie under the root, `main`, line 3, the loop, line 5, line 6, `solve` and line 11.
const UNDER: [std::ops::Range<usize>; 8] = [0..3, 0..3, 0..1, 1..3, 1..2, 2..3, 2..3, 2..3];

fn inclusive(ranks: &[[f64; 3]], node: usize, metric: usize) -> f64 {
    ranks.iter().flat_map(|lines| &lines[UNDER[node].clone()]).sum::<f64>() / (metric + 1) as f64
}

pub fn write_v4(folder: &Path) {
    let mut meta = Db::new("meta", 8);
    let kinds = ["SUMMARY", "RANK", "THREAD"].map(|kind| meta.text(kind));
    let kinds = meta.words(&kinds);
    meta.section(1, &[kinds, 3]);
    let [execution, sum, file, main, solve] = ["execution", "$$", FILE, "main", "solve"].map(|text| meta.text(text));
    let (execution, file) = (meta.words(&[execution, 2]), meta.words(&[0, file]));
    // Summary ids differ from those of threads.
    let mut metric = |id: u64| {
        let name = meta.text(METRICS[id as usize]);
        [name, meta.words(&[execution, id]), meta.words(&[execution, sum, (1 - id) << 16]), 1 | 1 << 16]
    };
    let metrics = [metric(0), metric(1)];
    let metrics = meta.words(metrics.as_flattened());
    meta.section(2, &[metrics, 2 | 32 << 32 | 16 << 40 | 24 << 48]);

    let [main, solve] = [(main, 1), (solve, 10)].map(|(name, line)| meta.words(&[name, 0, 0, file, line]));
    let mut block = |children: &[Vec<u64>]| [8 * children.concat().len() as u64, meta.words(&children.concat())];
    let spot = |[size, at]: [u64; 2], id: u64, kind: u64, line: u64| {
        vec![size, at, id | 2 << 32 | kind << 48 | 2 << 56, 0, file, line]
    };
    let frame =
        |[size, at]: [u64; 2], id: u64, function: u64| vec![size, at, id | 1 << 32 | 1 << 40 | 1 << 56, 0, function];
    let in_solve = block(&[spot([0; 2], 8, 2, 11)]);
    let called = block(&[frame(in_solve, 7, solve)]);
    let in_loop = block(&[spot([0; 2], 5, 2, 5), spot(called, 6, 2, 6)]);
    let in_main = block(&[spot([0; 2], 3, 2, 3), spot(in_loop, 4, 1, 4)]);
    let [size, at] = block(&[frame(in_main, 2, main)]);
    let entry = meta.words(&[size, at, 1 | 1 << 32, 0]);
    meta.section(3, &[entry, 1 | 32 << 16]);
    meta.save(&folder.join("meta.db"), "_meta.db");

    let (mut profile, mut profiles) = (Db::new("prof", 2), Vec::new());
    for (ranks, rank) in [(&CYCLES[..], None), (&CYCLES[1..], Some(1)), (&CYCLES[..1], Some(0))] {
        let (mut values, mut index) = (Vec::new(), Vec::new());
        // Context 0 has the totals, and context 9 is an instruction that the tree leaves out.
        for context in 0..=9 {
            index.put_u32_le(context as u32);
            index.put_u64_le(values.len() as u64 / 10);
            for metric in 0..2 {
                values.put_u16_le(if rank.is_some() { metric } else { 1 - metric });
                values.put_f64_le(inclusive(ranks, context.clamp(1, 8) - 1, metric.into()));
            }
        }
        let tuple = rank.map_or(0, |rank: u64| profile.words(&[2, 1 | rank << 32, 0, 2, 0]));
        profiles.extend([20, profile.bytes(&values), 10, profile.bytes(&index), tuple, 0]);
    }
    let first = profile.words(&profiles);
    profile.section(0, &[first, 3 | 48 << 32]);
    profile.save(&folder.join("profile.db"), "_prof.db");
}

pub fn write_legacy(folder: &Path) {
    let mut xml = r#"<HPCToolkitExperiment version="2.2"><Procedure i="1" n="&lt;program root&gt;"/>"#.to_owned();
    write!(xml, r#"<Procedure i="2" n="main"/><Procedure i="3" n="solve"/><File i="4" n="{FILE}"/>"#).unwrap();
    for (id, name) in METRICS.iter().enumerate() {
        write!(xml, r#"<Metric i="{id}" n="{name}:Sum (I)"/><Metric i="9{id}" n="{name}:Mean (I)"/>"#).unwrap();
        write!(
            xml,
            r#"<MetricDB n="{name} (I)" db-id="{}"/><MetricDB n="{name} (E)" db-id="{}"/>"#,
            2 * id,
            2 * id + 1
        )
        .unwrap();
    }
    let values = |node| {
        format!(
            r#"<M n="0" v="{}"/><M n="1" v="{:e}"/><M n="90" v="5"/>"#,
            inclusive(&CYCLES, node, 0),
            inclusive(&CYCLES, node, 1)
        )
    };
    // A call site with a wrong value, as some versions write them.
    let tree = r#"@0<PF i="1" n="1">@0<PF i="2" n="2" f="4" l="1">@1<S i="3" l="3">@2</S><L i="4" l="4">@3<S i="5" l="5">@4</S>
        <C i="6" l="6"><M n="0" v="1"/><PF i="7" n="3" f="4" l="10">@6<S i="8" l="11">@7</S></PF></C></L></PF></PF>"#;
    xml += &(0..8).fold(tree.to_owned(), |tree, node| tree.replace(&format!("@{node}"), &values(node)));
    fs::write(folder.join("experiment.xml"), xml + "</HPCToolkitExperiment>").unwrap();
    for rank in 0..2 {
        let mut table = b"HPCPROF-metricdb__00.10b\0\0\0\x08\0\0\0\x04".to_vec();
        (0..32).for_each(|cell| {
            table.put_f64(if cell % 2 == 0 { inclusive(&CYCLES[rank..=rank], cell / 4, cell / 2 % 2) } else { 99.0 })
        });
        fs::write(folder.join(format!("1.app-{rank:06}-000-a8c01a67-4711-0.metric-db")), table).unwrap();
    }
}

pub fn write_measurements(folder: &Path) {
    let structure = format!(
        r#"<HPCToolkitStructure><LM n="/home/me/my-app"><F n="{FILE}"><P n="main" l="1"><S l="3" v="{{[0x3-0x4)}}"/>
        <L l="4"><S l="5" v="{{[0x5-0x6)}}"/><C l="6" v="{{[0x6-0x7)}}"/></L></P>
        <P n="solve" l="10"><S l="11" v="{{[0xb-0xc)}}"/></P></F></LM></HPCToolkitStructure>"#
    );
    fs::create_dir(folder.join("structs")).unwrap();
    fs::write(folder.join("structs/my-app.hpcstruct"), structure).unwrap();
    let roots = [placeholder(1, 0, b"^Primary"), placeholder(2, 1, b"| Main  ")];
    let tree =
        [&roots[..], &[(3, 2, PROGRAM, 3), (5, 2, PROGRAM, 5), (6, 2, PROGRAM, 6), (11, 6, PROGRAM, 11)]].concat();
    for (rank, cycles) in (0..).zip(CYCLES) {
        let values: Vec<_> =
            [3, 5, 11].into_iter().zip(cycles).map(|(node, cycles)| (node, cycles as u64 / 2, cycles / 2.0)).collect();
        write_profile(
            folder,
            (rank, 0),
            &[("RANK", rank.into()), ("THREAD", 0)],
            &tree,
            0,
            Some(Measured { names: METRICS, period: 2, values: &values }),
        );
    }
}

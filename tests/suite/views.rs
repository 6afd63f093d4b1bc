//! View files, command lines, SVG figures, and which source files may be shown.

use std::fs;

use clap::Parser;
use traceloom::cli::Cli;
use traceloom::engine::{Answer, Cache, Engine, Request, SourceFile, SourceRequest};
use traceloom::query::tree::Measure;
use traceloom::query::{Derived, Level, Search, Syntax};
use traceloom::render::{ColourRule, Mode, Rgb, Scheme};
use traceloom::saved_view::{SavedCrosshair, SavedOrder, SavedView, Version};
use traceloom::trace::{LaneId, Nanos, TimeUnit};

use crate::program::*;

fn version_1() -> SavedView {
    SavedView {
        version: Version,
        trace: Some("/scratch/it's a run".into()),
        time_unit: Some(TimeUnit::Millisecond),
        time: "1500000001ns..2s".parse().ok(),
        lanes: "rank=0-3 name=\"* 1\"".into(),
        invert_lanes: true,
        empty_lanes: true,
        layer: Some("State".into()),
        order: Some(SavedOrder { function: "-$(solve)".into(), time: "250us..".parse().ok(), least_first: true }),
        rows: Some(2..6),
        fold: true,
        level: Level::Depth(3),
        hide: vec!["[I] *".into(), "libc*".into()],
        mode: Mode::Longest,
        scheme: Some(Scheme::RedGreenSafe),
        no_trace_colours: true,
        colours: vec![ColourRule { pattern: "MPI_*".into(), colour: Rgb([255, 0, 0]), exact: false }],
        highlight: Some("solve".into()),
        search: Some(Search { text: "^MPI_(Wait|Test)".into(), syntax: Syntax::Regex }),
        messages: Some(true),
        critical_path: false,
        crosshair: Some(SavedCrosshair { lane: LaneId(4), time_ns: Nanos(1_600_000_000) }),
        measured: "1.6s..1.7s".parse().ok(),
        pinned: vec![LaneId(0), LaneId(9)],
        unfolded: Some(LaneId(4)),
        columns: vec![
            Measure::Time,
            Measure::Metric("cycles".into()),
            Measure::Derived(Derived { name: "per call".into(), formula: "time / calls".into() }),
        ],
    }
}

/// Every released version has a file in `tests/data`, which never changes.
#[test]
fn version_1_opens_whole() {
    assert_eq!(SavedView::parse(include_str!("../data/view-1.json")), Ok(version_1()));
    assert_eq!(SavedView::parse(&version_1().to_json().unwrap()), Ok(version_1()));
    assert_eq!(SavedView::default().to_json().unwrap(), "{\n  \"version\": 2\n}\n");
}

#[test]
fn version_2_opens_whole() {
    let view = SavedView { level: Level::Waits, critical_path: true, ..version_1() };
    assert_eq!(SavedView::parse(include_str!("../data/view-2.json")), Ok(view.clone()));
    assert_eq!(SavedView::parse(&view.to_json().unwrap()), Ok(view));
}

#[test]
fn a_shell_reads_a_command_line_back_as_the_view() {
    let cli = Cli::try_parse_from(shlex::split(&version_1().to_command_line(&["traceloom"])).unwrap()).unwrap();
    let read = SavedView { trace: cli.path, time_unit: cli.unit.time_unit, ..cli.view.view().unwrap() };
    let (highlight, crosshair, measured, pinned, unfolded, columns) = Default::default();
    assert_eq!(read, SavedView { highlight, crosshair, measured, pinned, unfolded, columns, ..version_1() });
    let escapes = SavedView { hide: vec!["a\u{1b}[2J\nb".into()], ..SavedView::default() };
    assert_eq!(escapes.to_command_line(&["traceloom"]), "traceloom --hide 'a?[2J?b'");
}

#[test]
fn render_draws_a_view_as_its_options_would_however_the_file_was_saved() {
    let (sandbox, size) = (Sandbox::with_sample(), ["render", "trace", "--size", "500x300", "-o"]);
    let picture = |options: &str| {
        assert_eq!(sandbox.run(&[&size[..], &["out.png"], &options.split(' ').collect::<Vec<_>>()].concat()).status, 0);
        fs::read(sandbox.path("out.png")).unwrap()
    };
    let text = r#"{"version": 1, "time": "4s..4.2s", "lanes": "rank=4-7", "level": "Leaf", "fold": true,
        "order": {"function": "relax_rows"}, "messages": true}"#;
    fs::write(sandbox.path("a.view.json"), format!("\u{feff}\r\n{}\r\n", text.replace('\n', "\r\n"))).unwrap();
    let options = "--time 4s..4.2s --lanes rank=4-7 --fold --order-by relax_rows --messages";
    assert_eq!(picture("--view a.view.json"), picture(&format!("{options} --level leaf")));
    assert_eq!(picture("--view a.view.json --level auto"), picture(options));
    assert_ne!(picture(options), picture(options.trim_end_matches(" --messages")));
}

#[test]
fn a_bad_view_is_refused_with_the_place_of_its_fault() {
    let sandbox = tau_of(&SMALL_CALLS);
    for (text, says) in [
        ("{\"version\": 1,\n \"levle\": \"leaf\"}", &["`levle`", "line 2"][..]),
        ("{\"version\": 1,\n\n \"time\": \"2..3s\"}", &["needs a unit", "line 3"]),
        (r#"{"version": 1, "lanes": "rank=0 thred=1"}"#, &["in `lanes`", "\n       ^^^^^"]),
        (r#"{"version": 1, "search": {"text": "a[b", "syntax": "regex"}}"#, &["in `search`", "\n ^\n"]),
        (r#"{"version": 3}"#, &["newer"]),
        ("[]", &["not a view"]),
        (r#"{"version": 1, "ti"#, &["line 1"]),
    ] {
        fs::write(sandbox.path("bad.json"), text).unwrap();
        sandbox.assert_fails(
            &["render", "trace", "-o", "out.png", "--view", "bad.json"],
            2,
            &[says, &["bad.json"]].concat(),
        );
    }
    assert!(!sandbox.path("out.png").exists());
}

#[test]
fn names_stay_text_in_an_svg_figure() {
    let name = "</text><script>a&\"b\"\u{7}";
    let sandbox = Sandbox::new();
    let stacks = crate::support::hpctoolkit::Stacks::new(&[name]);
    let lanes = [crate::support::hpctoolkit::thread(0, 0)];
    crate::support::hpctoolkit::write_v4(&sandbox.trace(), &stacks, &lanes, |_| vec![(ORIGIN, 1), (ORIGIN + 9, 0)]);
    assert_eq!(sandbox.run(&["render", "trace", "-o", "out.SVG"]).status, 0);
    let text = fs::read_to_string(sandbox.path("out.SVG")).unwrap();
    let (mut reader, mut tags) = (quick_xml::Reader::from_str(&text), std::collections::BTreeSet::new());
    loop {
        match reader.read_event().unwrap() {
            quick_xml::events::Event::Start(tag) | quick_xml::events::Event::Empty(tag) => {
                _ = tags.insert(tag.name().into_inner().to_owned())
            }
            quick_xml::events::Event::Eof => break,
            _ => {}
        }
    }
    assert_eq!(Vec::from_iter(tags), ["image", "rect", "svg", "text"]);
    assert!(
        text.contains(">&lt;/text&gt;&lt;script&gt;a&amp;&quot;b&quot; <")
            && text.contains(">Rank 0<")
            && !text.contains('\u{7}')
    );
}

#[cfg(unix)]
#[test]
fn no_path_in_a_trace_leads_out_of_the_source_roots_without_leave() {
    let sandbox = small_v4();
    for (path, text) in
        [("trace/src/home/a.c", "copy"), ("root/lib/b.c", "near"), ("root/b.c", "far"), ("secret", "secret")]
    {
        fs::create_dir_all(sandbox.path(path).parent().unwrap()).unwrap();
        fs::write(sandbox.path(path), format!("{text}\r\n")).unwrap();
    }
    let secret = sandbox.path("secret").canonicalize().unwrap();
    std::os::unix::fs::symlink(&secret, sandbox.path("trace/src/link.c")).unwrap();
    let mut engine = Engine::new(Cache::at(sandbox.path("cache")), |_| {});
    engine.ask(Request::Open(sandbox.order()), drop);
    let mut find = |file: &str, allowed: &[std::path::PathBuf]| {
        let request = SourceRequest { file: file.into(), roots: vec![sandbox.path("root")], allowed: allowed.to_vec() };
        match engine.ask(Request::Source(request), drop) {
            Answer::Source(SourceFile::Found { lines, .. }) => Ok(lines.concat()),
            Answer::Source(other) => Err(other),
            other => panic!("{other:?}"),
        }
    };
    for (file, text) in
        [("src/home/a.c", "copy"), ("./src/home/a.c", "copy"), ("/home/a.c", "copy"), ("/built/in/lib/b.c", "near")]
    {
        assert_eq!(find(file, &[]).as_deref(), Ok(text), "{file}");
    }
    for file in [secret.to_str().unwrap(), "../secret", "src/../../secret", "src/link.c"] {
        assert_eq!(find(file, &[]), Err(SourceFile::Outside(secret.clone())), "{file}");
        assert_eq!(find(file, std::slice::from_ref(&secret)).as_deref(), Ok("secret"));
    }
    assert_eq!(find(&format!("{}lib/b.c", "a/".repeat(200_000)), &[]).as_deref(), Ok("near"));
    assert_eq!(find("nowhere.c", &[]), Err(SourceFile::Missing));
    fs::remove_dir_all(sandbox.path("trace/src")).unwrap();
    std::os::unix::fs::symlink(sandbox.path(""), sandbox.path("trace/src")).unwrap();
    assert_eq!(find("src/secret", &[]), Err(SourceFile::Outside(secret)));
}

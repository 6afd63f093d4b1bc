//! The README and `docs/` against the program: their commands run, their links lead somewhere, and no option is missing.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};
use pulldown_cmark::{CodeBlockKind, Event, Options, Tag, TagEnd};
use regex::{Captures, Regex};
use traceloom::cli::Cli;
use traceloom::saved_view::SavedView;

use crate::program::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

enum Untested {
    /// `.ci/run` has this text, and there does the same.
    InCi(&'static str),
    Because(&'static str),
}
use Untested::*;

/// The commands that no test can run, by their beginnings.
const UNTESTED: [(&str, Untested); 18] = [
    ("cargo run", InCi(".ci/check-window target/release/traceloom")),
    ("cargo test", InCi("cargo test --locked")),
    ("TRACELOOM_FUZZ=", Because("it is these tests with more seeds, for hours")),
    ("fuzz/run", Because("it builds Traceloom once more, instrumented; the tests run each target on its seeds")),
    ("TRACELOOM_FUZZ_TARGET=", Because("it needs that build, and a fault")),
    ("cargo build --release --no-default-features", InCi("--all-targets --no-default-features")),
    ("cargo install", InCi("cargo install --locked --path .")),
    ("cargo bench", Because("it takes an hour and many gigabytes; clippy compiles it")),
    ("apt install libx11", InCi(".ci/check-window")),
    ("apt install ./", Because("it would install Traceloom on the machine that tests it")),
    ("packaging/make cluster", Because("it builds all dependencies once more, statically")),
    ("packaging/make", InCi("packaging/make archive deb")),
    ("tar -xf FILE", InCi("--strip-components 1")),
    (".ci/run", InCi("cargo test")),
    (".ci/check-exports", InCi(".ci/check-exports")),
    ("screenshots/make", Because("it replaces the manual's pictures")),
    ("scp ", Because("it needs a cluster")),
    ("--remote-command 'srun", Because("it needs Slurm")),
];

/// Within a sentence, only what begins so counts as a command, beside Traceloom's. The rest is other programs' manuals.
const TOOLS: [&str; 7] = ["cargo ", "apt ", "tar ", ".ci/", "packaging/", "screenshots/make", "TRACELOOM_FUZZ="];

/// What stands for the manual's words in capitals. Any other is taken as the name of a new file.
const PLACEHOLDERS: [(&str, &str); 18] = [
    ("PATH", "sample"),
    ("PATH..", "sample before"),
    ("OTHER_RUN", "run"),
    ("A", "before"),
    ("B", "after"),
    ("BEFORE", "before"),
    ("AFTER", "after"),
    ("RUN..", "runs/np*"),
    ("OLD", "runs"),
    ("NEW", "runs"),
    ("TRIAL", "sample"),
    ("TRIAL..", "sample np2"),
    ("WHAT", "sample"),
    ("APP", "heat"),
    ("EXPERIMENT", "strong"),
    ("TIME", "5s"),
    ("FORMAT", "otf"),
    ("SHELL", "bash"),
];

#[derive(Default)]
struct Page {
    path: PathBuf,
    /// With their languages.
    blocks: Vec<(String, String)>,
    /// Code within a sentence or a table.
    spans: Vec<String>,
    /// Also those of pictures.
    links: Vec<String>,
    anchors: Vec<String>,
}

impl Page {
    fn read(path: PathBuf) -> Page {
        let text = fs::read_to_string(&path).unwrap();
        let (mut page, mut words, mut language) = (Page { path, ..Page::default() }, String::new(), String::new());
        for event in pulldown_cmark::Parser::new_ext(&text, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Heading { .. }) => words.clear(),
                Event::End(TagEnd::Heading(_)) => {
                    let kept = words.replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "");
                    page.anchors.push(kept.to_lowercase().replace(' ', "-"));
                }
                Event::Start(Tag::CodeBlock(kind)) => {
                    language = if let CodeBlockKind::Fenced(name) = kind { name.to_string() } else { String::new() };
                    words.clear();
                }
                Event::End(TagEnd::CodeBlock) => page.blocks.push((language.clone(), words.clone())),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.to_string())
                }
                Event::Code(code) => {
                    words += &code;
                    page.spans.push(code.to_string());
                }
                Event::Text(text) => words += &text,
                _ => {}
            }
        }
        page
    }

    fn name(&self) -> std::path::Display<'_> {
        self.path.strip_prefix(ROOT).unwrap().display()
    }
}

fn pages() -> Vec<Page> {
    let docs = Path::new(ROOT).join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    docs.chain([Path::new(ROOT).join("README.md")]).map(Page::read).collect()
}

/// The runs that the manual names, with a library of some and the manual's own view file.
fn fixtures(pages: &[Page]) -> Sandbox {
    let sandbox = Sandbox::with_sample();
    fs::rename(sandbox.trace(), sandbox.path("sample")).unwrap();
    for (folder, ranks, seconds) in
        [("run", 16, 20), ("before", 2, 2), ("after", 2, 1), ("runs/np2", 2, 16), ("runs/np32", 32, 1)]
    {
        sandbox.write_run(folder, ranks, [seconds * 1_000_000, 100, 100]);
    }
    sandbox.library("add sample runs/np2 runs/np32 -a heat -e strong");
    let (_, view) = pages.iter().flat_map(|page| &page.blocks).find(|(language, _)| language == "json").unwrap();
    let view = SavedView { trace: Some("sample".into()), ..SavedView::parse(view).unwrap() };
    fs::write(sandbox.path("slow.view.json"), view.to_json().unwrap()).unwrap();
    sandbox
}

/// A home of its own for each example, which is also that on the cluster.
fn home_with(fixtures: &Sandbox) -> Sandbox {
    let home = Sandbox::new();
    for name in ["sample", "run", "before", "after", "runs", "slow.view.json"] {
        symlink(fixtures.path(name), home.path(name)).unwrap();
    }
    for folder in ["bin", "data", "scratch"] {
        fs::create_dir(home.path(folder)).unwrap();
    }
    symlink(Path::new(ROOT).join("assets"), home.path("assets")).unwrap();
    symlink(fixtures.path("before"), home.path("scratch/run7")).unwrap();
    symlink(crate::remote::PROGRAM, home.path("bin/traceloom")).unwrap();
    // Stands in for the cluster's `module load`.
    symlink("/usr/bin/true", home.path("bin/module")).unwrap();
    home
}

/// As a user would type it. `None` if it is no command of ours.
fn whole_command(span: &str) -> Option<String> {
    let (top, first) = (Cli::command(), span.split(' ').next()?);
    let is_in = |command: &clap::Command| span.contains(' ') && command.find_subcommand(first).is_some();
    let start = match first {
        "traceloom" => "",
        _ if TOOLS.iter().any(|tool| span.starts_with(tool)) => "",
        _ if is_in(&top) => "traceloom ",
        _ if is_in(top.find_subcommand("library")?) => "traceloom library ",
        _ => return None,
    };
    Some(format!("{start}{span}"))
}

/// Whether it only names a command or an option, as in "see `traceloom lanes`".
fn is_mention(line: &str) -> bool {
    use ErrorKind::*;
    let words = line.trim_end_matches(" ..").split(' ');
    let lacks_arguments =
        |error: clap::Error| matches!(error.kind(), MissingRequiredArgument | DisplayHelpOnMissingArgumentOrSubcommand);
    !line.contains(char::is_uppercase) && Cli::try_parse_from(words).is_err_and(lacks_arguments)
}

fn filled(line: &str, home: &Sandbox) -> String {
    let bare = line.replace("[scope]", "--time 1s..2s").replace("[options]", "--fold").replace(['[', ']'], "");
    let meaning = |found: &Captures| match PLACEHOLDERS.iter().find(|(name, _)| **name == found[0]) {
        Some((_, value)) => value.to_string(),
        None => found[0].to_owned(),
    };
    let line = Regex::new(r"[A-Z][A-Z_]*(\.\.)?").unwrap().replace_all(&bare, meaning).into_owned();
    line.replace("/scratch", home.path("scratch").to_str().unwrap())
}

#[track_caller]
fn run(line: &str, home: &Sandbox, page: &Page) {
    let (ssh, folder) = (crate::remote::ssh(None), home.path(""));
    let variables = [("TRACELOOM_SSH", &*ssh), ("HOME", folder.to_str().unwrap())];
    let assert_ran = |run: Run| assert!(run.status == 0, "{}: `{line}`: {}", page.name(), run.err);
    let typed = match line.split(' ').next() {
        Some("traceloom" | "tar") => filled(line, home),
        Some("--remote-command") => format!("traceloom info login:before {}", filled(line, home)),
        _ => panic!("{}: how is `{line}` run? Say so here, or list it in UNTESTED", page.name()),
    };
    let (outcome, words) = (home.run_script(&variables, &typed), shlex::split(&typed).unwrap());
    let Some(window) = Cli::try_parse_from(&words).ok().filter(|cli| words[0] == "traceloom" && cli.command.is_none())
    else {
        return assert_ran(outcome);
    };
    // The window gets as far as asking for a display. `info` then opens what it would have.
    assert!(outcome.status == 1 && outcome.err.contains("window"), "{}: `{line}`: {}", page.name(), outcome.err);
    let option = |name: &'static str| words.iter().map(String::as_str).skip_while(move |word| *word != name).take(2);
    let view = option("--view").nth(1).map(|file| SavedView::read(&home.path(file)).unwrap());
    for trace in window.path.or(view.and_then(|view| view.trace)).iter().chain(&window.compare) {
        let info = ["info", trace.to_str().unwrap()].into_iter().chain(option("--remote-command"));
        assert_ran(home.run_with(&variables, &Vec::from_iter(info)));
    }
}

#[test]
fn every_command_runs_or_is_listed_with_why_it_cannot() {
    let (pages, mut listed, mut count) = (pages(), BTreeSet::new(), 0);
    let fixtures = fixtures(&pages);
    let mut is_tested = |line: &str| {
        let entry = UNTESTED.iter().map(|(start, _)| *start).find(|start| line.starts_with(start));
        listed.extend(entry);
        count += usize::from(entry.is_none());
        entry.is_none()
    };
    for page in &pages {
        for (language, block) in &page.blocks {
            match &**language {
                "sh" => {
                    let home = home_with(&fixtures);
                    block.lines().filter(|line| is_tested(line)).for_each(|line| run(line, &home, page));
                }
                "json" => assert!(SavedView::parse(block).is_ok(), "{}: {block}", page.name()),
                "text" => {}
                _ => panic!("{}: this block is not marked as sh, json or text: {block}", page.name()),
            }
        }
        let lines = page.spans.iter().filter_map(|span| whole_command(span));
        for line in lines.filter(|line| !(line.starts_with("traceloom") && is_mention(line)) && is_tested(line)) {
            let home = home_with(&fixtures);
            fs::copy(fixtures.library_file(), home.library_file()).unwrap();
            run(&line, &home, page);
        }
    }
    assert!(count > 40, "only {count} commands were found");
    let ci = fs::read_to_string(Path::new(ROOT).join(".ci/run")).unwrap();
    for (start, why) in &UNTESTED {
        match why {
            InCi(step) => assert!(ci.contains(step), ".ci/run has no `{step}` for `{start}`"),
            Because(reason) => assert!(listed.contains(start), "the manual has no `{start}` ({reason})"),
        }
    }
}

#[test]
fn every_link_leads_somewhere_and_the_readme_to_every_page() {
    let pages = pages();
    let page_at = |path: &Path| pages.iter().find(|page| page.path.canonicalize().ok() == path.canonicalize().ok());
    for page in &pages {
        for link in page.links.iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            let has_anchor = |page: &Page| page.anchors.iter().any(|own| own == anchor);
            let is_there = target.exists() && (anchor.is_empty() || page_at(&target).is_some_and(has_anchor));
            assert!(is_there, "{}: {link}", page.name());
        }
    }
    let (readme, docs) = pages.split_last().unwrap();
    for page in docs {
        assert!(readme.links.contains(&page.name().to_string()), "the README has no link to {}", page.name());
    }
}

#[test]
fn the_manual_and_the_help_have_the_same_commands_and_options() {
    let pages = pages();
    let spans = || pages.iter().flat_map(|page| &page.spans);
    let lines = pages.iter().flat_map(|page| &page.blocks).flat_map(|(_, block)| block.lines().map(str::to_owned));
    let commands = Vec::from_iter(lines.chain(spans().filter_map(|span| whole_command(span))));
    let words = BTreeSet::from_iter(spans().chain(&commands).flat_map(|text| text.split([' ', '[', ']'])));

    let (mut open, mut options) = (vec![("traceloom".to_owned(), Cli::command())], BTreeSet::new());
    let mut missing = Vec::new();
    while let Some((name, command)) = open.pop() {
        missing.extend((!commands.iter().any(|line| line.contains(&name))).then(|| name.clone()));
        for argument in command.get_arguments() {
            assert!(argument.get_help().is_some(), "`{name} --help` says nothing of {}", argument.get_id());
            let Some(long) = argument.get_long().map(|long| format!("--{long}")) else { continue };
            let short = argument.get_short().map(|short| format!("-{short}"));
            let is_known = [&long].into_iter().chain(&short).any(|option| words.contains(option.as_str()));
            missing.extend((!is_known).then(|| format!("{name} {long}")));
            options.insert(long);
        }
        open.extend(command.get_subcommands().map(|inner| (format!("{name} {}", inner.get_name()), inner.clone())));
    }
    assert!(missing.is_empty(), "the manual lacks {missing:?}");

    let named = spans().filter(|span| span.starts_with("--")).filter_map(|span| span.split(' ').next());
    // Other programs' options are written with `=`.
    let unknown =
        Vec::from_iter(named.filter(|&name| name != "--help" && !name.contains('=') && !options.contains(name)));
    assert!(unknown.is_empty(), "the program lacks {unknown:?}");
}

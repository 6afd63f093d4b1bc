//! The rules of `docs/architecture.md` that the compiler does not check.

use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

const TOP_DOWN: [&str; 12] = [
    "app", "cli", "library", "saved_view", "settings", "engine", "files", "render", "query", "load", "formats", "trace",
];

type Segments = Vec<String>;

/// All paths in `code`, with `self` and `super` resolved against `module`. Within the braces of a `use`, they go on
/// from its `stem`.
fn paths(code: TokenStream, module: &[String], stem: &[String]) -> Vec<Segments> {
    let (mut found, mut before) = (Vec::<Segments>::new(), [String::new(), String::new()]);
    for token in code {
        let goes_on = before == [":", ":"];
        let begun = |found: &mut Vec<Segments>| if goes_on { found.pop().unwrap_or_default() } else { stem.to_vec() };
        let text = if let TokenTree::Group(_) = token { String::new() } else { token.to_string() };
        match token {
            // That of `pub(crate)` names nothing.
            TokenTree::Group(_) if before[1] == "pub" => {}
            TokenTree::Group(group) if goes_on && group.delimiter() == Delimiter::Brace => {
                let stem = begun(&mut found);
                found.extend(paths(group.stream(), module, &stem));
            }
            TokenTree::Group(group) => {
                let inner = [module, if before[0] == "mod" { &before[1..] } else { &[] }].concat();
                found.extend(paths(group.stream(), &inner, &[]));
            }
            TokenTree::Ident(_) => {
                let mut path = begun(&mut found);
                if path.is_empty() && ["self", "super"].contains(&&*text) {
                    path = module.to_vec();
                }
                match &*text {
                    "super" => drop(path.pop()),
                    "self" => {}
                    _ => path.push(text.clone()),
                }
                found.push(path);
            }
            // After `use ::name` or `field: ::name`, a path begins.
            TokenTree::Punct(_) if text == ":" && (goes_on || before[1] == "use") => found.push(Vec::new()),
            _ => {}
        }
        before = [std::mem::take(&mut before[1]), text];
    }
    found
}

/// The first path that `module`, such as `crate::engine::worker`, must not have.
fn breach(code: &str, module: &str) -> Option<String> {
    let module = Vec::from_iter(module.split("::").map(str::to_owned));
    let level = TOP_DOWN.iter().position(|own| *own == module[1]).expect("every module has a place in TOP_DOWN");
    let is_window = level == 0;
    let is_banned = |path: &Segments| match Vec::from_iter(path.iter().map(String::as_str))[..] {
        // With a `*` or under another name, the root would lead anywhere.
        ["crate"] => true,
        ["crate", "formats", ..] | ["std", "fs", ..] if is_window => true,
        ["crate", top, ..] => TOP_DOWN[..level].contains(&top),
        [first, ..] => !is_window && (first.starts_with("egui") || first == "eframe"),
        [] => false,
    };
    paths(code.parse().unwrap(), &module, &[]).into_iter().find(is_banned).map(|path| path.join("::"))
}

fn check_folder(folder: &Path, module: &str) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let own = if name == "mod" { module.to_owned() } else { format!("{module}::{name}") };
        if path.is_dir() {
            check_folder(&path, &own);
        } else if path.extension().is_some_and(|own| own == "rs") && !["crate::lib", "crate::main"].contains(&&*own) {
            assert_eq!(breach(&std::fs::read_to_string(&path).unwrap(), &own), None, "in {}", path.display());
        }
    }
}

#[test]
fn imports_point_down_and_only_the_window_knows_egui() {
    check_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), "crate");
}

#[test]
fn no_spelling_gets_an_import_past_the_rules() {
    for (code, module, wanted) in [
        ("use crate::{trace::Time, cli::{self, tell}};", "crate::engine", Some("crate::cli")),
        ("fn f() { super::super::cli::tell() }", "crate::engine::worker", Some("crate::cli::tell")),
        ("use super::{super::settings::*};", "crate::engine::worker", Some("crate::settings")),
        ("mod inner { use super::super::app; }", "crate::files", Some("crate::app")),
        ("use super::*;", "crate::files", Some("crate")),
        ("use crate as root;", "crate::trace", Some("crate")),
        ("use ::egui as ui;", "crate::render", Some("egui")),
        ("use std::{fs, io};", "crate::app::saver", Some("std::fs")),
        ("pub(crate) use super::super::trace; mod tests { use super::*; } // crate::app", "crate::load::cache", None),
    ] {
        assert_eq!(breach(code, module).as_deref(), wanted, "{code}");
    }
}

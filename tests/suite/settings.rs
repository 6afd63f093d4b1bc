//! What users stored stays theirs.

use traceloom::render::{ColourRule, Rgb, Scheme, Theme};
use traceloom::settings::{Change, Settings, SettingsFile};

fn rule(pattern: &str, colour: [u8; 3], exact: bool) -> ColourRule {
    ColourRule { pattern: pattern.to_owned(), colour: Rgb(colour), exact }
}

fn file_with(text: &str) -> (tempfile::TempDir, SettingsFile) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("settings.json"), text).unwrap();
    let file = SettingsFile::in_folder(folder.path());
    (folder, file)
}

/// Every released version has a file in `tests/data`, which never changes.
#[test]
fn every_version_opens_whole() {
    let commands = vec![("login".to_owned(), "srun -u ~/bin/traceloom".to_owned())];
    for (text, source_roots, commands) in [
        (include_str!("../data/settings-1.json"), vec![], vec![]),
        (include_str!("../data/settings-2.json"), vec!["/home/me/src".into()], vec![]),
        (include_str!("../data/settings-3.json"), vec!["/home/me/src".into()], commands),
    ] {
        let (_folder, file) = file_with(text);
        let expected = Settings {
            theme: Theme::Light,
            scheme: Scheme::RedGreenSafe,
            rules: vec![rule("void *helper(void *)", [0x10, 0x20, 0x30], true), rule("MPI_*", [255, 0, 0], false)],
            recent: vec!["/scratch/run 2".into(), "/scratch/run 1/tau.trc".into()],
            source_roots,
            remote_commands: commands.into_iter().collect(),
        };
        assert_eq!(file.load().unwrap(), expected);
        file.save(&[]).unwrap();
        assert_eq!(file.load().unwrap(), expected);
    }
}

#[test]
fn a_newer_or_damaged_file_is_left_untouched() {
    for (text, says) in
        [(r#"{"version": 4}"#, "newer"), (r#"{"version": 1, "rules": [{"#, "line 1"), ("{}", "no version")]
    {
        let (folder, file) = file_with(text);
        let message = file.save(&[Change::Theme(Theme::Light)]).unwrap_err().to_string();
        assert!(message.contains("settings.json") && message.contains(says), "{message}");
        assert_eq!(std::fs::read_to_string(folder.path().join("settings.json")).unwrap(), text);
    }
}

#[test]
fn two_windows_keep_each_others_rules() {
    let (_folder, file) = file_with(r#"{"version": 1}"#);
    let (first, second) = (rule("a", [1; 3], false), rule("b", [2; 3], false));
    file.save(&[Change::Rules { before: vec![], after: vec![first.clone()] }]).unwrap();
    file.save(&[Change::Rules { before: vec![], after: vec![second.clone()] }, Change::Opened("/a".into())]).unwrap();
    assert_eq!(file.load().unwrap().rules, [second.clone(), first.clone()]);
    file.save(&[Change::Rules { before: vec![first], after: vec![] }]).unwrap();
    assert_eq!(file.load().unwrap().rules, [second]);
}

#[cfg(unix)]
#[test]
fn a_link_to_the_file_stays_a_link() {
    let ((kept, file), linked) = (file_with(r#"{"version": 1}"#), tempfile::tempdir().unwrap());
    std::os::unix::fs::symlink(kept.path().join("settings.json"), linked.path().join("settings.json")).unwrap();
    SettingsFile::in_folder(linked.path()).save(&[Change::Theme(Theme::Light)]).unwrap();
    assert_eq!(file.load().unwrap().theme, Theme::Light);
}

//! The rules of `docs/architecture.md` that the compiler does not check.

use std::path::{Path, PathBuf};

const TOP_DOWN: [&str; 12] = [
    "app", "cli", "library", "saved_view", "settings", "engine", "files", "render", "query", "load", "formats", "trace",
];

fn sources(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) if path.exists() => vec![path.to_owned()],
        Err(_) => vec![path.with_extension("rs")],
    }
}

#[test]
fn imports_point_down_and_only_the_window_knows_egui() {
    for (level, module) in TOP_DOWN.iter().enumerate() {
        for path in sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(module)) {
            let mut banned: Vec<String> = TOP_DOWN[..level].iter().map(|above| format!("crate::{above}")).collect();
            banned.extend(
                if level == 0 { ["crate::formats", "std::fs"] } else { ["egui::", "eframe::"] }.map(str::to_owned),
            );
            let text = std::fs::read_to_string(&path).unwrap();
            assert_eq!(banned.iter().find(|banned| text.contains(*banned)), None, "in {}", path.display());
        }
    }
}

//! What the user has chosen, kept in one versioned JSON file.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::files::resolved;
use crate::render::{ColourRule, Scheme, Theme};

/// Raise it with any change that an older release would misread or drop, and keep reading every earlier one.
const VERSION: u64 = 3;
const RECENT_TRACES: usize = 12;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub theme: Theme,
    pub scheme: Scheme,
    pub rules: Vec<ColourRule>,
    /// The latest first.
    pub recent: Vec<PathBuf>,
    /// Where to look for source files. Since version 2.
    pub source_roots: Vec<PathBuf>,
    /// By host: what starts Traceloom there. Since version 3.
    pub remote_commands: BTreeMap<String, String>,
}

/// Changes are saved one by one, so that two windows do not undo each other's.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Theme(Theme),
    Scheme(Scheme),
    Rules { before: Vec<ColourRule>, after: Vec<ColourRule> },
    Opened(PathBuf),
    AddSourceRoot(PathBuf),
    RemoveSourceRoot(PathBuf),
    RemoteCommand { host: String, command: String },
}

impl Settings {
    pub fn apply(&mut self, change: &Change) {
        match change {
            Change::Theme(theme) => self.theme = *theme,
            Change::Scheme(scheme) => self.scheme = *scheme,
            Change::Rules { before, after } => {
                let is_news = |rule: &ColourRule| !before.contains(rule) && !after.contains(rule);
                self.rules = after.iter().cloned().chain(self.rules.drain(..).filter(is_news)).collect();
            }
            // JSON has no way to write other paths.
            Change::Opened(path) if path.to_str().is_some() => {
                self.recent.retain(|known| known != path);
                self.recent.insert(0, path.clone());
                self.recent.truncate(RECENT_TRACES);
            }
            Change::AddSourceRoot(root) if root.to_str().is_some() && !self.source_roots.contains(root) => {
                self.source_roots.push(root.clone())
            }
            Change::RemoveSourceRoot(root) => self.source_roots.retain(|known| known != root),
            Change::RemoteCommand { host, command } => drop(self.remote_commands.insert(host.clone(), command.clone())),
            Change::Opened(_) | Change::AddSourceRoot(_) => {}
        }
    }
}

#[derive(Serialize)]
struct Versioned<'a> {
    version: u64,
    #[serde(flatten)]
    settings: &'a Settings,
}

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}; the file is left as it is, and settings are not saved", path.display())]
pub struct SettingsError {
    path: PathBuf,
    cause: String,
}

/// `TRACELOOM_DATA_DIR`, or the user's data folder. `None` if there is no home.
pub fn data_folder() -> Option<PathBuf> {
    let standard = || directories::ProjectDirs::from("", "", "traceloom").map(|folders| folders.data_dir().to_owned());
    std::env::var_os("TRACELOOM_DATA_DIR").filter(|path| !path.is_empty()).map(PathBuf::from).or_else(standard)
}

#[derive(Clone, Debug)]
pub struct SettingsFile {
    folder: PathBuf,
}

impl SettingsFile {
    pub fn in_folder(folder: &Path) -> SettingsFile {
        SettingsFile { folder: folder.to_owned() }
    }

    pub fn standard() -> Option<SettingsFile> {
        data_folder().map(|folder| SettingsFile { folder })
    }

    fn path(&self) -> PathBuf {
        self.folder.join("settings.json")
    }

    fn error(&self, cause: impl ToString) -> SettingsError {
        SettingsError { path: self.path(), cause: cause.to_string() }
    }

    pub fn load(&self) -> Result<Settings, SettingsError> {
        let bytes = match std::fs::read(self.path()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Settings::default()),
            other => other.map_err(|error| self.error(error))?,
        };
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let json: serde_json::Value = serde_json::from_str(&text).map_err(|error| self.error(error))?;
        match json["version"].as_u64() {
            Some(1..=VERSION) => serde_json::from_str(&text).map_err(|error| self.error(error)),
            Some(version @ 1..) => {
                Err(self.error(format!("version {version} is from a newer Traceloom, which this one cannot read")))
            }
            _ => Err(self.error("it has no version")),
        }
    }

    /// Applies `changes` to what is in the file now. The file is replaced whole or not at all.
    pub fn save(&self, changes: &[Change]) -> Result<(), SettingsError> {
        let lock = std::fs::create_dir_all(&self.folder).and_then(|()| File::create(self.folder.join("settings.lock")));
        let lock = lock.map_err(|error| self.error(error))?;
        // Some cluster file systems have no locks. The rename below still keeps the file whole.
        let _ = lock.lock();
        let mut settings = self.load()?;
        changes.iter().for_each(|change| settings.apply(change));
        let write = || -> io::Result<()> {
            // It may be a link, as to a repository of dotfiles.
            let path = resolved(&self.path())?;
            let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&self.folder))?;
            file.write_all(&serde_json::to_vec_pretty(&Versioned { version: VERSION, settings: &settings })?)?;
            file.as_file().sync_all()?;
            file.persist(path)?;
            Ok(())
        };
        write().map_err(|error| self.error(error))
    }
}

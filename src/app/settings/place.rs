//! Where a session runs, and so where its settings and data lie.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use ts_rs::TS;

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct Place {
    pub cwd: String,
    pub home: String,
    /// Pi's own folder for settings.
    pub agent_dir: String,
    /// The name of Pi's folder in a project: `.pi`.
    pub config_dir_name: String,
    /// `PCN_CONFIG_PATH`.
    pub config_path: Option<String>,
    /// Whether `PI_CACHE_RETENTION` is `long`.
    pub long_cache_retention: bool,
    pub session_id: String,
}

/// A file in the project whose presence switches something off.
#[derive(Clone, Copy, Debug)]
pub enum Marker {
    Disabled,
    DashboardDisabled,
}

impl Place {
    /// A path as people type it: `~` is their home, and a relative one starts at `base`.
    pub fn expand(&self, path: &str, base: &Path) -> PathBuf {
        match path.strip_prefix("~/").or(path.strip_prefix("~\\")) {
            Some(rest) => Path::new(&self.home).join(rest),
            None => base.join(path),
        }
    }

    /// `~/.pi-ninja`.
    pub fn user_dir(&self) -> PathBuf {
        Path::new(&self.home).join(".pi-ninja")
    }

    /// `<project>/.pi`.
    pub fn project_pi_dir(&self) -> PathBuf {
        Path::new(&self.cwd).join(&self.config_dir_name)
    }

    /// `<project>/.pi/.pi-ninja`.
    pub fn project_dir(&self) -> PathBuf {
        self.project_pi_dir().join(".pi-ninja")
    }

    pub fn chosen_config(&self) -> Option<&str> {
        self.config_path.as_deref().map(str::trim).filter(|path| !path.is_empty())
    }

    pub fn user_config_file(&self) -> PathBuf {
        self.user_dir().join("config.yaml")
    }

    pub fn config_file(&self) -> PathBuf {
        self.chosen_config().map_or_else(|| self.user_config_file(), |path| self.expand(path, Path::new(&self.cwd)))
    }

    pub fn marker(&self, marker: Marker) -> PathBuf {
        self.project_dir().join(match marker {
            Marker::Disabled => ".pcn_disabled",
            Marker::DashboardDisabled => ".pcn_dashboard_disabled",
        })
    }
}

//! `config.yaml`, the project's markers and the curator's consent, as they were last read.

use std::path::Path;

use pcn_core::policy::{
    Pruning,
    config::{self, Config, Curator},
};

use super::{Marker, Place, consent};
use crate::app::{
    disk,
    error::{Error, Result},
};

#[derive(Debug, Default)]
pub struct ConfigFiles {
    /// Why the config file cannot be used. The last good one stays in force meanwhile, but nothing is removed.
    pub problem: Option<String>,
    pub dashboard_disabled: bool,
    /// The config file may have come with the project, and its `curator.enabled` or `curator.model` was ignored.
    pub curator_overruled: bool,
    /// Whether the user has switched the curator on or off for this project.
    pub curator_consent: Option<bool>,
    as_written: Config,
    /// The text that `as_written` came from, so that an unchanged file is not parsed again.
    source: Option<String>,
}

impl ConfigFiles {
    /// Reads the files again, and gives what is now in force.
    pub fn reload(&mut self, place: &Place) -> (Config, Pruning) {
        self.dashboard_disabled = place.marker(Marker::DashboardDisabled).exists();
        let curator = self.reload_config(place).and_then(|()| self.permitted_curator(place));
        self.problem = curator.as_ref().err().map(ToString::to_string);
        let pruning = match curator {
            _ if place.marker(Marker::Disabled).exists() => Pruning::Off,
            Ok(_) => Pruning::On,
            Err(_) => Pruning::Paused,
        };
        (Config { curator: curator.unwrap_or_default(), ..self.as_written.clone() }, pruning)
    }

    pub fn has_file(&self) -> bool {
        self.source.is_some()
    }

    fn reload_config(&mut self, place: &Place) -> Result<()> {
        let path = place.config_file();
        let source = disk::read_text(&path)?;
        if source.is_none() && place.chosen_config().is_some() {
            return Err(Error::Refused(format!("PCN_CONFIG_PATH names {}, which does not exist", path.display())));
        }
        if source != self.source {
            self.as_written = parse(source.as_deref().unwrap_or_default(), &path)?;
            self.source = source;
        }
        Ok(())
    }

    /// Only the user says whether conversation text is sent away, and where to.
    fn permitted_curator(&mut self, place: &Place) -> Result<Curator> {
        let (mut curator, default) = (self.as_written.curator.clone(), Curator::default());
        self.curator_overruled = false;
        if !consent::is_users_own_config(place) {
            let path = place.user_config_file();
            let own = parse(&disk::read_text(&path)?.unwrap_or_default(), &path)?.curator;
            self.curator_overruled =
                (curator.enabled && !own.enabled) || (curator.model != own.model && curator.model != default.model);
            (curator.enabled, curator.model) = (own.enabled, own.model);
        }
        self.curator_consent = consent::read(place)?;
        curator.enabled = self.curator_consent.unwrap_or(curator.enabled);
        Ok(curator)
    }
}

fn parse(source: &str, path: &Path) -> Result<Config> {
    config::parse(source).map_err(|error| Error::Settings {
        path: path.to_owned(),
        line: error.line,
        cause: error.cause,
    })
}

//! The user's word on whether the curator may send a project's conversations away. It lies in the user's home,
//! so that nothing in a cloned repository can give it.

use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::Place;
use crate::app::{disk, error::Result};

fn file(place: &Place) -> PathBuf {
    place.user_dir().join("curator").join(format!("{:016x}", xxh3_64(place.cwd.as_bytes())))
}

/// It names the project, so that a folder whose name has the same hash gains nothing.
fn wording(place: &Place, given: bool) -> String {
    format!("{} {}\n", if given { "on" } else { "off" }, place.cwd)
}

/// None if the user has not said.
pub fn read(place: &Place) -> Result<Option<bool>> {
    Ok(disk::read_text(&file(place))?.map(|text| text == wording(place, true)))
}

pub fn write(place: &Place, given: bool) -> Result<()> {
    disk::write_private(&file(place), wording(place, given).as_bytes())
}

/// False for a config file that may have come with the project.
pub(super) fn is_users_own_config(place: &Place) -> bool {
    let Some(chosen) = place.chosen_config() else { return true };
    if place.expand(chosen, Path::new("")).is_relative() {
        return false;
    }
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let (cwd, home, file) = (real(Path::new(&place.cwd)), real(Path::new(&place.home)), place.config_file());
    // The home folder is nobody's clone, even when Pi runs there or it is kept in Git.
    let folders = cwd.ancestors().take_while(|folder| !home.starts_with(folder));
    let mut project = folders.filter(|folder| *folder == cwd || folder.join(".git").exists());
    // Each folder on the way counts, because a link in the project may point out of it.
    !project.any(|folder| file.ancestors().any(|part| real(part).starts_with(folder)))
}

//! One line of `/pcn doctor`.

pub struct Check {
    pub name: &'static str,
    /// What was found, or what is wrong.
    pub finding: Result<String, String>,
}

//! The time, for code that runs where Pi cannot hand it in.

use std::time::SystemTime;

/// Milliseconds since the epoch.
pub fn now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as f64
}

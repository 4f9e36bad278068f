//! Which tools the user's sessions have called, and how long those sessions are.

use std::path::Path;

use pcn_core::model::inventory::{Habits, RECENT_STEPS, ToolUse};

use super::{
    database::{Database, Fault},
    history::PATIENCE,
};

/// Without a database that can be read, nothing is known, and so nothing is shelved.
pub fn habits(path: Option<&Path>) -> Habits {
    path.and_then(|path| read(path).ok()).unwrap_or_default()
}

fn read(path: &Path) -> Result<Habits, Fault> {
    let Some(Database { connection, .. }) = Database::read(path, PATIENCE)? else { return Ok(Habits::default()) };
    let mut query = connection.prepare(
        "SELECT name, last, sum(since > coalesce(last, -1)), sum(iif(since > coalesce(last, -1), steps, 0)) \
         FROM tools JOIN (SELECT name, max(used_at) AS last FROM tools GROUP BY name) USING (name) GROUP BY name",
    )?;
    let tools = query.query_map([], |row| {
        let (name, used_at, idle_sessions, idle_steps) = row.try_into()?;
        Ok((name, ToolUse { used_at, idle_sessions, idle_steps }))
    })?;
    let (steps, request_tokens) = connection.query_row(
        "SELECT 1.0 * count(*) / max(count(DISTINCT session), 1), coalesce(avg(view_tokens), 0.0) \
         FROM (SELECT session, view_tokens FROM calls WHERE kind = 'step' ORDER BY at DESC LIMIT ?)",
        [RECENT_STEPS],
        |row| row.try_into(),
    )?;
    Ok(Habits { tools: tools.collect::<Result<_, _>>()?, steps, request_tokens })
}

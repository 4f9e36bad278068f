//! `/pcn estimate`.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use napi::{Env, Error, Result, Task, Unknown, bindgen_prelude::AsyncTask};
use napi_derive::napi;
use pcn_core::{
    error::Refusal,
    model::{catalogue::Model, json::Json},
    report::{Reply, estimate::Findings},
};

use super::{ContextEngine, js::Js};
use crate::app::{
    commands::estimate,
    dashboard::Shared,
    estimate::{Job, Progress},
};

/// Whether these arguments of `/pcn` ask for an estimate.
#[napi(catch_unwind)]
pub fn asks_for_estimate(args: String) -> bool {
    estimate::is_asked(&args)
}

pub struct Replaying {
    engine: Shared,
    job: std::result::Result<Job, Refusal>,
    progress: Arc<Progress>,
}

impl Task for Replaying {
    type Output = Reply;
    /// As JSON.
    type JsValue = String;

    fn compute(&mut self) -> Result<Reply> {
        let run = || match &self.job {
            Ok(job) => {
                let found = job.run(&self.progress);
                let reply = estimate::answer(&job.source, found.as_ref());
                if let Some(found) = found.filter(|found| found.sessions > 0) {
                    self.engine.lock().estimate = Some(Findings::of(&found));
                }
                reply
            }
            Err(refusal) => Reply::error(refusal.to_string()),
        };
        catch_unwind(AssertUnwindSafe(run)).map_err(|_| Error::from_reason("the replay failed"))
    }

    fn resolve(&mut self, _env: Env, reply: Reply) -> Result<Self::JsValue> {
        Ok(serde_json::to_string(&reply)?)
    }
}

/// One run of `/pcn estimate`.
#[napi]
#[derive(Default)]
pub struct Estimation {
    progress: Arc<Progress>,
}

#[napi]
impl Estimation {
    #[napi(constructor, catch_unwind)]
    pub fn new() -> Self {
        Self::default()
    }

    /// `folder` holds this project's sessions, and `models` is Pi's catalogue. It gives a `Reply` as JSON.
    #[napi(
        catch_unwind,
        ts_args_type = "engine: ContextEngine, args: string, folder: string, models: unknown[]",
        ts_return_type = "Promise<string>"
    )]
    pub fn run(&self, engine: &ContextEngine, args: String, folder: String, models: Unknown) -> AsyncTask<Replaying> {
        let mut own = engine.engine.lock();
        let source = estimate::source(&mut own, &args, &folder);
        let read = |model: &Js| Model::read(model, own.place().long_cache_retention);
        let catalogue = Js(models).items().iter().map(read).collect();
        let job = source.map(|source| Job { source, settings: own.settings().clone(), catalogue });
        AsyncTask::new(Replaying { engine: Arc::clone(&engine.engine), job, progress: Arc::clone(&self.progress) })
    }

    #[napi(catch_unwind)]
    pub fn progress(&self) -> String {
        self.progress.describe()
    }

    #[napi(catch_unwind)]
    pub fn stop(&self) {
        self.progress.stop();
    }
}

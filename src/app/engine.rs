//! The engine of one Pi session: the core's `Pruner`, with the files and the services around it.

use std::{
    cell::{OnceCell, Ref, RefCell},
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::Mutex;
use pcn_core::{
    model::{
        inventory::{Habits, Inventory},
        session::Session,
        view::Record,
    },
    policy::{
        Limit, Pruner, Pruning, Settings, ceiling,
        recall::{Fetch, Recall},
    },
    report::{
        Detail, Reply,
        estimate::Findings,
        ledger::{Bill, Ledger},
        map::ContextMap,
        misses::{Comparisons, Difference},
    },
    text::abbreviate,
};

use super::{
    about::About,
    capture::{Folder, MOST_BYTES},
    check::Check,
    clock,
    curator::{Curator, Judge, JudgeOutcome, JudgeRequest},
    disk,
    error::Result,
    settings::{ConfigFiles, LimitFile, Marker, Place, consent},
    store::{self, Store},
    toggles::Toggles,
};

pub struct Engine {
    place: Place,
    about: About,
    pruner: Pruner,
    config_files: ConfigFiles,
    limit_file: LimitFile,
    /// Only brought up to date when it is read, so that a model call does not pay for that.
    ledger: RefCell<Ledger>,
    store: Store,
    curator: Curator,
    toggles: Toggles,
    /// Shared with the thread that writes captures. It is held after saving is switched off too, so that no other Pi
    /// clears the files that the user is reading.
    captures: Option<Arc<Mutex<Folder>>>,
    comparisons: Comparisons,
    inventory: Inventory,
    /// Read once for the map, which is drawn after every step.
    habits: OnceCell<Habits>,
    /// The latest answer of `/pcn estimate`, for the page.
    pub estimate: Option<Findings>,
}

impl Engine {
    pub fn new(place: Place) -> Self {
        let pruner = Pruner::new(Session::new(&place.cwd, &place.home), Settings::default());
        let (config_files, limit_file, ledger, store, curator, toggles, captures, comparisons, inventory) =
            Default::default();
        let mut engine = Self {
            place,
            about: About::default(),
            estimate: None,
            pruner,
            config_files,
            limit_file,
            ledger,
            store,
            curator,
            toggles,
            captures,
            comparisons,
            inventory,
            habits: OnceCell::new(),
        };
        engine.reload_config();
        engine.reload_limit();
        engine
    }

    pub fn place(&self) -> &Place {
        &self.place
    }

    pub fn about(&self) -> &About {
        &self.about
    }

    pub fn introduce(&mut self, about: About) {
        self.about = about;
    }

    pub fn pruner(&self) -> &Pruner {
        &self.pruner
    }

    pub fn pruner_mut(&mut self) -> &mut Pruner {
        &mut self.pruner
    }

    pub fn session(&self) -> &Session {
        self.pruner.session()
    }

    pub fn settings(&self) -> &Settings {
        self.pruner.settings()
    }

    pub fn config_files(&self) -> &ConfigFiles {
        &self.config_files
    }

    pub fn limit_file(&self) -> &LimitFile {
        &self.limit_file
    }

    /// Tells the user of a lasting problem, once.
    pub fn warn(&mut self, text: String) {
        self.pruner.notices().warn(text);
    }

    /// Forgets the branch, for another to be ingested.
    pub fn reset(&mut self) {
        self.pruner.replace_session(Session::new(&self.place.cwd, &self.place.home));
        self.ledger.take();
        self.store.start_over();
    }

    pub fn reload_config(&mut self) {
        if self.database().is_none() {
            self.store.pass_over(&self.pruner.session().meter);
        }
        let (config, pruning) = self.config_files.reload(&self.place);
        self.pruner.configure(|settings| (settings.config, settings.pruning) = (config, pruning));
        if let Some(problem) = &self.config_files.problem {
            self.warn(format!("{problem}. Nothing more is removed from the context until this is fixed."));
        }
    }

    /// Creates or removes one of the project's markers.
    pub fn set_marker(&mut self, marker: Marker, present: bool) -> Result<()> {
        let path = self.place.marker(marker);
        if present { disk::write_private(&path, b"") } else { disk::remove(&path) }?;
        self.reload_config();
        Ok(())
    }

    pub fn reload_limit(&mut self) {
        if let Some(limit) = self.limit_file.reload(&self.place) {
            self.pruner.configure(|settings| settings.limit = limit);
        }
        if let Some(problem) = &self.limit_file.problem {
            self.warn(format!("{problem}. The limit in this file is not applied."));
        }
    }

    /// Saves the project's limit and puts it in force.
    pub fn set_limit(&mut self, limit: Limit) -> Result<()> {
        LimitFile::save(
            &self.place,
            &Limit { continue_prompt: self.settings().limit.continue_prompt.clone(), ..limit },
        )?;
        self.reload_limit();
        self.pruner.resume_compaction();
        // The command's own answer gives this warning, so it must not come again as a notice.
        if let Some(warning) = ceiling::limit_above_window(self.session(), self.settings()) {
            self.pruner.notices().mute(warning);
        }
        Ok(())
    }

    pub fn recall<'a>(&'a self, fetch: Fetch<'a>) -> Recall<'a> {
        Recall::new(self.session(), self.settings(), fetch)
    }

    /// Our state, for Pi's footer.
    pub fn footer(&self) -> String {
        let (view, raw) = (self.session().view_tokens(), self.session().raw_tokens());
        match self.settings().pruning {
            _ if self.config_files.problem.is_some() => "pcn config error".into(),
            Pruning::Off => "pcn off".into(),
            _ if raw >= view.saturating_add(1000) => format!("pcn -{}", abbreviate(raw - view)),
            _ => "pcn".into(),
        }
    }

    /// The `/max-context` limit that is held.
    pub fn limit(&self) -> Option<u32> {
        ceiling::working_limit(self.session(), self.settings())
    }

    /// What the user should know about that limit.
    pub fn limit_warning(&self) -> Option<String> {
        let paused = || "Compaction is paused, because three in a row did not help.".to_owned();
        ceiling::limit_too_small(self.session(), self.settings())
            .or_else(|| ceiling::limit_above_window(self.session(), self.settings()))
            .or_else(|| self.pruner().is_compaction_paused().then(paused))
    }

    /// How much of the `/max-context` limit is used, for Pi's footer: `29k/100k`.
    pub fn limit_usage(&self) -> Option<String> {
        let limit = self.limit()?;
        Some(format!("{}/{}", abbreviate(self.session().view_tokens()), abbreviate(limit)))
    }

    pub fn ledger(&self) -> Ref<'_, Ledger> {
        self.ledger.borrow_mut().advance(self.session(), self.settings().host.compaction);
        self.ledger.borrow()
    }

    pub fn bill(&self) -> Bill {
        Bill::of(self.session(), &self.ledger())
    }

    pub fn map(&self, detail: Detail) -> ContextMap {
        let habits = self.habits.get_or_init(|| self.habits());
        ContextMap::of(
            self.session(),
            self.settings(),
            (&self.inventory, habits),
            &disk::project_file_if_newer,
            detail,
            clock::now(),
        )
    }

    pub fn inventory(&self) -> &Inventory {
        &self.inventory
    }

    pub fn note_inventory(&mut self, inventory: Inventory) {
        self.inventory = inventory;
    }

    /// Reads from the database how the user's sessions have used their tools.
    pub fn habits(&self) -> Habits {
        store::habits(self.database().as_deref())
    }

    /// The analytics database, unless analytics are off.
    pub fn database(&self) -> Option<PathBuf> {
        store::path(&self.place, self.settings())
    }

    /// Hands what is new in the session to the database's writer. When `closing`, it waits for that.
    pub fn record(&mut self, now: f64, closing: bool) {
        if self.database().is_some() {
            drop(self.ledger());
        }
        self.store.record((&self.place, &self.about), &self.pruner, self.ledger.get_mut(), now, closing);
        if let Some(problem) = self.store.problem() {
            self.warn(format!("{problem}. It is left as it is, and pruning goes on."));
        }
    }

    /// The doctor's findings on the curator and the database.
    pub fn service_checks(&self) -> Vec<Check> {
        let mut checks = self.curator.checks(&self.pruner, &self.config_files);
        checks.push(self.store.check(self.database().as_deref()));
        checks
    }

    pub fn toggles(&self) -> Toggles {
        self.toggles
    }

    pub fn set_thinking(&mut self, think: bool, keep: usize) {
        (self.toggles.think, self.toggles.keep) = (think, keep);
        self.pruner.configure(|settings| settings.kept_thinking = think.then_some(keep));
    }

    /// Turns saving on, unless the folder cannot be used.
    pub fn start_saving(&mut self) -> Result<Arc<Mutex<Folder>>> {
        (self.toggles.save, self.captures) = (false, None);
        let folder = Arc::new(Mutex::new(Folder::open(Path::new(&self.place.cwd).join("ctx"), MOST_BYTES)?));
        (self.toggles.save, self.captures) = (true, Some(Arc::clone(&folder)));
        Ok(folder)
    }

    pub fn stop_saving(&mut self) {
        self.toggles.save = false;
    }

    pub fn captures(&self) -> Option<Arc<Mutex<Folder>>> {
        self.captures.clone()
    }

    /// Releases the folder of captures, and gives the toggles as they were.
    pub fn take_toggles(&mut self) -> Toggles {
        self.captures = None;
        self.pruner.configure(|settings| settings.kept_thinking = None);
        std::mem::take(&mut self.toggles)
    }

    pub fn comparisons(&self) -> &Comparisons {
        &self.comparisons
    }

    pub fn note_comparison(&mut self, difference: Option<Difference>) {
        self.comparisons.note(self.pruner.session(), difference);
    }

    /// Switching the curator on is answered later, by `judge_found`: only Pi knows which host the text would go to.
    pub fn switch_curator(&mut self, on: bool) -> Result<()> {
        consent::write(&self.place, on)?;
        self.reload_config();
        self.curator = Curator::switched(on);
        Ok(())
    }

    pub fn judge_wanted(&self, now: f64) -> Option<&str> {
        self.curator.judge_wanted(&self.pruner, now)
    }

    pub fn judge_found(&mut self, judge: Option<Judge>) -> Option<Reply> {
        self.curator.judge_found(&mut self.pruner, &self.config_files, judge)
    }

    pub fn judge_request(&mut self, now: f64) -> Option<JudgeRequest> {
        self.curator.request(&self.pruner, now)
    }

    pub fn judge_answered(&mut self, outcome: &JudgeOutcome, now: f64) -> Option<Record> {
        self.curator.answered(&self.pruner, outcome, now)
    }
}

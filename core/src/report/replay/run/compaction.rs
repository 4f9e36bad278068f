//! Pi's part: the moments at which it compacts or lets us, and what a summary costs and holds.

use super::Run;
use crate::{
    model::{
        bare_pi::{self, Summary},
        entry::{Entry, Kind},
        view::{Cause, omit_bound},
    },
    policy::compaction::{CompactionAdvice, CompactionOutcome, CompactionReason, Occasion},
    report::replay::outcome::Tally,
    text::tokens::filler,
};

impl Run<'_> {
    pub(super) fn end_step(&mut self) {
        self.compact_if_due(&step_end(true));
        self.let_pi_compact(true);
    }

    pub(super) fn end_run(&mut self) {
        self.compact_if_due(&step_end(false));
        self.let_pi_compact(false);
    }

    pub(super) fn start_run(&mut self, prompt: &str) {
        self.compact_if_due(&Occasion::Prompt { text: prompt.into() });
        self.let_pi_compact(false);
    }

    /// Pays for a compaction that the user asked for, which the script holds.
    pub(super) fn pay_for_own_compaction(&mut self, compaction: &Entry) {
        if let Some(cut) = self.session().transcript.message_from(&compaction.target) {
            self.pay_for(self.pis_summary(cut), cut);
        }
    }

    fn pis_cut(&self) -> Option<usize> {
        let transcript = &self.session().transcript;
        self.pruner.settings().host.compaction.cut(transcript, transcript.live_from, transcript.messages.len())
    }

    fn pis_summary(&self, cut: usize) -> Summary {
        let transcript = &self.session().transcript;
        let previous = transcript.compaction.map_or(0, |index| transcript.messages[index].tokens);
        Summary::of(transcript, transcript.live_from..cut, previous)
    }

    /// A compaction of ours.
    fn compact_if_due(&mut self, occasion: &Occasion) {
        if self.is_bare() {
            return;
        }
        let pi_has_cut = self.pis_cut().is_some();
        let Some(plan) = self.pruner.compaction_due(occasion, &|| pi_has_cut, self.now, self.now) else { return };
        self.pruner.compaction_ended(&CompactionOutcome::Written { summary: "written".into() }, self.now);
        let Some(cut) = self.session().transcript.message_from(&plan.first_kept) else { return };
        self.listed_files = plan.read_files.into_iter().chain(plan.modified_files).collect();
        let text = plan.summary.unwrap_or_else(|| self.write(Summary::in_one(self.pis_summary(cut).previous), cut));
        // Pi carries on only the lists of its own summaries.
        self.listed_files.clear();
        self.compact(plan.first_kept, text + &plan.postscript);
        if let Some(text) = plan.follow_up {
            self.add(Entry { kind: Kind::Aside, text, ..Entry::default() }, 0.0);
        }
    }

    /// Pi's own compaction at its threshold, unless we cancel it. Only in mid-run does Pi count the last results.
    fn let_pi_compact(&mut self, is_running: bool) {
        let (session, settings) = (self.session(), self.pruner.settings().host.compaction);
        let last = session.meter.calls.last().filter(|_| !session.meter.compacted);
        let tokens = last.map_or(0, |call| bare_pi::context_tokens(&session.transcript, call.usage, is_running));
        let is_full = settings.threshold(session.route.model.context_window).is_some_and(|most| tokens > most);
        let Some(cut) = is_full.then(|| self.pis_cut()).flatten() else { return };
        let first_kept = session.transcript.messages[cut].id.clone();
        let advice = if self.is_bare() {
            CompactionAdvice::default()
        } else {
            self.pruner.advise_compaction(CompactionReason::Threshold, &first_kept)
        };
        if advice.cancel {
            return;
        }
        self.store(advice.record);
        let text = advice.plan.and_then(|plan| plan.summary).unwrap_or_else(|| {
            let transcript = &self.pruner.session().transcript;
            self.listed_files.extend(bare_pi::listed_files(transcript, transcript.live_from..cut).map(str::to_owned));
            self.write(self.pis_summary(cut), cut)
        });
        self.compact(first_kept, text);
    }

    /// What a model would write is not known. Pi's lists of files are.
    fn write(&mut self, summary: Summary, cut: usize) -> String {
        self.pay_for(summary, cut);
        let written = filler((f64::from(summary.tokens) / self.script.calibration.scale()) as u32);
        self.listed_files.iter().fold(written, |text, path| text + "\n" + path)
    }

    fn pay_for(&mut self, summary: Summary, cut: usize) {
        let (session, transcript) = (self.pruner.session(), &self.pruner.session().transcript);
        let older = (transcript.live_from..cut).filter(|&index| transcript.messages[index].kind != Kind::Compaction);
        let summarised =
            older.map(|index| f64::from(session.tokens_of(index).min(transcript.messages[index].summary_tokens)));
        let tokens = (summarised.sum::<f64>() + f64::from(summary.previous)) * self.script.calibration.scale();
        let dollars = summary.cost(&session.route.prices(0), tokens);
        self.tally = self.tally + Tally { dollars, sent: tokens as u64, ..Tally::default() };
    }

    fn compact(&mut self, first_kept: String, text: String) {
        self.tally.compactions += 1;
        self.add(Entry { kind: Kind::Compaction, text, target: first_kept, is_ours: true, ..Entry::default() }, 0.0);
        // If nobody omits the thinking that was bound to the old history, the provider drops it.
        let session = self.session();
        let voided = omit_bound(&session.transcript, &session.view, session.transcript.live_from);
        self.store(session.record(Cause::Arrival, Vec::from_iter(voided)));
    }
}

fn step_end(continues: bool) -> Occasion {
    Occasion::StepEnd { completed: true, is_taken: false, continues, has_queue: false }
}

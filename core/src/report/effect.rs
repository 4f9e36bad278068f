//! What a command's decisions would do to the next request, and their price. It is worked out on a copy of the view,
//! so a dry run and the real command give the same figures.

use crate::{
    model::{
        session::Session,
        view::{Decision, Record, View},
    },
    policy::planner::Cache,
    text::{abbreviate, dollars, plural},
};

pub struct Effect<'a> {
    session: &'a Session,
    /// The view once the record is stored.
    pub view: View,
    /// Estimated tokens that the provider would have read from its cache, and must now write to it.
    rewritten: u32,
    omits_thinking: bool,
}

impl<'a> Effect<'a> {
    pub fn of(session: &'a Session, record: &Record, now: f64) -> Self {
        let Session { transcript, route, .. } = session;
        let first = record.decisions.iter().filter_map(|one| session.view.first_changed(transcript, one)).min();
        let mut view = session.view.clone();
        record.decisions.iter().for_each(|decision| view.apply(transcript, decision.clone(), now));
        view.measure(transcript, route);
        let [sent_before, sent_after] = [&session.view, &view].map(|view| view.size_before(transcript.sent()).view);
        let lost = first.map_or(0, |first| Cache::new(session, now).lost_by(first));
        let rewritten = if lost > 0 { lost.saturating_add(sent_after).saturating_sub(sent_before) } else { 0 };
        let omits_thinking = record.decisions.iter().any(|one| matches!(one, Decision::OmitThinking { .. }));
        Self { session, view, rewritten, omits_thinking }
    }

    /// Estimated tokens of the next request.
    pub fn size(&self) -> u32 {
        self.view.size(&self.session.transcript).view
    }

    pub fn grows(&self) -> bool {
        self.size() > self.session.size().view
    }

    /// By how many of the provider's tokens the next request grows or shrinks.
    pub fn difference(&self) -> u32 {
        self.session.meter.calibrated(self.size()).abs_diff(self.session.view_tokens())
    }

    /// The change in size and its price, in sentences that each start with a space. Empty if nothing changes.
    pub fn describe(&self) -> String {
        match self.difference() {
            0 => String::new(),
            tokens => {
                let verb = if self.grows() { "grows" } else { "shrinks" };
                format!(" The next request {verb} by about {} tokens. {}", abbreviate(tokens), self.price())
            }
        }
    }

    /// What the change costs once, what it costs or saves on later calls, and whether thinking is lost.
    pub fn price(&self) -> String {
        let Session { route, meter, .. } = self.session;
        let prices = self.session.cache_facts().prices(route, self.session.view_tokens());
        let rewritten = meter.calibrated(self.rewritten);
        let once = f64::from(rewritten) * (prices.write - prices.read);
        let each_call = f64::from(self.difference()) * prices.read;
        let mut text = match (once > 0.0, route.has_prices()) {
            (false, _) => "No cache has to be rewritten for it".into(),
            (true, true) => format!("Rewriting the cache costs {} once", roughly(once)),
            (true, false) => format!("About {} tokens are written to the cache again", abbreviate(rewritten)),
        };
        if route.has_prices() {
            let verb = if self.grows() { "cost" } else { "save" };
            let more = if self.grows() { " more" } else { "" };
            text += &format!(", and every 100 later calls {verb} {}{more}", roughly(100.0 * each_call));
        }
        if once > 0.0 && each_call > 0.0 && !self.grows() {
            let assumed = if route.has_prices() { "" } else { "at typical prices " };
            text += &format!(": {assumed}it pays after {}", plural((once / each_call).ceil() as usize, "call"));
        }
        text + if self.omits_thinking { ". This model also loses its thinking from there on." } else { "." }
    }
}

/// An estimated price, which never reads as zero.
fn roughly(price: f64) -> String {
    if price < 0.001 { "less than $0.001".into() } else { format!("about {}", dollars(price)) }
}

//! The shelf in a replay: it is chosen before the first request, and the model loads a tool before it calls it.

use serde_json::json;

use super::{Detour, Run};
use crate::{
    model::{
        entry::{Entry, EntryCall},
        transcript::LOAD_TOOL,
    },
    policy::shelf::{self, Opening, SystemMessages},
    text::tokens::filler,
};

impl Run<'_> {
    pub(super) fn choose_shelf(&mut self) {
        let (session, script) = (self.session(), self.script);
        if !session.transcript.steps.is_empty() {
            return;
        }
        // The prompt is in the session by now, and the command line was not recorded.
        let opening = Opening { can_load: true, ..Opening::default() };
        let state = (session, self.pruner.settings());
        self.store(shelf::review(state, &script.inventory, &opening, || script.habits.clone()));
        let tools = &self.session().transcript.shelf.tools;
        if !tools.is_empty() {
            self.declare(LOAD_TOOL, true, filler(shelf::loader_tokens(tools)));
        }
    }

    pub(super) fn load_tools_of(&mut self, reply: &Entry) {
        let session = self.session();
        let called = reply.calls.iter().map(|call| &call.name);
        let names: Vec<String> = called.filter(|name| session.transcript.shelf.hides(name)).cloned().collect();
        if names.is_empty() {
            return;
        }
        let (result, record) = shelf::answer(session, &names, &session.transcript.shelf.offered);
        let call = EntryCall { name: LOAD_TOOL.into(), arguments: json!({ "names": names }), ..EntryCall::default() };
        self.take_detour(reply, vec![Detour { call, result, error: 0.0 }]);
        if !self.session().adds_tools_in_place() {
            self.note_new_tool_list();
        }
        self.store(record);
        self.end_step();
        // No extension is taken to merge the system messages.
        self.store(shelf::omit_voided(self.session(), SystemMessages { count: 2, is_forced: false }));
        self.prepare();
    }
}

//! Generates `extension/wire.d.ts`: the TypeScript form of every type that crosses to the extension or the page.

use std::{any::type_name, collections::BTreeMap, fs};

use pcn_core::{
    model::{bare_pi::PiCompaction, inventory::Inventory},
    policy::{
        Frame,
        compaction::{CompactionAdvice, CompactionOutcome, CompactionReason, Occasion},
        recall::{Query, Recalled},
        shelf::{Opening, SystemMessages},
    },
    report::{
        Reply,
        curated::CuratorNotice,
        misses::Difference,
        removed::{Contents, Listing, Selection},
        sweep::SweepLine,
    },
};
use ts_rs::{Config, TS, TypeVisitor};

use crate::app::{
    about::About,
    commands::{Completion, Surroundings},
    curator::{Judge, JudgeOutcome, JudgeRequest},
    dashboard::{Off, page::Start},
    settings::Place,
    store::History,
    toggles::Toggles,
};

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/extension/wire.d.ts");
const HEAD: &str = "// Generated from the Rust types of the same names. To update: PCN_UPDATE=1 cargo test wire\n";

/// By name, the Rust path and the declaration.
#[derive(Default)]
struct Declarations(BTreeMap<String, (&'static str, String)>);

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        let config = Config::new().with_large_int("number");
        // Built-in types such as Vec have no output path, and need no declaration.
        if T::output_path().is_none() {
            return T::visit_generics(self);
        }
        let declaration = format!("\n{}export {}\n", T::docs().unwrap_or_default(), T::decl(&config));
        match self.0.insert(T::ident(&config), (type_name::<T>(), declaration)) {
            Some((known, _)) => assert_eq!(known, type_name::<T>(), "two types have one name"),
            None => T::visit_dependencies(self),
        }
    }
}

/// The declarations of these types, and of every type that they contain.
macro_rules! declarations {
    ($($type:ty,)*) => {{
        let mut declarations = Declarations::default();
        $(declarations.visit::<$type>();)*
        declarations.0.into_values().map(|(_, declaration)| declaration).collect::<String>()
    }};
}

#[test]
fn the_generated_types_are_current() {
    let declarations = declarations! {
        Place, PiCompaction, Frame<'static>, Query, Recalled, Reply, Completion, Surroundings,
        Occasion, CompactionReason, CompactionAdvice, CompactionOutcome,
        Toggles, Difference, Selection, Listing, Contents,
        Inventory, Opening, SystemMessages,
        Judge, JudgeRequest, JudgeOutcome, CuratorNotice,
        Start<'static>, History, Off, About, SweepLine,
    };
    let generated: String =
        [HEAD, &declarations].concat().lines().map(|line| line.trim_end().to_owned() + "\n").collect();
    if std::env::var_os("PCN_UPDATE").is_some() {
        fs::write(PATH, &generated).unwrap();
    }
    assert!(fs::read_to_string(PATH).unwrap() == generated, "{PATH} is out of date. Run: PCN_UPDATE=1 cargo test wire");
}

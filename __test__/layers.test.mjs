// The lint that keeps the Rust modules in layers.
import assert from "node:assert/strict";
import { test } from "node:test";
import { problemsIn } from "../scripts/layers.mjs";

const crate = {
  "lib.rs": "mod model; mod policy;",
  "model/mod.rs": "mod step; mod view; pub use step::Step; pub use view::{View, Shape};",
  "model/step.rs": "// use super::View;",
  "model/view.rs": "use super::Step;",
  "policy.rs": "use crate::{model::{Step, View}};",
};

test("modules that import one way pass", () => {
  assert.deepEqual(problemsIn(crate, true), []);
});

test("a circle is found, also through a re-export or a path in the code", () => {
  for (const source of ["use super::{Shape, Other};", "fn f() { crate::model::View::new(); }"])
    assert.match(
      problemsIn({ ...crate, "model/step.rs": source }, true).join(),
      /model::step → model::view → model::step/,
    );
});

test("the core may use neither a later layer nor the outside world", () => {
  const problems = problemsIn(
    { ...crate, "policy.rs": "", "model/step.rs": "use crate::policy::X; use std::{fs, fmt};" },
    true,
  );
  assert.deepEqual(problems, [
    "model::step uses policy, a later layer",
    "model::step uses std::fs, and the core may not",
  ]);
});

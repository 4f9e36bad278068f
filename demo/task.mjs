// What the user asks and what the scripted model does about it.
import { bash, call, read, recall, say } from "../__test__/support/model.mjs";
import { BURIED, faultyLine, fixedLine, MODULES, reference } from "./project.mjs";

const runTests = (files) => bash(`node --test --test-reporter=spec ${files}`);
const saying = (text, reply) => ({ ...reply, text });

const fix = (name) => [
  saying(`Now the ${name} module.`, read(`src/${name}.js`)),
  read(`test/${name}.test.js`),
  runTests(`test/${name}.test.js`),
  saying(
    "It rounds down.",
    call("edit", { path: `src/${name}.js`, edits: [{ oldText: faultyLine(name), newText: fixedLine(name) }] }),
  ),
  runTests(`test/${name}.test.js`),
];

const document = (name) => [
  bash(`grep -n "^export function" src/${name}.js`),
  call("write", { path: `docs/${name}.md`, content: reference(name) }),
  bash(`wc -l docs/${name}.md`),
];

/** Looks where a model would: in the context, and if it is gone from there, through recall. */
const findTicket = ({ text }) => (text.includes(BURIED) ? read("src/money.js") : recall({ pattern: "signs off" }));

export const TASK = [
  [
    "Totals are sometimes a cent too low. Find out why and fix it everywhere.",
    bash("ls . src test"),
    read("NOTES.txt"),
    read("src/money.js"),
    runTests("test/*.test.js"),
    ...MODULES.flatMap(fix),
    runTests("test/*.test.js"),
    say("Every module rounded down with Math.floor. All eight now use roundToCents, and the tests pass."),
  ],
  [
    "Write reference docs for each module.",
    ...MODULES.flatMap(document),
    say("There is now one page for each module in docs/."),
  ],
  [
    "The notes said who has to approve this. Which ticket was it?",
    findTicket,
    ({ text }) => say(text.includes(BURIED) ? BURIED : "I cannot find it."),
  ],
];

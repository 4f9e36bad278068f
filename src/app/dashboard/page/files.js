// The files of the conversation, each with how much of it the model sees.
/** @import { MappedFile, Sight, Snapshot } from "../../../../extension/wire.d.ts" */
import { bar, byId, control, el, fill } from "./dom.js";
import { abbreviate, dotted, exact } from "./format.js";

/** More than this are found by searching. */
const MOST_FILES = 300;
/** The class that colours each answer. @type {Record<Sight, string>} */
const TONES = { Whole: "whole", "In part": "part", Outline: "outline", "Not at all": "none" };
const FILTERS = /** @type {const} */ (["sight", "status", "operation"]);

/** @type {MappedFile[]} */
let files = [];
let project = "";

/** @param {string} text */
const comparable = (text) => text.toLowerCase().replaceAll("\\", "/");

/** @param {string} path */
const spellings = (path) => comparable(/^(\/|\w:)/.test(path) ? path : `./${path} @${path}`);

function matching() {
  // Files of the project are listed without its folder, so an absolute path loses it too.
  const words = comparable(control("search").value)
    .replaceAll(`${comparable(project)}/`, "./")
    .split(/\s+/);
  return files.filter(
    (file) =>
      words.every((word) => spellings(file.path).includes(word)) &&
      FILTERS.every((filter) => ["", file[filter]].includes(control(filter).value)),
  );
}

function drawFiles() {
  const found = matching();
  // Rounded as they are shown, so that a row is not drawn again for a change that nobody sees.
  const rows = found.slice(0, MOST_FILES).map((file) => ({
    ...file,
    tokens: `${file.isShareGuessed ? "~" : ""}${abbreviate(file.tokens)}`,
    share: Math.round((50 * file.tokens) / (files[0].tokens || 1)) / 50,
  }));
  const more =
    found.length > MOST_FILES ? [`${exact(found.length - MOST_FILES)} lighter ones. Search to find them.`] : [];
  /** @param {string | (typeof rows)[number]} file */
  const draw = (file) =>
    typeof file === "string"
      ? el("li", "empty", file)
      : el(
          "li",
          "row",
          el(
            "span",
            "lines",
            el("span", "path", ...file.path.split(/(?<=\/)/).flatMap((part) => [part, el("wbr")])),
            el("span", "quiet", dotted(file.operation, file.status, file.note)),
          ),
          el("span", `badge ${TONES[file.sight]}`, file.sight),
          bar(file.share, "optional"),
          el("span", "number", file.tokens),
        );
  fill("files", [...rows, ...more], draw, files.length ? "No file matches." : "No file has been read or written yet.");
}

/** @param {Snapshot} snapshot */
export function showFiles(snapshot) {
  [files, project] = [snapshot.map.files, snapshot.project];
  drawFiles();
}

export function setUpFiles() {
  for (const id of ["search", ...FILTERS]) byId(id).addEventListener("input", drawFiles);
  addEventListener("keydown", (event) => {
    const isTyping = event.target instanceof HTMLInputElement && event.target.type === "search";
    if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    byId("search").focus();
  });
}

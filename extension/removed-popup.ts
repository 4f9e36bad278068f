// The /removed popup: a list, and a reader for one item. Only the rows on screen are drawn.
import { keyHint, rawKeyHint, type Theme } from "@earendil-works/pi-coding-agent";
import {
  type Component,
  type Focusable,
  Input,
  type KeybindingsManager,
  matchesKey,
  type TUI,
  type TuiMouseEvent,
  type TuiMouseEventResult,
  truncateToWidth,
  visibleWidth,
  wrapTextWithAnsi,
} from "@earendil-works/pi-tui";
import { causeOf } from "./output.ts";
import type { Contents, ListedItem, Listing, Reply, Selection } from "./wire.d.ts";

export interface Actions {
  list(selection: Selection): Listing;
  open(ref: string): Contents;
  /** Runs these arguments of /removed. */
  run(command: string): Reply;
  close(): void;
}

interface Reader {
  contents: Contents;
  showsStub: boolean;
  top: number;
  /** The text as it was last wrapped. */
  wrapped?: { width: number; lines: string[] };
}

/** The border and padding on both sides, and the rows of the screen that the popup leaves free. */
const SIDES = 4;
const MARGIN = 4;

const fit = (text: string, width: number): string => truncateToWidth(text, Math.max(width, 0), "…", true);
const clamp = (value: number, most: number): number => Math.max(0, Math.min(value, most));

export class Popup implements Component, Focusable {
  readonly #tui: TUI;
  readonly #theme: Theme;
  readonly #keys: KeybindingsManager;
  readonly #actions: Actions;
  readonly #filter: Input;
  #bySize = false;
  #listing: Listing;
  #selected = 0;
  #top = 0;
  /** How many rows the body had when it was last drawn. */
  #page = 1;
  #reader: Reader | undefined;
  #reply: Reply | undefined;

  constructor(tui: TUI, theme: Theme, keys: KeybindingsManager, actions: Actions) {
    this.#tui = tui;
    this.#theme = theme;
    this.#keys = keys;
    this.#actions = actions;
    this.#filter = new Input({ placeholder: "type to filter", placeholderStyle: (text) => theme.fg("dim", text) });
    this.#listing = this.#list();
  }

  get focused(): boolean {
    return this.#filter.focused;
  }

  set focused(focused: boolean) {
    this.#filter.focused = focused;
  }

  get #row(): ListedItem | undefined {
    return this.#listing.rows[this.#selected];
  }

  #list(): Listing {
    return this.#actions.list({ filter: this.#filter.getValue(), bySize: this.#bySize });
  }

  invalidate(): void {}

  handleInput(data: string): void {
    this.#reply = undefined;
    try {
      this.#press(data);
    } catch (error) {
      this.#reply = { text: causeOf(error), level: "error", record: null };
    }
    this.#tui.requestRender();
  }

  handleMouse({ wheelDelta }: TuiMouseEvent): TuiMouseEventResult | undefined {
    if (!wheelDelta) return undefined;
    this.#move(wheelDelta);
    return { handled: true };
  }

  #press(data: string): void {
    const [keys, reader, row] = [this.#keys, this.#reader, this.#row];
    if (keys.matches(data, "tui.select.up")) this.#move(-1);
    else if (keys.matches(data, "tui.select.down")) this.#move(1);
    else if (keys.matches(data, "tui.select.pageUp")) this.#move(-this.#page);
    else if (keys.matches(data, "tui.select.pageDown")) this.#move(this.#page);
    else if (matchesKey(data, "home")) this.#move(Number.NEGATIVE_INFINITY);
    else if (matchesKey(data, "end")) this.#move(Number.POSITIVE_INFINITY);
    else if (matchesKey(data, "ctrl+r")) this.#act("restore");
    else if (matchesKey(data, "ctrl+u")) this.#run("undo");
    else if (matchesKey(data, "ctrl+p")) this.#act("pin");
    else if (keys.matches(data, "tui.select.cancel")) {
      if (reader) this.#reader = undefined;
      else this.#actions.close();
    } else if (reader) {
      if (keys.matches(data, "tui.input.tab"))
        this.#reader = { contents: reader.contents, showsStub: !reader.showsStub, top: 0 };
    } else if (keys.matches(data, "tui.select.confirm")) {
      this.#reader = row && { contents: this.#actions.open(row.ref), showsStub: false, top: 0 };
    } else {
      if (keys.matches(data, "tui.input.tab")) this.#bySize = !this.#bySize;
      else this.#filter.handleInput(data);
      this.#listing = this.#list();
      this.#selected = 0;
    }
  }

  #move(rows: number): void {
    const reader = this.#reader;
    if (reader) reader.top = clamp(reader.top + rows, (reader.wrapped?.lines.length ?? 0) - this.#page);
    else this.#selected = clamp(this.#selected + rows, this.#listing.rows.length - 1);
  }

  #act(verb: "restore" | "pin"): void {
    if (this.#row) this.#run(`${verb} ${this.#row.ref}`);
  }

  #run(command: string): void {
    this.#reply = this.#actions.run(command);
    if (!this.#reply.record) return;
    this.#reader = undefined;
    this.#listing = this.#list();
    this.#move(0);
  }

  render(outer: number): string[] {
    const [theme, reader, row] = [this.#theme, this.#reader, this.#row];
    const width = Math.max(outer - SIDES, 1);
    const head = reader
      ? [theme.bold(`${row?.ref} ${row?.what}`), this.#tabs(reader)]
      : [
          `${theme.bold("Out of the context")} ${theme.fg("muted", this.#listing.summary)}`,
          ...this.#filter.render(width),
        ];
    const foot = [...this.#status(width), ...wrapTextWithAnsi(this.#hints(), width)];
    // Four lines are borders.
    this.#page = Math.max(this.#tui.terminal.rows - MARGIN - 4 - head.length - foot.length, 1);
    const body = reader ? this.#text(reader, width) : this.#rows(width);
    const side = theme.fg("border", "│");
    const boxed = (lines: string[]) => lines.map((line) => `${side} ${fit(line, width)} ${side}`);
    const rule = (left: string, right: string, label = "") =>
      theme.fg("border", `${left}${label.slice(0, width).padStart(width + 1, "─")}─${right}`);
    const [at, of] = reader
      ? [reader.top + body.length, reader.wrapped?.lines.length]
      : [row ? this.#selected + 1 : 0, this.#listing.rows.length];
    return [
      rule("╭", "╮"),
      ...boxed(head),
      rule("├", "┤"),
      ...boxed(Array.from({ length: this.#page }, (_, index) => body[index] ?? "")),
      rule("├", "┤", ` ${at}/${of} `),
      ...boxed(foot),
      rule("╰", "╯"),
    ];
  }

  #rows(width: number): string[] {
    const [theme, { rows }] = [this.#theme, this.#listing];
    if (rows.length === 0)
      return [theme.fg("muted", this.#filter.getValue() ? "Nothing matches." : "Nothing is out of the context.")];
    const nearest = Math.min(Math.max(this.#top, this.#selected - this.#page + 1), this.#selected);
    this.#top = clamp(nearest, rows.length - this.#page);
    const shown = rows.slice(this.#top, this.#top + this.#page);
    // A shelved tool goes by its name, which is longer than a ref.
    const refWidth = Math.max(6, ...shown.map(({ ref }) => ref.length));
    return shown.map((row) => {
      const isSelected = row === this.#row;
      const figures = `${isSelected ? "→" : " "} ${row.ref.padEnd(refWidth)} ${row.size.padStart(5)}  ${row.when.padEnd(8)}  `;
      const room = width - visibleWidth(figures);
      // The selected row's reason is below, so a narrow screen can do without the column.
      const what = fit(row.what, room < 40 ? room : Math.floor(room / 2));
      const colour = isSelected ? "accent" : "muted";
      const reason = room < 40 ? "" : theme.fg(colour, ` ${row.reason}`);
      return theme.fg(colour, figures) + theme.fg(isSelected ? "accent" : "text", what) + reason;
    });
  }

  #text(reader: Reader, width: number): string[] {
    if (reader.wrapped?.width !== width) {
      const text = (reader.showsStub ? reader.contents.stub : reader.contents.original).replaceAll("\t", "   ");
      reader.wrapped = { width, lines: wrapTextWithAnsi(text, width) };
    }
    this.#move(0);
    return reader.wrapped.lines.slice(reader.top, reader.top + this.#page);
  }

  #tabs({ showsStub }: Reader): string {
    const tab = (label: string, isShown: boolean) =>
      isShown ? this.#theme.fg("accent", `[${label}]`) : this.#theme.fg("dim", ` ${label} `);
    return `${tab("Original", !showsStub)} ${tab("Sent instead", showsStub)}`;
  }

  /** The answer to the last key, or else the selected row's reason in full. */
  #status(width: number): string[] {
    const [reply, row] = [this.#reply, this.#row];
    if (!reply) return [this.#theme.fg("muted", row ? `${row.size} tokens, ${row.when}: ${row.reason}` : "")];
    return wrapTextWithAnsi(this.#theme.fg(reply.level === "info" ? "success" : reply.level, reply.text), width);
  }

  #hints(): string {
    const own = this.#reader
      ? [keyHint("tui.input.tab", "switch")]
      : [keyHint("tui.select.confirm", "open"), keyHint("tui.input.tab", this.#bySize ? "in order" : "by size")];
    const leave = keyHint("tui.select.cancel", this.#reader ? "back" : "close");
    const actions = [rawKeyHint("ctrl+r", "restore"), rawKeyHint("ctrl+u", "undo"), rawKeyHint("ctrl+p", "pin")];
    return [...own, ...actions, leave].join("  ");
  }
}

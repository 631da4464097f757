// Small pieces that several screens show.
import { h } from "../lib/dom.js";
import { letter } from "../lib/format.js";
import { STATES } from "../lib/wording.js";

export const badge = (label, kind) => h("span", { class: `badge ${kind}` }, label);

export function stateBadge(run) {
  const stopping = run.draining && { paused: "Pausing", cancelled: "Cancelling" }[run.state];
  return badge(stopping || STATES[run.state], run.state);
}

export const runName = (run) => run.name ?? `Run ${run.id.slice(-6)}`;

/** Each is [label, value, note]. */
export function figures(kind, ...entries) {
  const entry = ([label, value, note]) =>
    h("div", {}, h("dt", {}, label), h("dd", {}, value, note && h("small", {}, note)));
  return h("dl", { class: kind }, entries.map(entry));
}

/** The columns from `firstNumber` on hold numbers. */
export function table(label, headings, rows, firstNumber = Infinity) {
  const cell = (tag, scope, text, column) =>
    h(tag, { scope, class: column >= firstNumber && "number" }, text);
  const head = h(
    "tr",
    {},
    headings.map((text, column) => cell("th", "col", text, column)),
  );
  const row = (cells) =>
    h(
      "tr",
      {},
      cells.map((text, column) => (column ? cell("td", null, text, column) : cell("th", "row", text, 0))),
    );
  const grid = h("table", {}, h("thead", {}, head), h("tbody", {}, rows.map(row)));
  return h("div", { class: "scroll", tabindex: 0, role: "region", "aria-label": label }, grid);
}

export const folded = (summary, ...content) => h("details", {}, h("summary", {}, summary), content);

export function question({ context, text, options, gold, chosen }) {
  const option = (words, position) => {
    const own = letter(position);
    const kind = own === gold ? "right" : own === chosen && "wrong";
    const marks = [own === chosen && badge("Model’s answer", kind), own === gold && badge("Key", "right")];
    return h("li", { class: kind }, h("b", {}, own), h("span", { class: "given" }, words), marks);
  };
  return [
    context ? folded("Passage", h("p", { class: "given" }, context)) : null,
    h("p", { class: "given stem" }, text),
    h("ol", { class: "options" }, options.map(option)),
  ];
}

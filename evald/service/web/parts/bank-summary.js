// How an uploaded bank was read.
import { h } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { ROLES } from "../lib/wording.js";
import { figures, question, table } from "./display.js";

export function bankSummary({ name, summary }) {
  const sizes = Object.keys(summary.option_counts);
  const keys = Object.entries(summary.key_counts).map(([key, times]) => `${key}:\xa0${count(times)}`);
  const use = ({ name, role, detail }) => [name, [ROLES[role], detail ? h("small", {}, detail) : null]];
  const facts = figures(
    "facts",
    ["File", name, summary.sheet && `Sheet ${summary.sheet}`],
    ["Options per question", sizes.length > 1 ? `${sizes[0]} to ${sizes.at(-1)}` : sizes[0]],
    ["Keys", keys.join(" · ")],
  );
  return h(
    "section",
    { class: "card" },
    h("h2", { tabindex: -1 }, `Read ${counted(summary.questions, "question")}`),
    facts,
    summary.notes.map((note) => h("p", { class: "notice" }, note)),
    h(
      "div",
      { class: "pair" },
      h("div", {}, h("h3", {}, "The first question: is its key right?"), question(summary.first)),
      h("div", {}, h("h3", {}, "Columns"), table("Columns", ["Column", "Read as"], summary.columns.map(use))),
    ),
  );
}

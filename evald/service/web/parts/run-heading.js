// The heading that a run's screens share, with the links between them.
import { h } from "../lib/dom.js";
import { counted, moment } from "../lib/format.js";
import { runName } from "./display.js";

export function runHeading(run, current) {
  const tab = (label, href) => h("a", { href, "aria-current": label === current && "page" }, label);
  return h(
    "header",
    { class: "heading" },
    h("h1", {}, runName(run)),
    h("p", { class: "muted" }, `${counted(run.questions, "question")} · started ${moment(run.created)}`),
    h(
      "nav",
      { class: "tabs", "aria-label": "This run" },
      tab("Overview", `#/runs/${run.id}`),
      tab("Replies", `#/runs/${run.id}/replies`),
      tab("Report", `viewer.html#${run.id}`),
    ),
  );
}

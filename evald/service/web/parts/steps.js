// The heading of each step of setting up a run.
import { h } from "../lib/dom.js";

const STEPS = [
  ["Questions", "#/new"],
  ["Models", "#/new/models"],
  ["Review", "#/new/review"],
];

export function stepHeading(current, title, lead) {
  const step = ([name, href], index) =>
    h("li", { "aria-current": index === current && "step" }, index < current ? h("a", { href }, name) : name);
  const steps = h("ol", { class: "steps", "aria-label": "Steps" }, STEPS.map(step));
  return h("header", { class: "heading" }, steps, h("h1", {}, title), h("p", { class: "muted" }, lead));
}

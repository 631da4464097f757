// A reply's text with the spans that were read.
import { h } from "../lib/dom.js";

/** `spans` gives [start, end] or null for each kind. They count code points, and may overlap. */
export function markedText(text, spans) {
  const points = Array.from(text);
  const present = Object.entries(spans).filter(([, span]) => span);
  const cuts = [...new Set([0, points.length, ...present.flatMap(([, span]) => span)])].sort((a, b) => a - b);
  return cuts.slice(1).map((end, index) => {
    const start = cuts[index];
    const piece = points.slice(start, end).join("");
    const kinds = present.filter(([, [from, to]]) => from <= start && end <= to).map(([kind]) => kind);
    return kinds.length
      ? h("mark", { class: kinds.join(" "), title: `Read as the ${kinds.join(" and ")}` }, piece)
      : piece;
  });
}

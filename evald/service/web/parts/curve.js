// The calibration curve: a dot for each bin of confidence, whose area grows with its replies.
import { svg } from "../lib/dom.js";
import { counted, percent } from "../lib/format.js";

const [LEFT, TOP, SIDE] = [52, 14, 250];
const TICKS = [0, 0.2, 0.4, 0.6, 0.8, 1];

const x = (share) => LEFT + SIDE * share;
const y = (share) => TOP + SIDE * (1 - share);
const text = (words, left, top, attributes) => svg("text", { x: left, y: top, ...attributes }, words);

const frame = () => [
  svg("path", { class: "over", d: `M${x(0)} ${y(0)}H${x(1)}V${y(1)}Z` }),
  TICKS.map((tick) => [
    svg("path", { class: "grid", d: `M${x(0)} ${y(tick)}H${x(1)}M${x(tick)} ${y(0)}V${y(1)}` }),
    text(`${100 * tick}%`, x(tick), y(0) + 18),
    text(`${100 * tick}%`, x(0) - 7, y(tick) + 4, { class: "end" }),
  ]),
  svg("path", { class: "ideal", d: `M${x(0)} ${y(0)}L${x(1)} ${y(1)}` }),
  text("Underconfident", x(0) + 8, y(1) + 17, { class: "start" }),
  text("Overconfident", x(1) - 8, y(0) - 9, { class: "end" }),
  text("Stated confidence", x(0.5), y(0) + 37, { class: "axis" }),
  text("Answers that were right", -y(0.5), 11, { class: "axis", transform: "rotate(-90)" }),
];

export function curve(bins) {
  const total = bins.reduce((sum, bin) => sum + bin.n, 0);
  const dot = ({ n, accuracy, mean_confidence: confidence }) =>
    svg(
      "circle",
      { cx: x(confidence), cy: y(accuracy), r: Math.max(2.5, 13 * Math.sqrt(n / Math.max(total, 50))) },
      svg(
        "title",
        {},
        `${counted(n, "reply", "replies")} at ${percent(confidence)}: ${percent(accuracy)} right`,
      ),
    );
  const points = bins.map((bin) => `${x(bin.mean_confidence)},${y(bin.accuracy)}`).join(" ");
  const label = `Calibration curve of ${counted(total, "reply", "replies")}`;
  const attributes = { class: "curve", viewBox: "0 0 322 308", role: "img", "aria-label": label };
  return svg("svg", attributes, frame(), svg("polyline", { points }), bins.map(dot));
}

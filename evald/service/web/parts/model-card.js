// One model's running figures and curve.
import { withQuery } from "../lib/api.js";
import { h, refill } from "../lib/dom.js";
import { count, counted, decimal, dollars, percent, stated } from "../lib/format.js";
import { UNSCORED } from "../lib/wording.js";
import { curve } from "./curve.js";
import { figures, folded, table } from "./display.js";

function binTable(bins) {
  const row = (bin) => [
    `${bin.low ? "Over " : ""}${stated(bin.low)} to ${stated(bin.high)}%`,
    count(bin.n),
    percent(bin.mean_confidence),
    percent(bin.accuracy),
  ];
  return table("The curve’s points", ["Confidence", "Replies", "Mean", "Right"], bins.map(row), 1);
}

const metricList = (metrics) =>
  figures(
    "metrics",
    ["Accuracy", percent(metrics.accuracy)],
    ["Mean confidence", percent(metrics.mean_confidence)],
    ["Scored replies", count(metrics.n)],
    ["Calibration error", decimal(metrics.ece), "ECE; 0 is best"],
    ["Brier score", decimal(metrics.brier), "0 is best"],
    ["AUROC", decimal(metrics.auroc), "0.5 is chance"],
  );

export function modelCard(runId, name) {
  const [progress, drawing, numbers, bins] = [h("p", { class: "muted" }), h("div"), h("div"), h("div")];
  const link = (status) => h("a", { href: withQuery(`#/runs/${runId}/replies`, { model: name, status }) });
  const links = new Map(Object.keys(UNSCORED).map((status) => [status, link(status)]));
  const unscored = h("p", { class: "unscored" }, h("span", { class: "muted" }, "Not scored"), [
    ...links.values(),
  ]);
  const side = h("div", {}, numbers, unscored, folded("The curve as a table", bins));
  const heading = h("header", {}, h("h2", {}, name), progress);

  function update({ done, total, cost, metrics, statuses }) {
    refill(
      progress,
      `${count(done)} of ${counted(total, "reply", "replies")}`,
      cost != null && ` · ${dollars(cost)}`,
    );
    refill(drawing, curve(metrics.calibration));
    refill(numbers, metricList(metrics));
    refill(
      bins,
      metrics.n ? binTable(metrics.calibration) : h("p", { class: "muted" }, "No reply is scored yet."),
    );
    for (const [status, link] of links) {
      refill(link, `${UNSCORED[status]}: ${count(statuses[status])}`);
      link.hidden = !statuses[status];
    }
    unscored.hidden = !unscored.querySelector("a:not([hidden])");
  }

  return {
    node: h("section", { class: "card model" }, heading, h("div", { class: "plot" }, drawing, side)),
    update,
  };
}

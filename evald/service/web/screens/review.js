// Step 3: the estimate and the first prompt, and the button that spends money.
import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { clearDraft, draft, idempotencyKey } from "../lib/draft.js";
import { count, counted, dollars, duration } from "../lib/format.js";
import { actionButton, alertSlot, linkButton } from "../parts/controls.js";
import { figures, table } from "../parts/display.js";
import { stepHeading } from "../parts/steps.js";

function estimateCard(estimate) {
  const { cost, max_cost: cap } = estimate;
  const row = (each) => [each.model, dollars(each.cost), dollars(each.highest_cost)];
  const assumption =
    `This takes a reply to be ${count(estimate.assumed_output_tokens)} tokens long. A model that reasons at length ` +
    "costs more and takes longer. “Longest replies” is the cost if every reply ran to its ceiling.";
  return h(
    "section",
    { class: "card" },
    h("h2", {}, "Estimate"),
    figures(
      "tiles",
      ["Cost", dollars(cost), cap === null ? "No spending cap" : `Capped at ${dollars(cap)}`],
      ["Time", duration(estimate.seconds), "Roughly"],
      [
        "Requests",
        count(estimate.requests),
        `${counted(estimate.questions, "question")}, ${counted(estimate.models.length, "model")}`,
      ],
    ),
    cap !== null &&
      cost > cap &&
      h(
        "p",
        { class: "notice" },
        "The estimate is over the spending cap, so the run will probably stop early.",
      ),
    table("Estimate by model", ["Model", "Likely cost", "Longest replies"], estimate.models.map(row), 1),
    h("p", { class: "footnote" }, assumption),
  );
}

export async function reviewScreen({ signal }) {
  const [json, key] = [draft(), idempotencyKey()];
  if (!json.bank || !json.models.length) return location.replace("#/new/models");
  const heading = stepHeading(2, "Review and start", "Nothing has been sent to a model yet.");
  const buttons = (start) => h("div", { class: "buttons onward" }, linkButton("Back", "#/new/models"), start);
  let estimate;
  try {
    estimate = await api("v1/estimate", { json, signal });
  } catch (error) {
    if (![413, 422].includes(error.status)) throw error;
    return [heading, h("p", { class: "notice", role: "alert" }, error.message), buttons()];
  }

  async function start() {
    const run = await api("v1/runs", { json, headers: { "Idempotency-Key": key } });
    if (idempotencyKey() === key) clearDraft();
    if (!signal.aborted) location.replace(`#/runs/${run.id}`);
  }

  const alert = alertSlot();
  const prompt = h(
    "section",
    { class: "card" },
    h("h2", {}, "The first prompt"),
    h("pre", {}, estimate.first_prompt),
  );
  return [
    heading,
    estimateCard(estimate),
    prompt,
    alert,
    buttons(actionButton("Start the run", alert, start, "primary")),
  ];
}

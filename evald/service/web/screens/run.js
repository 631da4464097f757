// A run as it goes: progress, cost and each model's calibration.
import { api, download } from "../lib/api.js";
import { h, refill } from "../lib/dom.js";
import { follow } from "../lib/events.js";
import { count, counted, dollars } from "../lib/format.js";
import { plain } from "../lib/wording.js";
import { actionButton, alertSlot, linkButton } from "../parts/controls.js";
import { figures, stateBadge } from "../parts/display.js";
import { modelCard } from "../parts/model-card.js";
import { runActions } from "../parts/run-actions.js";
import { runHeading } from "../parts/run-heading.js";
import { reconnecting } from "../parts/states.js";

const READING_GUIDE =
  "A well-calibrated model’s dots lie on the dashed line. Larger dots hold more replies. " +
  "These figures have no margins of error: quote those of the report.";

const progress = (run) => [
  figures(
    "tiles",
    ["Replies", count(run.done), `of ${count(run.total)}`],
    [
      "Spent",
      dollars(run.cost),
      run.max_cost === null ? "No spending cap" : `Capped at ${dollars(run.max_cost)}`,
    ],
  ),
  h("progress", { class: run.state, max: run.total, value: run.done, "aria-label": "Replies" }),
];

function results(id) {
  const alert = alertSlot();
  const file = (label, path) => actionButton(label, alert, () => download(`v1/runs/${id}/${path}`));
  const buttons = [
    linkButton("Open the report", `viewer.html#${id}`, "primary"),
    file("Scores for Excel", "scores?format=xlsx"),
    file("Scores as CSV", "scores"),
    file("Raw replies", "journal"),
  ];
  const lead = h("p", { class: "muted" }, "Until the run has finished, these hold the replies so far.");
  const node = h(
    "section",
    { class: "card" },
    h("h2", {}, "Report and downloads"),
    lead,
    h("div", { class: "buttons" }, buttons),
    alert,
  );
  return { node, update: (run) => (lead.hidden = run.state === "done") };
}

export async function runScreen({ id, signal, refresh }) {
  let run = await api(`v1/runs/${id}`, { signal });
  const [state, connection, problems] = ["status", "status", "alert"].map((role) => h("div", { role }));
  const [alert, numbers, notes, noteCount] = [alertSlot(), h("div"), h("ul"), h("summary")];
  const remarks = h("details", {}, noteCount, notes);
  const actions = runActions(alert, (status) => (show(status), watch()));
  const [cards, files] = [run.models.map(({ model }) => modelCard(id, model)), results(id)];
  let watching;

  function show(status) {
    if (status.revision < run.revision) return; // an event overtook the answer to a button
    run = status;
    refill(state, stateBadge(run));
    refill(numbers, progress(run));
    refill(
      problems,
      run.problems.map((problem) => h("p", { class: "notice" }, plain(problem))),
    );
    refill(noteCount, `${counted(run.notes.length, "note")} on this run`);
    refill(
      notes,
      run.notes.map((note) => h("li", {}, plain(note))),
    );
    remarks.hidden = !run.notes.length;
    actions.update(run);
    files.update(run);
    cards.forEach((card, index) => card.update(run.models[index]));
  }

  // A hidden tab lets go, as a browser has only six connections to one server.
  function watch() {
    watching?.abort();
    watching = new AbortController();
    refill(connection);
    if (document.hidden) return;
    const onConnection = (connected) => refill(connection, !connected && reconnecting());
    follow(run, AbortSignal.any([signal, watching.signal]), { onStatus: show, onConnection }).catch(
      () => signal.aborted || refresh(),
    );
  }

  document.addEventListener("visibilitychange", watch, { signal });
  show(run);
  watch();
  const top = h("div", { class: "spread" }, state, actions.node);
  return [
    runHeading(run, "Overview"),
    connection,
    h("section", { class: "card status", "aria-label": "Progress" }, top, alert, numbers, problems, remarks),
    h(
      "div",
      { class: "models" },
      cards.map(({ node }) => node),
    ),
    h("p", { class: "footnote" }, READING_GUIDE),
    files.node,
  ];
}

// Pause, resume, cancel and delete: each is offered only in the states that allow it.
import { api, request } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { dollars } from "../lib/format.js";
import { actionButton, confirmed, field, numberIn, numberInput } from "./controls.js";
import { runName } from "./display.js";

/** `onChange` gets the run's new status. */
export function runActions(alert, onChange) {
  let run;
  const send = async (verb, json = {}) => onChange(await api(`v1/runs/${run.id}/${verb}`, { json }));

  async function resume() {
    if (run.state === "paused" || run.max_cost === null) return send("resume");
    const highest = (await api("v1/endpoints")).limits.max_cost;
    const cap = numberInput({ min: 0, max: highest ?? 1e9, placeholder: run.max_cost });
    const hint = `For the whole run, of which ${dollars(run.cost)} is spent.${highest === null ? "" : ` At most ${dollars(highest)}.`}`;
    const body = [h("p", {}, "Only what remains is asked."), field("Spending cap, in US dollars", cap, hint)];
    if (await confirmed({ title: "Resume this run?", body, yes: "Resume", no: "Not now", kind: "primary" })) {
      await send("resume", { max_cost: numberIn(cap) });
    }
  }

  async function cancel() {
    const body = h("p", {}, "It cannot be resumed. The replies so far are kept.");
    if (await confirmed({ title: "Cancel this run?", body, yes: "Cancel the run", no: "Keep it" }))
      await send("cancel");
  }

  async function remove() {
    const body = h(
      "p",
      {},
      h("b", {}, runName(run)),
      " is deleted for everyone, with its replies. This cannot be undone.",
    );
    if (!(await confirmed({ title: "Delete this run?", body, yes: "Delete the run", no: "Keep it" }))) return;
    await request(`v1/runs/${run.id}`, { method: "DELETE" });
    location.replace("#/runs");
  }

  const offers = [
    [actionButton("Pause", alert, () => send("pause")), ["queued", "running"]],
    [actionButton("Resume", alert, resume, "primary"), ["paused", "failed"]],
    [actionButton("Cancel", alert, cancel), ["queued", "running", "paused", "failed"]],
    [actionButton("Delete", alert, remove), ["paused", "failed", "done", "cancelled"]],
  ];
  const node = h(
    "div",
    { class: "buttons", tabindex: -1 },
    offers.map(([button]) => button),
  );

  function update(status) {
    run = status;
    const focused = document.activeElement;
    for (const [button, states] of offers) button.hidden = !states.includes(run.state);
    if (node.contains(focused) && focused.hidden) node.focus();
  }

  return { node, update };
}

// Every run, newest first, kept fresh.
import { api, withQuery } from "../lib/api.js";
import { fill, h, refill } from "../lib/dom.js";
import { sleep } from "../lib/events.js";
import { count, dollars, moment } from "../lib/format.js";
import { linkButton } from "../parts/controls.js";
import { runName, stateBadge } from "../parts/display.js";
import { empty, reconnecting } from "../parts/states.js";

const PAGE = 20;
const REFRESH_MS = 2000;

function runRow(first) {
  const [state, progress, cost] = [h("div"), h("div"), h("div", { class: "number" })];
  const name = h("a", { href: `#/runs/${first.id}` }, runName(first));
  const models = first.models.map(({ model }) => model).join(", ");
  const about = h("div", {}, name, h("small", {}, models), h("small", {}, moment(first.created)));

  function update(run) {
    refill(state, stateBadge(run));
    const bar = h("progress", { class: run.state, max: run.total, value: run.done, "aria-label": "Replies" });
    refill(progress, bar, h("small", {}, `${count(run.done)} of ${count(run.total)}`));
    refill(cost, dollars(run.cost));
  }

  return { node: h("li", {}, about, state, progress, cost), update };
}

export async function runsScreen({ query, signal }) {
  const cursor = query.get("cursor");
  const load = () => api(withQuery("v1/runs", { limit: PAGE, cursor }), { signal });
  const [list, rest, connection] = [h("ul", { class: "runs" }), h("div"), h("div", { role: "status" })];
  let rows = new Map();

  function show({ runs, next }) {
    const before = [...rows.keys()].join();
    rows = new Map(runs.map((run) => [run.id, rows.get(run.id) ?? runRow(run)]));
    for (const run of runs) rows.get(run.id).update(run);
    if ([...rows.keys()].join() !== before) {
      const focused = document.activeElement;
      fill(
        list,
        [...rows.values()].map(({ node }) => node),
      );
      if (list.contains(focused)) focused.focus({ preventScroll: true });
    }
    const pager = [
      cursor && linkButton("Newest runs", "#/runs"),
      next && linkButton("Older runs", `#/runs?cursor=${next}`),
    ];
    const invitation =
      "Upload your questions and choose the models. You see the cost before anything is sent.";
    const none = empty("No runs yet", invitation, linkButton("Set up the first run", "#/new", "primary"));
    refill(rest, runs.length || cursor ? h("div", { class: "buttons pager" }, pager) : none);
  }

  async function keepFresh() {
    while ((await sleep(REFRESH_MS), !signal.aborted)) {
      if (document.hidden) continue;
      const page = await load().catch(() => null);
      refill(connection, !page && reconnecting());
      if (page) show(page);
    }
  }

  show(await load());
  keepFresh();
  const heading = h(
    "header",
    { class: "heading spread" },
    h("h1", {}, "Runs"),
    linkButton("New run", "#/new", "primary"),
  );
  return [heading, connection, list, rest];
}

// A run's replies, a page at a time. The filters are in the address.
import { api, withQuery } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { isAtRest } from "../lib/events.js";
import { count, counted } from "../lib/format.js";
import { UNSCORED } from "../lib/wording.js";
import { field, linkButton, select } from "../parts/controls.js";
import { replyCard } from "../parts/reply-card.js";
import { runHeading } from "../parts/run-heading.js";
import { empty } from "../parts/states.js";

const PAGE = 10;

export async function repliesScreen({ id, query, signal, refresh }) {
  const filters = Object.fromEntries(["order", "model", "status"].map((name) => [name, query.get(name)]));
  const offset = Number(query.get("offset")) || 0;
  const [run, { total, replies }] = await Promise.all([
    api(`v1/runs/${id}`, { signal }),
    api(withQuery(`v1/runs/${id}/replies`, { ...filters, offset, limit: PAGE }), { signal }),
  ]);
  const address = (changes) => withQuery(`#/runs/${id}/replies`, { ...filters, ...changes });

  function filter(label, name, choices) {
    const onchange = ({ target }) => (location.hash = address({ [name]: target.value }));
    return field(label, select(choices, filters[name], { id: `filter-${name}`, onchange }));
  }

  const controls = h(
    "div",
    { class: "fields filters" },
    filter("Order", "order", [
      ["", "Confident and wrong first"],
      ["question", "As in the question file"],
    ]),
    filter("Model", "model", [["", "All models"], ...run.models.map(({ model }) => [model, model])]),
    filter("Show", "status", [["", "All replies"], ["ok", "Scored"], ...Object.entries(UNSCORED)]),
  );
  const top = [runHeading(run, "Replies"), controls];
  // The list holds still while it is being read.
  const again =
    !isAtRest(run) &&
    h("button", { type: "button", class: "button", onclick: refresh }, "Look for new replies");
  if (!run.done) return [...top, empty("No replies yet", "No model has replied in this run.", again)];
  if (!replies.length) {
    return [
      ...top,
      empty("No replies match", "Try other filters.", linkButton("Show all replies", `#/runs/${id}/replies`)),
    ];
  }

  const end = offset + replies.length;
  const place = `${count(offset + 1)} to ${count(end)} of ${counted(total, "reply", "replies")}`;
  const pager = h(
    "nav",
    { class: "buttons pager", "aria-label": "Pages" },
    offset > 0 && linkButton("Previous", address({ offset: Math.max(offset - PAGE, 0) })),
    end < total && linkButton("Next", address({ offset: end })),
  );
  const line = h("div", { class: "spread" }, h("p", { class: "footnote" }, place), again);
  return [...top, line, ...replies.map((reply) => replyCard(run, reply)), pager];
}

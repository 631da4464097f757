// What stands in for content that is coming, absent or out of reach.
import { h } from "../lib/dom.js";
import { linkButton } from "./controls.js";

export const loading = (message) => h("p", { class: "loading", role: "status" }, message);

export const empty = (title, text, action) =>
  h("div", { class: "empty" }, h("h2", {}, title), h("p", { class: "muted" }, text), action);

export const reconnecting = () =>
  h("p", { class: "notice" }, "The connection was lost, so this may be out of date. Reconnecting…");

export function failure(error, retry) {
  const gone = error.status === 404;
  const next = gone
    ? linkButton("See all runs", "./#/runs")
    : h("button", { type: "button", class: "button", onclick: retry }, "Try again");
  const heading = h("h1", {}, gone ? "Not found" : "This could not be loaded");
  return [h("div", { class: "empty" }, heading, h("p", { role: "alert" }, error.message), next)];
}

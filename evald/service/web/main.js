// Shows the screen that the address names. All that a reload needs is in the address or in the tab's storage.
import { clearDraft } from "./lib/draft.js";
import { forgetToken, token } from "./lib/token.js";
import { failure, loading } from "./parts/states.js";
import { bankScreen } from "./screens/bank.js";
import { modelsScreen } from "./screens/models.js";
import { repliesScreen } from "./screens/replies.js";
import { reviewScreen } from "./screens/review.js";
import { runScreen } from "./screens/run.js";
import { runsScreen } from "./screens/runs.js";
import { signInScreen } from "./screens/sign-in.js";

// A screen takes {id, query, signal, refresh} and gives its nodes, or nothing if it has gone elsewhere.
const SCREENS = [
  [/^(?:\/|\/runs)?$/, runsScreen],
  [/^\/new$/, bankScreen],
  [/^\/new\/models$/, modelsScreen],
  [/^\/new\/review$/, reviewScreen],
  [/^\/runs\/(\w+)$/, runScreen],
  [/^\/runs\/(\w+)\/replies$/, repliesScreen],
];

const main = document.querySelector("main");
const menu = document.querySelector(".masthead nav");
let visit, scrollTimer;

function build(signal) {
  if (!token()) return signInScreen({ refresh: show });
  const [path, search] = location.hash.slice(1).split("?");
  for (const [pattern, screen] of SCREENS) {
    const match = pattern.exec(path);
    if (match) return screen({ id: match[1], query: new URLSearchParams(search), signal, refresh: show });
  }
  throw Object.assign(new Error("There is no such page."), { status: 404 });
}

async function show() {
  visit?.abort();
  clearTimeout(scrollTimer);
  const { signal } = (visit = new AbortController());
  const focused = document.activeElement?.id;
  showMenu();
  main.setAttribute("aria-busy", "true");
  main.replaceChildren(loading("Loading…"));
  let nodes;
  try {
    nodes = await build(signal);
  } catch (error) {
    nodes = failure(error, show);
  }
  if (signal.aborted || !nodes) return;
  main.replaceChildren(...nodes.filter(Boolean));
  main.removeAttribute("aria-busy");
  const heading = main.querySelector("h1");
  document.title = `${heading.textContent} · evald`;
  heading.tabIndex = -1;
  // A filter keeps the focus while its results change.
  const kept = [...main.querySelectorAll("[id]")].find((node) => node.id === focused);
  (kept ?? main.querySelector("[type=password]") ?? heading).focus({ preventScroll: true });
  scrollTo(0, history.state?.scrollY ?? 0);
}

function showMenu() {
  menu.hidden = !token();
  const section = location.hash.startsWith("#/new") ? "#/new" : "#/runs";
  for (const link of menu.querySelectorAll("a")) link.setAttribute("aria-current", link.hash === section);
}

// The browser would restore the scroll before a screen has loaded.
history.scrollRestoration = "manual";
addEventListener("scroll", () => {
  clearTimeout(scrollTimer);
  if (!main.hasAttribute("aria-busy"))
    scrollTimer = setTimeout(() => history.replaceState({ scrollY }, ""), 100);
});

document.querySelector("#sign-out").addEventListener("click", () => {
  clearDraft();
  forgetToken();
});
addEventListener("hashchange", show);
addEventListener("signed-out", show);
show();

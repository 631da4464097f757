// Shows a run's report in a frame that cannot reach the token.
import { download, request } from "./lib/api.js";
import { h } from "./lib/dom.js";
import { token } from "./lib/token.js";
import { actionButton, alertSlot } from "./parts/controls.js";
import { failure, loading } from "./parts/states.js";

const id = location.hash.slice(1).replace(/\W/g, "");
const [runPage, report] = [`./#/runs/${id}`, `v1/runs/${id}/report`];
const main = document.querySelector("main");

function framed(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  // Those files are in the zip. And in the frame, a bare "#part" would mean a part of this page.
  for (const links of page.querySelectorAll(".downloads")) links.remove();
  for (const link of page.querySelectorAll('a[href^="#"]'))
    link.href = `about:srcdoc${link.getAttribute("href")}`;
  const srcdoc = `<!doctype html>${page.documentElement.outerHTML}`;
  return h("iframe", { title: "Calibration report", sandbox: "allow-scripts", srcdoc });
}

async function show() {
  const alert = alertSlot();
  const save = actionButton("Download with figures", alert, () => download(`${report}?format=zip`));
  const back = h("a", { href: runPage }, "← Back to the run");
  document.querySelector("header").replaceChildren(back, h("h1", { class: "unseen" }, "Report"), save, alert);
  main.replaceChildren(loading("Drawing the report. This can take a minute…"));
  try {
    main.replaceChildren(framed(await (await request(report)).text()));
  } catch (error) {
    main.replaceChildren(...failure(error, show));
  }
}

const signIn = () => location.replace(runPage);
addEventListener("signed-out", signIn);
addEventListener("hashchange", () => location.reload());
(token() ? show : signIn)();

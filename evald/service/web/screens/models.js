// Step 2: the models, and the few options that are safe to set.
import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { changeDraft, draft } from "../lib/draft.js";
import { dollars } from "../lib/format.js";
import { plain } from "../lib/wording.js";
import {
  alertSlot,
  checkbox,
  field,
  linkButton,
  numberIn,
  numberInput,
  showError,
} from "../parts/controls.js";
import { folded, table } from "../parts/display.js";
import { empty } from "../parts/states.js";
import { stepHeading } from "../parts/steps.js";

/** A list to tick if the operator has made one, and otherwise a field for names. */
function endpointPicker({ name, description, models }, earlier) {
  const prefix = `${name}/`;
  const before = earlier
    .filter((model) => model.startsWith(prefix))
    .map((model) => model.slice(prefix.length));
  const boxes = models?.map((value) =>
    h("input", { type: "checkbox", value, checked: before.includes(value) }),
  );
  const typed = h("input", {
    value: before.join(", "),
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
  });
  const names = () =>
    boxes?.filter((box) => box.checked).map((box) => box.value) ??
    typed.value.split(/[,;]/).map((model) => model.trim());
  const node = h(
    "fieldset",
    {},
    h("legend", {}, name, h("small", {}, plain(description))),
    boxes?.map((box) => checkbox(box.value, box)) ??
      field("Model names", typed, "As the provider spells them, with commas between."),
  );
  return { node, chosen: () => [...new Set(names())].filter(Boolean).map((model) => prefix + model) };
}

function optionFields(given, highestCap) {
  const limit = numberInput({ min: 1, max: 1e9, whole: true, value: given.limit, placeholder: "All" });
  const samples = numberInput({ min: 1, max: 1000, whole: true, value: given.samples, placeholder: 1 });
  const cap = numberInput({
    min: 0,
    max: highestCap ?? 1e9,
    value: given.max_cost,
    placeholder: highestCap ?? "None",
  });
  const name = h("input", {
    value: given.name,
    maxlength: 200,
    placeholder: "The file’s name",
    autocomplete: "off",
  });
  const node = h(
    "div",
    { class: "fields four" },
    field("Questions to ask", limit, "The first so many. Try a few before a large run."),
    field("Samples per question", samples, "Asking again shows how steady a model is."),
    field("Spending cap, in US dollars", cap, highestCap === null ? null : `At most ${dollars(highestCap)}.`),
    field("Name of the run", name),
  );
  const values = () => ({
    limit: numberIn(limit),
    samples: numberIn(samples),
    max_cost: numberIn(cap),
    name: name.value.trim() || undefined,
  });
  return { node, values };
}

export async function modelsScreen({ signal }) {
  if (!draft().bank) return location.replace("#/new");
  const { endpoints, limits } = await api("v1/endpoints", { signal });
  const pickers = endpoints
    .filter(({ ready }) => ready)
    .map((offer) => endpointPicker(offer, draft().models));
  const absent = endpoints.filter(({ ready }) => !ready).map(({ name, problem }) => [name, problem]);
  const others =
    absent.length > 0 &&
    folded("Providers that are not set up", table("Providers", ["Provider", "What it needs"], absent));
  const heading = stepHeading(
    1,
    "Choose models",
    "Each model is asked the same questions, and how confident it is.",
  );
  if (!pickers.length) {
    return [
      heading,
      empty("No provider is set up", "Ask the person who runs this service to add one."),
      others && h("div", { class: "card" }, others),
    ];
  }

  const [alert, options] = [alertSlot(), optionFields(draft(), limits.max_cost)];
  const keep = () => changeDraft({ models: pickers.flatMap(({ chosen }) => chosen()), ...options.values() });

  function onsubmit(event) {
    event.preventDefault();
    keep();
    if (draft().models.length) location.hash = "#/new/review";
    else showError(alert, new Error("Choose at least one model."));
  }

  const choices = h(
    "div",
    { class: "endpoints" },
    pickers.map(({ node }) => node),
  );
  const form = h(
    "form",
    { onsubmit, oninput: keep },
    h("section", { class: "card" }, h("h2", {}, "Models"), choices, others),
    h("section", { class: "card" }, h("h2", {}, "Options"), options.node),
    alert,
    h(
      "div",
      { class: "buttons onward" },
      linkButton("Back", "#/new"),
      h("button", { class: "button primary" }, "See the estimate"),
    ),
  );
  return [heading, form];
}

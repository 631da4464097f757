// Labelled fields, buttons that wait for the daemon, and the dialog that asks first.
import { fill, h } from "../lib/dom.js";
import { count, typedNumber } from "../lib/format.js";

let fields = 0;

export function field(label, control, hint) {
  control.id ||= `field-${++fields}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  const help = hint && h("small", { id: `${control.id}-hint` }, hint);
  return h("div", { class: "field" }, h("label", { for: control.id }, label), control, help);
}

export const checkbox = (label, input) => h("label", { class: "check" }, input, h("span", {}, label));

/** `choices` are [value, label] pairs. */
export function select(choices, chosen, attributes = {}) {
  const option = ([value, label]) => h("option", { value, selected: value === String(chosen ?? "") }, label);
  return h("select", attributes, choices.map(option));
}

/** Not type="number", which in some browsers drops a typed comma and so turns 2,5 into 25. */
export function numberInput({ min, max, whole = false, ...attributes }) {
  const input = h("input", { inputmode: whole ? "numeric" : "decimal", autocomplete: "off", ...attributes });
  const advice = `Enter a ${whole ? "whole " : ""}number from ${min} to ${count(max)}, with no thousands separator.`;
  function check() {
    const number = numberIn(input);
    const fits =
      number === undefined || (number >= min && number <= max && (!whole || Number.isInteger(number)));
    input.setCustomValidity(fits ? "" : whole ? advice : `${advice} Use two decimals at most.`);
  }
  input.addEventListener("input", check);
  check();
  return input;
}

export const numberIn = (input) => (input.value.trim() ? typedNumber(input.value) : undefined);

export const alertSlot = () => h("div", { role: "alert" });

export function showError(alert, error) {
  if (error.name === "AbortError") return;
  fill(alert, h("p", { class: "notice" }, error.message));
  alert.scrollIntoView({ block: "nearest" });
}

/** A listener that does `work` once at a time. `disabled` would cost the button its focus. */
export function guarded(button, alert, work) {
  return async (event) => {
    event.preventDefault();
    // A double click's second half may land on a button that has just appeared, such as Start or Resume.
    if (event.detail > 1 || button.hasAttribute("aria-disabled")) return;
    button.setAttribute("aria-disabled", "true");
    fill(alert);
    try {
      await work();
    } catch (error) {
      showError(alert, error);
    }
    button.removeAttribute("aria-disabled");
  };
}

export function actionButton(label, alert, work, kind = "") {
  const button = h("button", { type: "button", class: `button ${kind}` }, label);
  button.addEventListener("click", guarded(button, alert, work));
  return button;
}

export const linkButton = (label, href, kind = "") => h("a", { class: `button ${kind}`, href }, label);

/** Resolves to whether the person agreed. */
export function confirmed({ title, body, yes, no, kind = "danger" }) {
  const decline = h("button", { type: "button", class: "button", onclick: () => dialog.close() }, no);
  const buttons = h(
    "div",
    { class: "buttons" },
    decline,
    h("button", { class: `button ${kind}`, value: "yes" }, yes),
  );
  const form = h("form", { method: "dialog" }, h("h2", { id: "asking" }, title), body, buttons);
  const dialog = h("dialog", { "aria-labelledby": "asking" }, form);
  document.querySelector("main").append(dialog); // so that it goes when the screen does
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}

// Asks for the token, and keeps it only once the daemon has taken it.
import { request } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { keepToken } from "../lib/token.js";
import { alertSlot, checkbox, field, guarded } from "../parts/controls.js";

const REFUSED = "That is not this service’s token. Check that you copied all of it.";

export function signInScreen({ refresh }) {
  const input = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const remember = h("input", { type: "checkbox" });
  const [alert, button] = [alertSlot(), h("button", { class: "button primary" }, "Sign in")];

  async function signIn() {
    const bearer = input.value.trim();
    if (/[^ -~]/.test(bearer)) throw new Error(REFUSED); // no header could carry it
    await request("v1/endpoints", { bearer }).catch((error) => {
      throw error.status === 401 ? new Error(REFUSED) : error;
    });
    keepToken(bearer, remember.checked);
    refresh();
  }

  const form = h(
    "form",
    { class: "card", onsubmit: guarded(button, alert, signIn) },
    h("input", { hidden: true, autocomplete: "username", value: "evald" }), // for password managers
    field("Access token", input, "Ask the person who runs this service for it."),
    checkbox("Remember it on this device", remember),
    alert,
    button,
  );
  const lead = h(
    "p",
    { class: "muted" },
    "Ask a model your own questions, and see whether it is right as often as it says.",
  );
  return [h("div", { class: "welcome" }, h("h1", {}, "Can a model’s confidence be trusted?"), lead, form)];
}

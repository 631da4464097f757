// The form in which a person says what a reply really states.
import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { letter, stated } from "../lib/format.js";
import { alertSlot, field, guarded, numberIn, numberInput, select } from "./controls.js";

function onScale(scale) {
  const [low, high] = scale.split("-");
  return `The model was asked for ${low} to ${high}, where ${0.8 * high} is 80%.`;
}

export function correctionForm(runId, reply, onSaved) {
  const choice = (words, position) => {
    const shown = reply.order ? ` (shown as ${letter(reply.order.indexOf(letter(position)))})` : "";
    return [letter(position), `${letter(position)}${shown}. ${words}`];
  };
  const answer = select([["", "It gives no answer"], ...reply.options.map(choice)], reply.answer);
  const before = reply.confidence === null ? "" : stated(reply.confidence);
  const confidence = numberInput({ min: 0, max: 100, value: before });
  const [alert, save] = [alertSlot(), h("button", { class: "button primary" }, "Save the correction")];

  function typedConfidence() {
    if (confidence.value === before) return reply.confidence; // which may have more decimals than are shown
    const typed = numberIn(confidence);
    return typed === undefined ? null : Number((typed / 100).toFixed(4));
  }

  async function submit() {
    const { model, question_id, sample } = reply;
    const json = { model, question_id, sample, answer: answer.value || null, confidence: typedConfidence() };
    await api(`v1/runs/${runId}/corrections`, { json });
    await onSaved();
  }

  return h(
    "form",
    { onsubmit: guarded(save, alert, submit) },
    h(
      "p",
      { class: "muted" },
      "Enter what the reply says, even if it is wrong. The reply itself is never changed.",
    ),
    h(
      "div",
      { class: "fields" },
      field("Answer", answer),
      field("Confidence, in percent", confidence, `${onScale(reply.scale)} Leave it empty if none is given.`),
    ),
    alert,
    save,
  );
}

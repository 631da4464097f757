// One reply: its question, its text with the spans marked, and what was read in it.
import { api, withQuery } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { stated } from "../lib/format.js";
import { UNSCORED } from "../lib/wording.js";
import { correctionForm } from "./correction.js";
import { badge, folded, question } from "./display.js";
import { markedText } from "./marked-text.js";

const READERS = { person: "corrected by a person", llm: "read by a model" };

function verdict(reply) {
  if (reply.status !== "ok") return badge(UNSCORED[reply.status], "unread");
  const words = `${reply.correct ? "Right" : "Wrong"}, ${stated(reply.confidence)}% confident`;
  return badge(words, reply.correct ? "right" : "wrong");
}

function reading(label, kind, value, reader) {
  const source = READERS[reader] && h("span", { class: "muted" }, ` (${READERS[reader]})`);
  return h(
    "span",
    {},
    h("span", { class: `legend ${kind}` }, label),
    " ",
    h("b", {}, value ?? "none"),
    source,
  );
}

function replyText(reply) {
  const spans = { answer: reply.answer_span, confidence: reply.confidence_span };
  const confidence = reply.confidence === null ? null : `${stated(reply.confidence)}%`;
  return [
    reply.order &&
      h(
        "p",
        { class: "muted" },
        `The model saw the options in the order ${[...reply.order].join(", ")}, lettered again from A.`,
      ),
    reply.reasoning ? folded("Reasoning", h("pre", {}, reply.reasoning)) : null,
    reply.text
      ? h("pre", {}, markedText(reply.text, spans))
      : h("p", { class: "muted" }, "The reply has no text."),
    h(
      "p",
      { class: "readings" },
      reading("Answer", "answer", reply.answer, reply.answer_by),
      reading("Confidence", "confidence", confidence, reply.confidence_by),
    ),
  ];
}

async function fetchAgain(runId, { model, question_id, sample }) {
  for (let offset = 0; ; offset += 200) {
    const query = { model, question_id, order: "question", limit: 200, offset };
    const { replies } = await api(withQuery(`v1/runs/${runId}/replies`, query));
    const found = replies.find((reply) => reply.sample === sample);
    if (found) return found;
    if (!replies.length) throw new Error("The correction is saved. Reload the page to see it.");
  }
}

export function replyCard(run, first) {
  const card = h("article", { class: "card reply" });
  const sampled = run.models.some((model) => model.total > run.questions);

  // A corrected reply stays where it is, so that the reader keeps their place.
  async function onSaved() {
    show(await fetchAgain(run.id, first));
    const saved = h(
      "p",
      { class: "saved", tabindex: -1 },
      "Saved. The scores and the report now use this reading.",
    );
    card.append(saved);
    saved.focus();
  }

  function show(reply) {
    const source = h(
      "span",
      { class: "muted" },
      h("bdi", {}, reply.model),
      sampled && ` · sample ${reply.sample}`,
    );
    return fill(
      card,
      h("header", {}, h("h2", {}, "Question ", h("bdi", {}, reply.question_id)), source, verdict(reply)),
      h(
        "div",
        { class: "pair" },
        h("div", {}, question({ ...reply, text: reply.question, chosen: reply.answer })),
        h("div", {}, replyText(reply)),
      ),
      folded("Correct this reading", correctionForm(run.id, reply, onSaved)),
    );
  }

  return show(first);
}

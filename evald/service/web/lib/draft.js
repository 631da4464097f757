// The run that is being set up: the body of its submission, kept for this tab. It holds no question text.

const KEY = "evald.draft";

const stored = () => JSON.parse(sessionStorage.getItem(KEY)) ?? { submission: { models: [] } };

export const draft = () => stored().submission;

/** One for each state of the draft, so sending it again, even after a reload, cannot start a second run. */
export const idempotencyKey = () => stored().key;

export function changeDraft(changes) {
  const submission = { ...draft(), ...changes };
  if (JSON.stringify(submission) === JSON.stringify(draft())) return;
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  sessionStorage.setItem(KEY, JSON.stringify({ submission, key }));
}

export const clearDraft = () => sessionStorage.removeItem(KEY);

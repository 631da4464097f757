// The page's words for the daemon's terms.

export const STATES = {
  queued: "Waiting",
  running: "Running",
  paused: "Paused",
  done: "Finished",
  failed: "Stopped",
  cancelled: "Cancelled",
};

export const UNSCORED = {
  no_confidence: "No confidence",
  no_answer: "No answer",
  truncated: "Cut off",
  refused: "Refused",
};

export const ROLES = {
  question: "Question",
  answer: "Answer key",
  options: "Options",
  id: "Question id",
  context: "Passage",
  difficulty: "Difficulty",
  field: "Kept for breakdowns",
  dropped: "Left out",
};

export const KEY_BASES = {
  0: "Number, from 0",
  1: "Number, from 1",
  letter: "Letter",
  text: "Option’s text",
};

// Some messages advise a command-line option. Here they point to the field that does the same.
const REWORDINGS = [
  [/: --column question=2 .*/, " in the fields below"],
  [
    /(?:with )?--column (\w+)=NAME(?: for each| \(repeated[^)]*\))?/g,
    (_, role) => `in the field “${ROLES[role]}” below`,
  ],
  [/Pass (?=--key-base)/, "Set “Keys are written as” below to "],
  [/--key-base (0|1|letter|text)/g, (_, base) => `“${KEY_BASES[base]}”`],
  [/with --sheet/, "in the field “Sheet” below"],
  [/, given by --base-url/, ""],
  [/\bmax_cost\b/g, "spending cap"],
];

export function plain(message) {
  const reworded = REWORDINGS.reduce((text, [pattern, words]) => text.replace(pattern, words), message);
  // A file's or a model's name keeps its case.
  return reworded.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase()).replace(/(?<=[\w'")”])$/, ".");
}

// Where a person says what a bank's columns are, if evald could not tell or told wrongly.
import { fill, h } from "../lib/dom.js";
import { KEY_BASES, ROLES } from "../lib/wording.js";
import { field, select } from "./controls.js";
import { folded } from "./display.js";

export function columnForm(given, onSubmit) {
  const text = (name, list) => h("input", { name, list, value: given[name], autocomplete: "off" });
  const column = (role, hint) => field(ROLES[role], text(role, "column-names"), hint);
  const names = h("datalist", { id: "column-names" });
  const keyBase = select([["", "Work it out"], ...Object.entries(KEY_BASES)], given.key_base, {
    name: "key_base",
  });
  const options = h("textarea", { name: "options", rows: 4 }, [given.options ?? []].flat().join("\n"));
  const form = h(
    "form",
    { onsubmit: (event) => (event.preventDefault(), onSubmit()) },
    h(
      "p",
      { class: "muted" },
      "Give a column’s heading, or its number from 1. evald works out what you leave empty.",
    ),
    h(
      "div",
      { class: "fields" },
      column("question"),
      column("answer"),
      field("Keys are written as", keyBase, "Counted from 0, the key 2 means C. From 1, it means B."),
      h("div", { class: "tall" }, field(ROLES.options, options, "One column a line, in order.")),
      column("id"),
      column("context", "Shown above the question."),
      column("difficulty", "The share of people who were right."),
      field("Sheet", text("sheet"), "For a workbook with several."),
    ),
    names,
    h("button", { class: "button" }, "Read the file again"),
  );

  function hints() {
    const typed = [...new FormData(form)].map(([name, value]) => [name, value.trim()]);
    const found = Object.fromEntries(typed.filter(([, value]) => value));
    if (/^\d$/.test(found.key_base)) found.key_base = Number(found.key_base);
    if (found.options) {
      const lines = found.options.split(/\s*\n\s*/);
      found.options = lines.length > 1 ? lines : lines[0];
    }
    return found;
  }

  const node = folded("Name the columns yourself", form);
  node.className = "card";
  return {
    node,
    hints,
    clear: () => [...form.elements].forEach((control) => (control.value = "")),
    suggest: (columns) =>
      fill(
        names,
        columns.map(({ name }) => h("option", { value: name })),
      ),
  };
}

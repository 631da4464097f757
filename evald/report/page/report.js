"use strict";

// A heading sorts its column upwards, then downwards, then restores the table's own order.
for (const table of document.querySelectorAll("table.sortable")) {
  const body = table.tBodies[0];
  const original = [...body.rows];
  if (original.length < 2) continue;
  const headings = [...table.tHead.rows[0].cells];
  const collator = new Intl.Collator(undefined, { numeric: true });

  headings.forEach((heading, column) => {
    const numeric = heading.classList.contains("number");
    const unknown = (row) => numeric && row.cells[column].dataset.order === undefined;
    const excluded = (row) => row.classList.contains("excluded");
    const compare = (a, b) =>
      numeric ? a.dataset.order - b.dataset.order || 0 : collator.compare(a.textContent, b.textContent);

    heading.addEventListener("click", () => {
      const direction = { null: "ascending", ascending: "descending" }[heading.getAttribute("aria-sort")];
      for (const other of headings) other.removeAttribute("aria-sort");
      table.classList.toggle("sorted", Boolean(direction));
      if (!direction) return body.replaceChildren(...original);
      heading.setAttribute("aria-sort", direction);
      const sign = direction === "ascending" ? 1 : -1;
      const rows = original.filter((row) => !row.classList.contains("group"));
      rows.sort(
        (a, b) =>
          excluded(a) - excluded(b) ||
          unknown(a) - unknown(b) ||
          sign * compare(a.cells[column], b.cells[column]),
      );
      body.replaceChildren(...rows);
    });
  });
}

// Paper has nothing to unfold. A table of many pages is printed only if the reader has opened it.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open], .long)");
  for (const details of folded) details.open = true;
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});

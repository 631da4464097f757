// Step 1: upload a bank, and see how it was read.
import { api, withQuery } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { changeDraft, draft } from "../lib/draft.js";
import { count } from "../lib/format.js";
import { bankSummary } from "../parts/bank-summary.js";
import { columnForm } from "../parts/column-form.js";
import { alertSlot, linkButton, showError } from "../parts/controls.js";
import { loading } from "../parts/states.js";
import { stepHeading } from "../parts/steps.js";

const ENDINGS = ".xlsx,.xlsm,.csv,.tsv,.tab,.psv,.txt,.json,.jsonl,.ndjson,.parquet";

async function earlierBank(signal) {
  try {
    return draft().bank && (await api(`v1/banks/${draft().bank}`, { signal }));
  } catch (error) {
    if (error.status !== 404) throw error;
    changeDraft({ bank: undefined }); // it has expired
  }
}

async function checkSendable(file, mostBytes) {
  if (file?.size > mostBytes)
    throw new Error(`${file.name} is larger than the limit of ${count(mostBytes / 2 ** 20)} MB.`);
  // A browser lets go of a file at a reload, and once the file has been saved again.
  if (
    !(await file
      ?.slice(0, 1)
      .arrayBuffer()
      .catch(() => null))
  ) {
    throw new Error("Choose the file again. The columns that you named are kept.");
  }
}

export async function bankScreen({ signal }) {
  const [{ limits }, earlier] = await Promise.all([api("v1/endpoints", { signal }), earlierBank(signal)]);
  const [alert, result, next] = [alertSlot(), h("div"), h("div", { class: "buttons onward" })];
  const columns = columnForm(earlier?.columns ?? {}, upload);
  let [file, fileName, attempt] = [null, earlier?.name, null];

  function show(bank) {
    changeDraft({ bank: bank?.id });
    fill(result, bank && bankSummary(bank));
    fill(next, bank && linkButton("Choose models", "#/new/models", "primary"));
    if (bank) columns.suggest(bank.summary.columns);
  }

  async function upload() {
    attempt?.abort();
    attempt = new AbortController();
    const options = { method: "POST", body: file, signal: AbortSignal.any([signal, attempt.signal]) };
    show(null);
    fill(alert);
    fill(result, loading(`Reading ${fileName}…`));
    try {
      await checkSendable(file, limits.body_bytes);
      show(
        await api(
          withQuery("v1/banks", { name: file.name, columns: JSON.stringify(columns.hints()) }),
          options,
        ),
      );
      columns.node.open = false;
      result.querySelector("h2").focus();
    } catch (error) {
      if (options.signal.aborted) return;
      fill(result);
      columns.node.open ||= error.message.includes(" below");
      showError(alert, error);
    }
  }

  function choose({ target }) {
    if (!target.files.length) return;
    [file] = target.files;
    target.value = ""; // so that the same file can be chosen again once it is mended
    if (file.name !== fileName) columns.clear();
    fileName = file.name;
    columns.node.hidden = false;
    upload();
  }

  columns.node.hidden = !earlier;
  show(earlier);
  const picker = h(
    "label",
    { class: "drop" },
    h("input", { type: "file", accept: ENDINGS, onchange: choose }),
    h("b", {}, "Choose a question file, or drop it here"),
    h("small", {}, "Excel, CSV, JSON or Parquet"),
  );
  const lead = "One multiple-choice question a row, with columns such as Question, A, B, C, D and Answer.";
  return [stepHeading(0, "Upload your questions", lead), picker, alert, result, columns.node, next];
}

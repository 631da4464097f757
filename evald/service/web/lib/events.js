// Follows a run's server-sent events. The browser's EventSource cannot send the token in a header.
import { request } from "./api.js";

const SILENCE_MS = 40_000; // the daemon speaks at least every 15 s
const LONGEST_WAIT_MS = 8000;

export const isAtRest = (run) => ["done", "failed", "cancelled"].includes(run.state) && !run.draining;

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Until the run ends or `signal` aborts. Rejects only if the run is gone or the token is refused. */
export async function follow(run, signal, { onStatus, onConnection }) {
  let wait = 500;
  while (!signal.aborted && !isAtRest(run)) {
    try {
      for await (const status of statuses(run, signal)) {
        wait = 500;
        onConnection(true);
        if (status) onStatus((run = status));
      }
    } catch (error) {
      if ([401, 404].includes(error.status)) throw error;
    }
    if (signal.aborted || isAtRest(run)) return;
    onConnection(false);
    await sleep(wait);
    wait = Math.min(2 * wait, LONGEST_WAIT_MS);
  }
}

/** Yields null once it is connected, and then each status after that of `run`. */
async function* statuses(run, signal) {
  const silence = new AbortController();
  const hearing = async (promise) => {
    const timer = setTimeout(() => silence.abort(), SILENCE_MS);
    return promise.finally(() => clearTimeout(timer));
  };
  const options = {
    headers: { "Last-Event-ID": run.revision },
    signal: AbortSignal.any([signal, silence.signal]),
  };
  const response = await hearing(request(`v1/runs/${run.id}/events`, options));
  yield null;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let piece; !(piece = await hearing(reader.read())).done;) {
    const lines = (unfinished + piece.value).split("\n");
    unfinished = lines.pop();
    for (const line of lines) if (line.startsWith("data:")) yield JSON.parse(line.slice(5));
  }
}

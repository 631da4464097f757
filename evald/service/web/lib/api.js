// Calls to the daemon. A failure is an Error that can be shown, with the HTTP `status` if there was one.
import { h } from "./dom.js";
import { forgetToken, token } from "./token.js";
import { plain } from "./wording.js";

const UNREACHABLE = "The evald service did not answer. Check your connection, and try again.";

export async function request(path, { json, headers, bearer = token(), ...options } = {}) {
  headers = { Authorization: `Bearer ${bearer}`, ...headers };
  if (json) {
    headers["Content-Type"] = "application/json";
    options = { method: "POST", body: JSON.stringify(json), ...options };
  }
  const response = await fetch(path, { headers, ...options }).catch(unreachable);
  if (response.ok) return response;
  if (response.status === 401 && bearer === token()) forgetToken();
  const problem = await response.json().catch(() => ({})); // a proxy's own error page is not JSON
  const message = problem.detail
    ? plain(problem.detail)
    : `The evald service answered with error ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status });
}

function unreachable(error) {
  throw error.name === "AbortError" ? error : new Error(UNREACHABLE);
}

export const api = async (path, options) => (await request(path, options)).json().catch(unreachable);

/** Leaves out what is empty. */
export function withQuery(path, values) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value)).toString();
  return query ? `${path}?${query}` : path;
}

/** A plain link could not carry the token. */
export async function download(path) {
  const response = await request(path);
  const name = /filename="(.+)"/.exec(response.headers.get("Content-Disposition"))[1];
  const href = URL.createObjectURL(await response.blob().catch(unreachable));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// The token lives in this tab's storage, or on request in the browser's. A cookie would go to other ports too.

const KEY = "evald.token";

export const token = () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);

export function keepToken(value, remember) {
  (remember ? localStorage : sessionStorage).setItem(KEY, value);
}

export function forgetToken() {
  sessionStorage.removeItem(KEY);
  localStorage.removeItem(KEY);
  dispatchEvent(new Event("signed-out"));
}

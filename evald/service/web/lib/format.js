// Numbers and times as text, and back.

const UNDEFINED = "–";

export const count = (number) => number.toLocaleString("en-US");
export const counted = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;
export const percent = (share) => (share == null ? UNDEFINED : `${(100 * share).toFixed(1)}%`);
export const decimal = (value) => (value == null ? UNDEFINED : value.toFixed(3));
export const letter = (position) => String.fromCharCode(65 + position);
export const moment = (iso) =>
  new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** A stated confidence as a percentage, with no needless zeros. */
export const stated = (share) => String(Number((100 * share).toFixed(2)));

export function dollars(amount) {
  if (amount == null) return "Unknown";
  if (amount > 0 && amount < 0.01) return "< $0.01";
  return amount.toLocaleString("en-US", { style: "currency", currency: "USD" });
}

export function duration(seconds) {
  if (seconds < 60) return "Under a minute";
  if (seconds < 5400) return counted(Math.round(seconds / 60), "minute");
  return counted(Math.round(seconds / 3600), "hour");
}

/** Takes a decimal point or comma. Three decimals are refused (NaN), since "1,000" could mean two things. */
export function typedNumber(text) {
  const bare = text.trim().replace(/^\$\s*|\s*%$/g, "");
  return /^(\d+|\d*[.,]\d\d?)$/.test(bare) ? Number(bare.replace(",", ".")) : NaN;
}

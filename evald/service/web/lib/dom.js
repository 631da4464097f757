// The only way that this page makes elements. A string always becomes text, never markup.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replaces the children. Lists are flattened, and null and false are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

export const h = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Leaves what is there alone if it reads the same, so a selection survives and nothing is announced twice. */
export function refill(element, ...children) {
  const fresh = fill(element.cloneNode(), children);
  if (!fresh.isEqualNode(element)) element.replaceChildren(...fresh.childNodes);
}

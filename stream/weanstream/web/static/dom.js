// Builds elements. A string child always becomes a text node, so no post is ever read as markup.

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined || value === false) continue;
    if (name === "style") Object.assign(element.style, value);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter(Boolean);

export const byId = (id) => document.getElementById(id);

export const h = (tag, attributes = {}, ...children) =>
  build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** A button that keeps the keyboard's focus through a redraw, by its key. */
export const button = (key, attributes, ...children) =>
  h("button", { type: "button", "data-key": key, ...attributes }, children);

const drawnFrom = new WeakMap();

/** True once for each new value of `inputs`, so that a poll with no news disturbs nothing. */
export function changed(element, inputs) {
  const signature = JSON.stringify([document.documentElement.lang, inputs]);
  if (drawnFrom.get(element) === signature) return false;
  drawnFrom.set(element, signature);
  return true;
}

/** Replaces an element's children with what `make` returns, if `inputs` have changed. */
export function draw(element, inputs, make) {
  if (!changed(element, inputs)) return;
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(...present([make()]));
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

const awaited = new WeakMap();

/**
 * Draws an answer that may be slow. Until it comes, `show` is given undefined, unless the last
 * answer was on the same `subject`: nothing is ever shown under another's heading.
 */
export async function drawAnswer(element, subject, answer, show) {
  const turn = { subject: JSON.stringify(subject) };
  if (awaited.get(element)?.subject !== turn.subject) show(undefined);
  awaited.set(element, turn);
  const found = await answer;
  if (awaited.get(element) === turn) show(found);
}

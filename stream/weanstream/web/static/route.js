// What is on screen lives in the address's fragment, so any view can be shared as a link.

export const route = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function link(changes) {
  const entries = Object.entries({ ...route(), ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(entries)}`;
}

export const eventLink = (event) => link({ event, at: null, emotion: null, span: null });

/** Changes the view without adding to the history, which is kept for moves between events. */
export const go = (changes) => location.replace(link(changes));

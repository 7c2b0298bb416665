// What is on screen lives in the address's fragment, so any view can be shared as a link.

const OF_AN_EVENT = ["span", "start", "end", "at", "until", "alert", "emotion", "briefing"];

export const route = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function link(changes) {
  const entries = Object.entries({ ...route(), ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(entries)}`;
}

export const eventLink = (event) =>
  link({ event, ...Object.fromEntries(OF_AN_EVENT.map((key) => [key, null])) });

/** Changes the view without adding to the history, which is kept for moves between events. */
export const go = (changes) => location.replace(link(changes));

/** Writes down what the page chose by itself, so that a poll, a link or Back cannot change it. */
export function pin(asked, changes) {
  // The reader may have gone elsewhere since.
  if (JSON.stringify(asked) !== JSON.stringify(route())) return;
  if (link(changes) !== link({})) history.replaceState(null, "", link(changes));
}

// Where the views' data comes from: the server's API, or the JSON inside a report.

import { byId } from "./dom.js";

export const SPANS = ["peak", "6h", "1d", "7d", "all"];

const PAGE = 30;
const TIMEOUT = 15_000;

export class Failure extends Error {
  /** `status` is HTTP's, or 0 when there was no answer. */
  constructor(status, reason) {
    super(reason);
    this.status = status;
  }
}

async function get(path, parameters) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  // In this tab only, and never in an address, where logs and shared links would keep it.
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  let response, body;
  try {
    response = await fetch(`api/${path}?${query}`, {
      headers,
      signal: AbortSignal.timeout(TIMEOUT),
    });
    body = await response.json();
  } catch (error) {
    throw new Failure(0, error.message);
  }
  if (response.status === 404) return null;
  if (!response.ok) throw new Failure(response.status, body.error);
  return body;
}

function server() {
  let kept = {};
  // A click that only chooses a window or an emotion reuses the answers of the last poll.
  const recent = new Map();
  function ask(path, parameters) {
    const key = JSON.stringify(parameters);
    if (recent.get(path)?.key !== key) recent.set(path, { key, answer: get(path, parameters) });
    return recent.get(path).answer;
  }
  return {
    live: true,
    forget: () => recent.clear(),
    page: PAGE,
    events: (q, offset) => ask("events", { q, offset, limit: PAGE }),
    event: (event, span) => ask("event", { event, span }),
    network: (event) => ask("network", { event }),
    spans: () => SPANS,
    explains: () => true,
    async reasons(event, { start, end, posts }) {
      // Explaining reads the posts again, so it is asked for only when the window has changed.
      const key = JSON.stringify([event, start, end, posts]);
      if (kept.key !== key) kept = { key, answer: await get("reasons", { event, start, end }) };
      return kept.answer;
    },
  };
}

function report({ title, listing, events }) {
  const byName = new Map(events.map((entry) => [entry.views[0].event, entry]));
  const reasons = (event, { start, end }) =>
    byName.get(event).reasons.find((found) => found.start === start && found.end === end) ?? null;
  return {
    live: false,
    page: PAGE,
    title,
    included: events.length,
    events(q = "", offset = 0) {
      const found = listing.events.filter((row) =>
        row.event.toLowerCase().includes(q.toLowerCase()),
      );
      return { ...listing, matched: found.length, events: found.slice(offset, offset + PAGE) };
    },
    event(event, span) {
      const views = byName.get(event)?.views ?? [null];
      return views.find((view) => view?.span === span) ?? views[0];
    },
    network: (event) => byName.get(event)?.network,
    spans: (event) =>
      SPANS.filter((span) => byName.get(event).views.some((view) => view.span === span)),
    explains: (event, bucket) => reasons(event, bucket) !== null,
    reasons,
  };
}

export const source = byId("report") ? report(JSON.parse(byId("report").textContent)) : server();

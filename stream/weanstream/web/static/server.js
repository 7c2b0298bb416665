// The source of a live page: the server's API.

const SPANS = ["peak", "6h", "1d", "7d", "all"];
const TIMEOUT = 15_000;

export class Failure extends Error {
  /** `status` is HTTP's, or 0 when there was no answer. */
  constructor(status, reason) {
    super(reason);
    this.status = status;
  }
}

export async function request(path, parameters, timeout = TIMEOUT, body = undefined) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  // In this tab only, and never in an address, where logs and shared links would keep it.
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const signal = AbortSignal.timeout(timeout);
  if (body) headers["Content-Type"] = "application/json";
  const sent = { method: body ? "POST" : "GET", body: JSON.stringify(body), headers, signal };
  const response = await fetch(`api/${path}?${query}`, sent);
  if (!response.ok) throw new Failure(response.status, (await response.json()).error);
  return response;
}

async function get(path, parameters) {
  try {
    return await (await request(path, parameters)).json();
  } catch (error) {
    if (error.status === 404) return null;
    throw error instanceof Failure ? error : new Failure(0, error.message);
  }
}

export function server() {
  const kept = new Map();
  let latency = 0;

  /** An answer is kept until the next poll or, if it has a `revision`, until that changes. */
  function ask(path, parameters) {
    const key = JSON.stringify(parameters);
    if (kept.get(path)?.key === key) return kept.get(path).answer;
    const began = performance.now();
    const entry = { key, lasting: "revision" in parameters, answer: get(path, parameters) };
    entry.answer.then(
      () => {
        if (path === "events") latency = performance.now() - began;
      },
      () => {
        entry.lasting = false;
      },
    );
    kept.set(path, entry);
    return entry.answer;
  }

  return {
    live: true,
    ask,
    write: (path, body) => request(path, {}, TIMEOUT, body),
    latency: () => latency,
    forget() {
      for (const [path, { lasting }] of kept) if (!lasting) kept.delete(path);
    },
    events: (query) => ask("events", query),
    event(event, { span, start, end }) {
      const zoom = Date.parse(start) < Date.parse(end) && { start, end };
      return ask("event", { event, span: SPANS.includes(span) ? span : null, ...zoom });
    },
    spans: () => SPANS,
    explains: () => true,
  };
}

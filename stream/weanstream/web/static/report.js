// The source of a report: answers that were worked out in advance.

import { overlap, rangeOf } from "./choice.js";

const MOST_POINTS = 200;
const time = Date.parse;

export function report({ title, listing, orders, omitted, events }) {
  const entries = new Map(events.map((entry) => [entry.views[0].event, entry]));
  const rows = new Map(listing.events.map((row) => [row.event, row]));

  function ask(path, { event, revision, ...parameters }) {
    const held = entries.get(event)?.[path];
    if (!Array.isArray(held)) return held ?? null;
    const same = (a, b) => (a ?? null) === (b ?? null) || time(a) === time(b);
    const fits = ({ asked }) =>
      Object.keys({ ...asked, ...parameters }).every((key) => same(asked[key], parameters[key]));
    return held.find(fits)?.answer ?? null;
  }

  return {
    live: false,
    title,
    included: events.length,
    ask,
    events({ q = "", sort, offset, limit }) {
      const terms = q.toLowerCase().match(/[^\s#＃]+/g) ?? [];
      const matches = (name) => terms.every((term) => name.toLowerCase().includes(term));
      const found = (orders[sort] ?? []).filter(matches).map((name) => rows.get(name));
      return {
        ...listing,
        matched: found.length,
        ranked: found.length,
        events: found.slice(offset, offset + limit),
        omitted: terms.length ? omitted.filter(matches) : [],
      };
    },
    event(event, { span, start, end }) {
      const { views, closeups } = entries.get(event) ?? {};
      const view = views?.find((each) => each.span === span) ?? views?.[0];
      return view && (cropped(view, [...views, ...closeups], { start, end }) ?? view);
    },
    spans: (event) =>
      ["peak", "all"].filter((span) => entries.get(event).views.some((view) => view.span === span)),
    explains: (event, { start, end }) => ask("reasons", { event, start, end }) !== null,
  };
}

/** The view over a range, from the finest of the timelines that holds all its posts. */
function cropped(view, timelines, range) {
  const length =
    Math.min(time(range.end), time(view.total.end)) -
    Math.max(time(range.start), time(view.total.start));
  const covers = (timeline) => {
    const { start, end } = timeline.range ?? rangeOf(timeline);
    return (
      time(start) <= Math.max(time(range.start), time(view.total.start)) &&
      time(end) >= Math.min(time(range.end), time(view.total.end))
    );
  };
  const finest = timelines
    .filter((timeline) => covers(timeline) && length <= MOST_POINTS * timeline.step_seconds * 1000)
    .toSorted((a, b) => a.step_seconds - b.step_seconds)[0];
  const buckets = finest?.buckets.filter((bucket) => overlap(bucket, range));
  if (!buckets?.length) return null;
  const outside = buckets.reduce(
    (left, { posts }) => left - posts,
    view.total.posts - view.undated,
  );
  return {
    ...view,
    range,
    step_seconds: finest.step_seconds,
    buckets,
    outside,
    focus: buckets[0].start,
  };
}

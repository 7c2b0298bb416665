// Which stretch of an event, and which emotion, the panels explain.

import { EMOTIONS, strongest } from "./emotions.js";

const time = Date.parse;

export const overlap = (a, b) => time(a.start) < time(b.end) && time(b.start) < time(a.end);

/** The range of time that a view draws. */
export const rangeOf = ({ buckets }) => ({ start: buckets[0].start, end: buckets.at(-1).end });

/** The address's keys for a stretch, and for an alert. */
export const atStretch = ({ start, end }) => ({ at: start, until: end, alert: null });
export const atAlert = ({ id, first, end, emotion }) => ({
  at: first,
  until: end,
  alert: id,
  emotion,
});

/** The address's keys for a range of milliseconds. With none, the timeline is not zoomed. */
export function zoomed(start, end) {
  const iso = (value) => (value ? new Date(value).toISOString().replace(/\.\d+/, "") : null);
  return { start: iso(start), end: iso(end) };
}

/**
 * `stretch` is what the address asks for, whatever the timeline now shows. `bucket` is the
 * timeline's point for exactly that stretch and `alert` the alert that it belongs to, if any.
 */
export function choose(view, asked) {
  const alert = askedAlert(view, asked);
  const { start, end } = alert ? { start: alert.first, end: alert.end } : askedStretch(view, asked);
  const bucket = view.buckets.find(
    (each) => !start || (time(each.start) === time(start) && time(each.end) === time(end)),
  );
  const emotion = EMOTIONS.includes(asked.emotion)
    ? asked.emotion
    : (alert?.emotion ?? strongest((bucket ?? view.total).shares));
  return { view, stretch: { start, end }, bucket, alert, emotion };
}

export const addressOf = ({ view, stretch, alert, emotion }) => ({
  event: view.event,
  ...(alert ? atAlert(alert) : atStretch(stretch)),
  emotion,
});

function askedAlert(view, { alert, at, until, emotion }) {
  if (alert || time(until)) return view.alerts.find(({ id }) => id === alert);
  const fitting = view.alerts.filter((each) => !emotion || each.emotion === emotion);
  if (time(at)) return fitting.findLast(({ start }) => time(start) === time(at));
  const inFocus = fitting.filter((each) => overlap(each, focus(view)));
  return inFocus.findLast(({ firing }) => firing) ?? inFocus.at(-1);
}

function askedStretch(view, { at, until }) {
  if (!time(at) || !view.focus) return focus(view);
  if (time(until) > time(at)) return { start: at, end: until };
  const step = view.step_seconds * 1000;
  const start = time(at) - ((((time(at) - time(view.focus)) % step) + step) % step);
  return zoomed(start, start + step);
}

const focus = (view) => view.buckets.find(({ start }) => start === view.focus);

// Loads what the address asks for, draws it, and does so again every few seconds while live.

import { drawAlerts } from "./alerts.js";
import { byId, draw, h } from "./dom.js";
import { EMOTIONS, strongest } from "./emotions.js";
import { eventName } from "./format.js";
import { applyPreferences, drawBar, drawFailure, onSystemTheme } from "./frame.js";
import { drawList } from "./list.js";
import { drawNetwork } from "./network.js";
import { drawReasons } from "./reasons.js";
import { go, route } from "./route.js";
import { Failure, SPANS, source } from "./source.js";
import { drawSplits } from "./splits.js";
import { t } from "./strings.js";
import { drawSummary } from "./summary.js";
import { drawTimeline } from "./timeline.js";

const POLL = 2000;
const SLOWEST_POLL = 10_000;
const TYPING_PAUSE = 150;

let turn = 0;
let timer, typing, resizing, listing;
let shown = null;

async function refresh() {
  const mine = ++turn;
  const began = performance.now();
  const overtaken = () => mine !== turn;
  applyPreferences();
  let failure = null;
  try {
    await load(route(), overtaken);
  } catch (error) {
    if (error instanceof Failure) failure = error;
    else reportError(error);
  }
  if (overtaken()) return;
  drawBar(listing, failure);
  drawFailure(failure, poll);
  // A slow server is asked less often, so that open tabs never keep it busy.
  const pause = Math.min(Math.max(POLL, 8 * (performance.now() - began)), SLOWEST_POLL);
  if (source.live && !document.hidden && failure?.status !== 401) timer ??= setTimeout(poll, pause);
}

function poll() {
  clearTimeout(timer);
  timer = null;
  source.forget?.();
  refresh();
}

async function load(asked, overtaken) {
  const offset = Math.max(0, parseInt(asked.from) || 0);
  const span = SPANS.includes(asked.span) ? asked.span : null;
  const fetchEvent = (name) =>
    name ? Promise.all([source.event(name, span), source.network(name)]) : [];
  const [answer] = await Promise.all([source.events(asked.q, offset), fetchEvent(asked.event)]);
  if (overtaken()) return;
  listing = answer;
  // With no event asked for, the first stays on screen even when the ranking moves under it.
  const name = (asked.event || shown) ?? listing.events[0]?.event;
  document.body.classList.toggle("opened", Boolean(asked.event));
  drawBar(listing, null);
  drawList(listing, name, offset);

  const [view, network] = await fetchEvent(name);
  if (overtaken()) return;
  if (name !== shown) scrollTo(0, 0);
  shown = view ? name : null;
  document.title = view ? `${eventName(name)} · weanstream` : "weanstream";
  byId("event").hidden = !view;
  byId("absent").hidden = Boolean(view);
  if (view) await showEvent(view, network, asked, overtaken);
  else {
    const why = name ? "noEvent" : listing.total ? "noMatch" : source.live ? "noEvents" : "noPosts";
    draw(byId("absent"), why, () => [
      h("a", { class: "back", href: "#" }, t("back")),
      h("p", {}, t(why)),
    ]);
  }
}

async function showEvent(view, network, asked, overtaken) {
  const holding = (time) =>
    view.buckets.find(({ start, end }) => Date.parse(start) <= time && time < Date.parse(end));
  const bucket =
    holding(Date.parse(asked.at)) ?? view.buckets.find(({ start }) => start === view.focus);
  const raised = view.alerts.findLast((alert) => holding(Date.parse(alert.start)) === bucket);
  const emotion = EMOTIONS.includes(asked.emotion)
    ? asked.emotion
    : (raised?.emotion ?? strongest(bucket.shares));
  const choice = { view, bucket, emotion };
  drawSummary(choice);
  drawSplits(view);
  drawAlerts(view);
  drawNetwork(network, view.event);
  drawTimeline(choice).catch(reportError);
  const reasons = await source.reasons(view.event, bucket);
  if (!overtaken()) drawReasons(choice, reasons);
}

function follow() {
  if (document.activeElement !== byId("search")) byId("search").value = route().q ?? "";
  refresh();
}

byId("search").addEventListener("input", ({ target }) => {
  clearTimeout(typing);
  typing = setTimeout(() => go({ q: target.value.trim(), from: null }), TYPING_PAUSE);
});
addEventListener("keydown", (press) => {
  if (press.key !== "/" || press.target.matches("input")) return;
  press.preventDefault();
  byId("search").focus();
});
addEventListener("hashchange", follow);
addEventListener("resize", () => {
  clearTimeout(resizing);
  resizing = setTimeout(refresh, TYPING_PAUSE);
});
document.addEventListener("visibilitychange", poll);
onSystemTheme(refresh);
follow();

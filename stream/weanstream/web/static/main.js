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
import { Failure, source } from "./source.js";
import { drawSplits } from "./splits.js";
import { t } from "./strings.js";
import { drawSummary } from "./summary.js";
import { drawTimeline } from "./timeline.js";

const POLL = 2000;
const TYPING_PAUSE = 150;

let turn = 0;
let timer, typing, listing;
let shown = null;

async function refresh() {
  const mine = ++turn;
  const overtaken = () => mine !== turn;
  clearTimeout(timer);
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
  drawFailure(failure, refresh);
  if (source.live && !document.hidden && failure?.status !== 401) timer = setTimeout(refresh, POLL);
}

async function load(asked, overtaken) {
  const offset = Math.max(0, parseInt(asked.from) || 0);
  const answer = await source.events(asked.q, offset);
  if (overtaken()) return;
  listing = answer;
  // With no event asked for, the first stays on screen even when the ranking moves under it.
  const name = asked.event ?? shown ?? listing.events[0]?.event;
  document.body.classList.toggle("opened", Boolean(asked.event));
  drawBar(listing, null);
  drawList(listing, name, offset);

  const span = ["peak", "6h", "1d", "7d", "all"].includes(asked.span) ? asked.span : null;
  const [view, network] = name ? await Promise.all([source.event(name, span), source.network(name)]) : [];
  if (overtaken()) return;
  if (name !== shown) scrollTo(0, 0);
  shown = view ? name : null;
  document.title = view ? `${eventName(name)} · weanstream` : "weanstream";
  byId("event").hidden = !view;
  byId("absent").hidden = Boolean(view);
  if (view) await showEvent(view, network, asked, overtaken);
  else {
    const why = name ? "noEvent" : listing.total ? "noMatch" : source.live ? "noEvents" : "noPosts";
    draw(byId("absent"), why, () => [h("a", { class: "back", href: "#" }, t("back")), h("p", {}, t(why))]);
  }
}

async function showEvent(view, network, asked, overtaken) {
  const holding = (time) =>
    view.buckets.find(({ start, end }) => Date.parse(start) <= time && time < Date.parse(end));
  const bucket = holding(Date.parse(asked.at)) ?? view.buckets.find(({ start }) => start === view.focus);
  const raised = view.alerts.findLast(
    (alert) => holding(Date.parse(alert.start)) === bucket,
  );
  const emotion = EMOTIONS.includes(asked.emotion) ? asked.emotion : (raised?.emotion ?? strongest(bucket.shares));
  const choice = { view, bucket, emotion };
  drawSummary(choice);
  drawSplits(view);
  drawAlerts(view);
  drawNetwork(network, view.event);
  const [reasons] = await Promise.all([source.reasons(view.event, bucket), drawTimeline(choice)]);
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
  clearTimeout(timer);
  timer = setTimeout(refresh, TYPING_PAUSE);
});
document.addEventListener("visibilitychange", refresh);
onSystemTheme(refresh);
follow();

// Loads what the address asks for, draws it, and does so again every second while live.

import { drawAlerts } from "./alerts.js";
import { drawBriefing } from "./briefing.js";
import { addressOf, choose } from "./choice.js";
import { byId, draw, h } from "./dom.js";
import { eventName } from "./format.js";
import { applyPreferences, drawBar, drawFailure, onSystemTheme } from "./frame.js";
import { drawLabels } from "./labels.js";
import { drawList, followSearch, keepPlace, loadList, whyEmpty } from "./list.js";
import { drawNetwork } from "./network.js";
import { drawReasons } from "./reasons.js";
import { eventLink, pin, route } from "./route.js";
import { Failure } from "./server.js";
import { source } from "./source.js";
import { drawSplits } from "./splits.js";
import { t } from "./strings.js";
import { drawSummary } from "./summary.js";
import { drawTimeline } from "./timeline.js";

/** Each is given the choice of `choice.js`. One that asks for more data uses `drawAnswer`. */
const PANELS = [
  drawSummary,
  drawLabels,
  drawTimeline,
  drawReasons,
  drawNetwork,
  drawSplits,
  drawAlerts,
  drawBriefing,
];

const POLL = 1000;
const SLOWEST_POLL = 10_000;
const RESIZING_PAUSE = 150;

let turn = 0;
let timer, resizing, listing;
let shown = null;

async function refresh() {
  const mine = ++turn;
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
  if (!source.live || document.hidden || failure?.status === 401) return;
  // A slow server is asked less often, so that open tabs never keep it busy.
  timer ??= setTimeout(poll, Math.min(Math.max(POLL, 4 * source.latency()), SLOWEST_POLL));
}

function poll() {
  clearTimeout(timer);
  timer = null;
  source.forget?.();
  refresh();
}

async function load(asked, overtaken) {
  const fetchEvent = (name) => (name ? source.event(name, asked) : null);
  const [answer] = await Promise.all([loadList(asked), fetchEvent(asked.event)]);
  if (overtaken()) return;
  listing = answer;
  const name = (asked.event || shown) ?? listing.events[0]?.event;
  const view = await fetchEvent(name);
  if (overtaken()) return;

  // Charts take their size from the page, so it must be showing before they are drawn.
  drawFailure(null);
  drawBar(listing, null);
  keepPlace(Boolean(asked.event), () => drawList(listing, name));
  if (name !== shown && asked.event) scrollTo(0, 0);
  shown = view ? name : null;
  document.title = view ? `${eventName(name)} · weanstream` : "weanstream";
  byId("event").hidden = !view;
  byId("absent").hidden = Boolean(view);
  if (!view)
    return drawAbsent(name ? t(source.live ? "noEvent" : "notInReport") : whyEmpty(listing));

  const choice = { ...choose(view, asked), method: listing.method };
  // A phone that shows the list has opened no event yet.
  if (byId("main").offsetParent) pin(asked, addressOf(choice));
  await Promise.all(PANELS.map((drawPanel) => drawPanel(choice)));
}

function drawAbsent(why) {
  draw(byId("absent"), why, () => [
    h("a", { class: "back", href: eventLink(null) }, t("back")),
    h("p", {}, why),
  ]);
}

function follow() {
  followSearch();
  refresh();
}

addEventListener("hashchange", follow);
addEventListener("written", poll);
addEventListener("afterprint", refresh);
addEventListener("resize", () => {
  clearTimeout(resizing);
  resizing = setTimeout(refresh, RESIZING_PAUSE);
});
document.addEventListener("visibilitychange", poll);
onSystemTheme(refresh);
follow();

// The events: searching, sorting and paging them.

import { alertBadges } from "./alerts.js";
import { button, byId, draw, h, svg } from "./dom.js";
import { named, strongest } from "./emotions.js";
import { count, eventName, percent, posts } from "./format.js";
import { eventLink, go, route } from "./route.js";
import { source } from "./source.js";
import { shareBar } from "./splits.js";
import { t } from "./strings.js";

const SORTS = ["trending", "negative", "posts"];
const PAGE = 30;
const NAMED = 5;
const TYPING_PAUSE = 150;

const search = byId("search");
let typing;
let place = 0;

const queryOf = ({ q, sort, from }) => ({
  q,
  sort: SORTS.includes(sort) ? sort : SORTS[0],
  offset: Math.max(0, parseInt(from, 10) || 0),
  limit: PAGE,
});

export const loadList = (asked) => source.events(queryOf(asked));

export function whyEmpty({ total }) {
  if (!total) return t(source.live ? "noEvents" : "noPosts");
  return t(source.included < total ? "noMatchShown" : "noMatch");
}

export function drawList(listing, chosen) {
  const { total, matched, ranked, firing, events, omitted } = listing;
  const { q, sort, offset } = queryOf(route());
  const order = (name) => {
    const choose = () => go({ sort: name, from: null });
    return button(
      name,
      { "aria-pressed": String(name === sort), onclick: choose },
      t(`${name}First`),
    );
  };
  const note = (text) => h("p", { class: "note" }, text);
  draw(byId("list"), [listing, chosen, eventLink("")], () => [
    h(
      "p",
      { class: "tally" },
      h("span", {}, q ? t("matched", count(matched), count(total)) : t("counted", count(total))),
      firing > 0 && h("span", { class: "alarm" }, t("firingCount", count(firing))),
    ),
    total > 1 && h("p", { class: "group sorts" }, SORTS.map(order)),
    source.included < total && note(t("leftOut", count(source.included), count(total))),
    ranked < matched && note(t("rankedOnly", count(ranked))),
    h(
      "ul",
      {},
      events.map((row) => h("li", {}, entry(row, row.event === chosen, sort))),
    ),
    omitted?.length > 0
      ? note(t("omitted", count(omitted.length), omitted.slice(0, NAMED).join(" · ")))
      : !matched && h("p", { class: total ? "note" : "note phone" }, whyEmpty(listing)),
    (offset > 0 || ranked > PAGE) && pager(offset, ranked),
  ]);
}

/** A phone shows the list or one event, and comes back to where it was in the list. */
export function keepPlace(opened, drawIt) {
  const wasListed = Boolean(byId("list").offsetParent);
  if (wasListed) place = scrollY;
  document.body.classList.toggle("opened", opened);
  drawIt();
  const listed = Boolean(byId("list").offsetParent);
  if (listed !== wasListed) scrollTo(0, listed ? place : 0);
}

export function followSearch() {
  if (document.activeElement !== search) search.value = route().q ?? "";
}

function entry(row, chosen, sort) {
  const { anger, sad, fear } = row.shares;
  const leading = strongest(row.shares);
  const feeling =
    sort === "negative"
      ? t("negativeShare", percent(anger + sad + fear))
      : [named(leading), ` ${percent(row.shares[leading])}`];
  return h(
    "a",
    {
      href: eventLink(row.event),
      "data-key": `event ${row.event}`,
      "aria-current": chosen && "page",
    },
    h("span", { class: "name", title: eventName(row.event) }, eventName(row.event)),
    sparkline(row.volume),
    h("span", { class: "facts" }, h("span", {}, posts(row.posts)), h("span", {}, feeling)),
    shareBar(row.shares, false),
    alertBadges(row.alerts),
  );
}

function sparkline(volume) {
  const top = Math.max(...volume, 1);
  const bars = volume.map((value, at) =>
    value ? `M${at + 0.5} 16v-${1 + (15 * value) / top}` : "",
  );
  const box = `0 0 ${Math.max(volume.length, 1)} 16`;
  return svg(
    "svg",
    { class: "spark", viewBox: box, preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("path", { d: bars.join("") }),
  );
}

function pager(offset, matched) {
  const turn = (key, from, disabled) =>
    button(key, { disabled, onclick: () => go({ from }) }, t(key));
  return h(
    "p",
    { class: "pager" },
    turn("earlier", Math.max(0, offset - PAGE), offset === 0),
    turn("later", offset + PAGE, offset + PAGE >= matched),
  );
}

const submit = () => go({ q: search.value.trim(), from: null });

search.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(submit, TYPING_PAUSE);
});
search.addEventListener("keydown", async ({ key, isComposing }) => {
  // An input method's Enter only confirms its letters.
  if (key !== "Enter" || isComposing) return;
  clearTimeout(typing);
  submit();
  const [first] = (await loadList(route())).events;
  if (first) location.assign(eventLink(first.event));
});
addEventListener("keydown", (press) => {
  if (press.key !== "/" || press.target.matches("input, textarea")) return;
  press.preventDefault();
  search.focus();
});
// The browser would scroll before the list is back.
history.scrollRestoration = "manual";

// An event's name and totals, and the tiles that choose which emotion is explained.

import { alertBadges } from "./alerts.js";
import { briefingButton } from "./briefing.js";
import { button, byId, draw, h } from "./dom.js";
import { LABELS, named } from "./emotions.js";
import { count, eventName, percent, period, posts } from "./format.js";
import { eventLink, go, link } from "./route.js";
import { storyNote } from "./story.js";
import { t } from "./strings.js";

export function drawSummary({ view, emotion, method }) {
  const { event, total, alerts, story } = view;
  const facts = [
    posts(total.posts),
    total.spam > 0 && t("spam", count(total.spam)),
    period(total.start, total.end),
    t("method", t(`${method}Method`)),
  ];
  const exact = link({ span: view.span, q: null, sort: null, from: null, theme: null });
  const inputs = [event, total, view.labels, alerts, story, emotion, exact, eventLink(null)];
  draw(byId("summary"), inputs, () => [
    h("a", { class: "back", href: eventLink(null), "data-key": "back" }, t("back")),
    h(
      "div",
      { class: "head" },
      h("h1", {}, eventName(event)),
      alertBadges(alerts.filter((alert) => alert.firing)),
      button("copy", { class: "end", onclick: ({ target }) => copy(exact, target) }, t("copy")),
      briefingButton(),
    ),
    h("p", { class: "note" }, facts.filter(Boolean).join("  ·  ")),
    storyNote(story),
    h(
      "div",
      { class: "tiles" },
      LABELS.map((label) => tile(label, view, label === emotion)),
    ),
    h(
      "p",
      { class: "note" },
      t("overall"),
      total.positive_share !== null && t("positive", percent(total.positive_share)),
    ),
  ]);
}

function tile(label, { total: { shares, low, high }, labels }, chosen) {
  const interval = `${(100 * low[label]).toFixed(1)}–${(100 * high[label]).toFixed(1)}%`;
  const face = [
    named(label),
    h("strong", {}, percent(shares[label])),
    labels?.corrected && h("span", { class: "note interval" }, interval),
  ];
  // No word makes a post neutral, so there is nothing to explain.
  if (label === "neutral") return h("div", { class: "tile neutral" }, face);
  const choose = { "aria-pressed": String(chosen), onclick: () => go({ emotion: label }) };
  return button(label, { class: `tile ${label}`, ...choose }, face);
}

async function copy(fragment, control) {
  // Browsers offer no clipboard over plain HTTP; the address bar then holds the link.
  if (!navigator.clipboard) return location.replace(fragment);
  await navigator.clipboard.writeText(new URL(fragment, location.href).href);
  control.textContent = t("copied");
  setTimeout(() => (control.textContent = t("copy")), 1500);
}

// An event's name and totals, and the six tiles that choose which emotion is explained.

import { alertBadges } from "./alerts.js";
import { button, byId, draw, h } from "./dom.js";
import { EMOTIONS, named } from "./emotions.js";
import { count, eventName, percent, period, posts } from "./format.js";
import { eventLink, go, link } from "./route.js";
import { t } from "./strings.js";

export function drawSummary({ view, bucket, emotion }) {
  const { event, total, alerts } = view;
  const facts = [
    posts(total.posts),
    total.spam > 0 && t("spam", count(total.spam)),
    period(total.start, total.end),
    total.positive_share !== null && t("positive", percent(total.positive_share)),
  ];
  const exact = link({
    event,
    span: view.span,
    at: bucket.start,
    emotion,
    q: null,
    from: null,
    theme: null,
  });
  draw(byId("summary"), [event, total, alerts, exact, eventLink(null)], () => [
    h("a", { class: "back", href: eventLink(null), "data-key": "back" }, t("back")),
    h(
      "div",
      { class: "head" },
      h("h1", {}, eventName(event)),
      alertBadges(alerts.filter((alert) => alert.firing)),
      button("copy", { class: "end", onclick: ({ target }) => copy(exact, target) }, t("copy")),
    ),
    h("p", { class: "note" }, facts.filter(Boolean).join("  ·  ")),
    h(
      "div",
      { class: "tiles" },
      EMOTIONS.map((label) =>
        button(
          label,
          {
            class: `tile ${label}`,
            "aria-pressed": String(label === emotion),
            onclick: () => go({ event, emotion: label }),
          },
          named(label),
          h(
            "span",
            {},
            h("span", { class: "note" }, t("overall")),
            h("strong", {}, percent(total.shares[label])),
          ),
        ),
      ),
    ),
  ]);
}

async function copy(fragment, control) {
  // Browsers offer no clipboard over plain HTTP; the address bar then holds the link.
  if (!navigator.clipboard) return location.replace(fragment);
  await navigator.clipboard.writeText(new URL(fragment, location.href).href);
  control.textContent = t("copied");
  setTimeout(() => (control.textContent = t("copy")), 1500);
}

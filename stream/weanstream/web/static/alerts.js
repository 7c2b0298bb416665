// An event's alerts, as badges and as a list that leads to each one's window.

import { atAlert, rangeOf } from "./choice.js";
import { button, byId, draw, h } from "./dom.js";
import { moment, percent, posts } from "./format.js";
import { go } from "./route.js";
import { t } from "./strings.js";

export const alertTitle = ({ kind, emotion }) => t(kind, t(emotion));

// Only posts can show that an emotion fell, so silence has words of its own.
function standing({ kind, firing, cause }) {
  if (firing) return "firing";
  if (kind === "story" && cause === "calm") return "storyOver";
  return kind === "surge" && cause === "calm" ? "surgeOver" : (cause ?? "unresolved");
}

export function alertBadges(alerts) {
  const badges = new Map(alerts.map((alert) => [alertTitle(alert), alert.firing]));
  const badge = ([title, firing]) =>
    h("span", { class: firing ? "badge firing" : "badge" }, `⚑ ${title}`);
  return badges.size > 0 && h("span", { class: "badges" }, [...badges].map(badge));
}

export function alertFigures({ kind, value, baseline }) {
  if (kind === "story") return posts(value);
  const figure = kind === "surge" ? (number) => posts(Math.round(number)) : percent;
  return kind === "negative" ? figure(value) : t("against", figure(value), figure(baseline));
}

/** The timeline zooms in unless it already has the alert's window as a point of its own. */
export function openAlert({ buckets }, alert) {
  const [start, end] = alert.closeup;
  const drawn = buckets.some((each) => each.start === alert.start && each.end === alert.end);
  go({ ...atAlert(alert), ...(!drawn && { start, end }) });
  byId("timeline").scrollIntoView({ block: "nearest" });
}

export function drawAlerts({ view, alert: chosen }) {
  const { event, alerts } = view;
  const row = (alert) => {
    const since = alert.since < alert.start ? [t("since", moment(alert.since))] : [];
    return button(
      `${alert.start} ${alertTitle(alert)}`,
      { "aria-pressed": String(alert === chosen), onclick: () => openAlert(view, alert) },
      h("strong", {}, alertTitle(alert)),
      h("span", { class: alert.firing ? "badge firing" : "badge" }, t(standing(alert))),
      h(
        "span",
        { class: "note" },
        [moment(alert.start), alertFigures(alert), ...since].join("  ·  "),
      ),
    );
  };
  draw(byId("alerts"), [event, alerts, chosen, rangeOf(view), view.step_seconds], () => [
    h("h2", {}, t("alerts")),
    alerts.length
      ? h(
          "ul",
          {},
          alerts.toReversed().map((alert) => h("li", {}, row(alert))),
        )
      : h("p", { class: "note" }, t("noAlerts")),
  ]);
}

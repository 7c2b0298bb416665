// An event's alerts, as badges and as a list that leads to each one's window.

import { button, byId, draw, h } from "./dom.js";
import { moment, percent, posts } from "./format.js";
import { go } from "./route.js";
import { t } from "./strings.js";

export const alertTitle = ({ kind, emotion }) => t(kind, t(emotion));

// Only posts can show that an emotion fell, so silence has words of its own.
function standing({ kind, firing, cause }) {
  if (firing) return "firing";
  return kind === "surge" && cause === "calm" ? "surgeOver" : (cause ?? "unresolved");
}

export function alertBadges(alerts) {
  const badges = new Map(alerts.map((alert) => [alertTitle(alert), alert.firing]));
  const badge = ([title, firing]) =>
    h("span", { class: firing ? "badge firing" : "badge" }, `⚑ ${title}`);
  return badges.size > 0 && h("span", { class: "badges" }, [...badges].map(badge));
}

export function drawAlerts({ event, alerts, buckets }) {
  const [first, last] = [buckets[0].start, buckets.at(-1).end].map(Date.parse);
  const row = (alert) => {
    const inView = first <= Date.parse(alert.start) && Date.parse(alert.start) < last;
    const open = () => {
      go({ event, at: alert.start, emotion: alert.emotion, ...(!inView && { span: "all" }) });
      byId("timeline").scrollIntoView({ block: "nearest" });
    };
    const figure = alert.kind === "surge" ? (value) => posts(Math.round(value)) : percent;
    const [value, baseline] = [alert.value, alert.baseline].map(figure);
    const figures = alert.kind === "negative" ? value : t("against", value, baseline);
    const since = alert.since < alert.start ? [t("since", moment(alert.since))] : [];
    return button(
      `${alert.start} ${alertTitle(alert)}`,
      { onclick: open },
      h("strong", {}, alertTitle(alert)),
      h(
        "span",
        { class: alert.firing ? "badge firing" : "badge" },
        t(standing(alert)),
      ),
      h("span", { class: "note" }, [moment(alert.start), figures, ...since].join("  ·  ")),
    );
  };
  draw(byId("alerts"), [event, alerts, first, last], () => [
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

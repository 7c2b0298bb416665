// The events, in the order that the server ranks them.

import { alertBadges } from "./alerts.js";
import { button, byId, draw, h, svg } from "./dom.js";
import { named, strongest } from "./emotions.js";
import { count, eventName, percent, posts } from "./format.js";
import { eventLink, go } from "./route.js";
import { source } from "./source.js";
import { shareBar } from "./splits.js";
import { t } from "./strings.js";

export function drawList(listing, chosen, offset) {
  const { total, matched, firing, events } = listing;
  const filtered = matched < (source.included ?? total);
  draw(byId("list"), [listing, chosen, eventLink("")], () => [
    h(
      "p",
      { class: "tally" },
      h(
        "span",
        {},
        filtered ? t("matched", count(matched), count(total)) : t("counted", count(total)),
      ),
      firing > 0 && h("span", { class: "alarm" }, t("firingCount", count(firing))),
    ),
    source.included < total &&
      h("p", { class: "note" }, t("leftOut", count(source.included), count(total))),
    h(
      "ul",
      {},
      events.map((row) => h("li", {}, entry(row, row.event === chosen))),
    ),
    !matched &&
      h(
        "p",
        { class: total ? "note" : "note phone" },
        t(total ? "noMatch" : source.live ? "noEvents" : "noPosts"),
      ),
    (offset > 0 || matched > source.page) && pager(offset, matched),
  ]);
}

function entry(row, chosen) {
  const leading = strongest(row.shares);
  return h(
    "a",
    {
      href: eventLink(row.event),
      "data-key": `event ${row.event}`,
      "aria-current": chosen && "page",
    },
    h("span", { class: "name", title: eventName(row.event) }, eventName(row.event)),
    sparkline(row.volume),
    h(
      "span",
      { class: "facts" },
      h("span", {}, posts(row.posts)),
      h("span", {}, named(leading), ` ${percent(row.shares[leading])}`),
    ),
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
    turn("earlier", Math.max(0, offset - source.page), offset === 0),
    turn("later", offset + source.page, offset + source.page >= matched),
  );
}

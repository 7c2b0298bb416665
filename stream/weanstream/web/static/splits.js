// An event's shares by platform and category, and a story's by hashtag and thread.

import { byId, draw, h } from "./dom.js";
import { LABELS, glyph } from "./emotions.js";
import { eventName, percent, posts } from "./format.js";
import { saveButtons } from "./save.js";
import { t } from "./strings.js";

export function shareBar(shares, labelled) {
  const told = (label) => `${t(label)} ${percent(shares[label])}`;
  const part = (label) =>
    h(
      "span",
      { class: label, title: told(label), style: { width: `${shares[label] * 100}%` } },
      labelled && [glyph(label), h("span", {}, percent(shares[label]))],
    );
  const role = labelled
    ? { role: "img", "aria-label": LABELS.map(told).join(", ") }
    : { "aria-hidden": "true" };
  return h("span", { class: "shares", ...role }, LABELS.map(part));
}

export function drawSplits({ view }) {
  const { event, hashtags, threads, platforms, categories } = view;
  const groups = { hashtag: hashtags, thread: threads, platform: platforms, category: categories };
  const name = ({ value }) => (value === "_other" ? t("otherValues") : value);
  const row = (split) =>
    h(
      "li",
      {},
      h("span", { class: "name", title: name(split) }, name(split)),
      h("span", { class: "note" }, posts(split.posts)),
      shareBar(split.shares, true),
    );
  const cells = ({ value, posts, shares }) => [value, posts, ...LABELS.map((each) => shares[each])];
  const group = (key, splits) => {
    const table = () => [[key, "volume", ...LABELS].map((each) => t(each)), ...splits.map(cells)];
    const save = saveButtons({ title: `${eventName(event)} · ${t(key)}`, table });
    const head = h("div", { class: "head" }, h("h2", { class: "fill" }, t(key)), save);
    return splits.length > 0 && [head, h("ul", {}, splits.map(row))];
  };
  draw(byId("splits"), [event, groups], () =>
    Object.values(groups).some((splits) => splits.length)
      ? Object.entries(groups).map(([key, splits]) => group(key, splits))
      : [h("h2", {}, t("platform")), h("p", { class: "note" }, t("noSplits"))],
  );
}

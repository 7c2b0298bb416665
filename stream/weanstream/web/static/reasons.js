// The chosen window: how one emotion stands against its baseline, the words behind it, and posts.

import { button, byId, draw, h } from "./dom.js";
import { glyph } from "./emotions.js";
import { moment, percent, period, posts } from "./format.js";
import { t } from "./strings.js";
import { moveBy } from "./timeline.js";

export function drawReasons(choice, reasons) {
  const { view, bucket, emotion } = choice;
  const found = reasons?.emotions[emotion];
  const [first, last] = [view.buckets[0] === bucket, view.buckets.at(-1) === bucket];
  const arrow = (key, by, disabled, sign) =>
    button(key, { "aria-label": t(key), disabled, onclick: () => moveBy(by) }, sign);
  draw(byId("reasons"), [bucket, emotion, reasons, first, last], () => [
    h(
      "div",
      { class: "head" },
      h("h2", {}, glyph(emotion), t("why", t(emotion))),
      h(
        "span",
        { class: "end note" },
        period(bucket.start, bucket.end),
        "  ·  ",
        posts(bucket.posts),
      ),
      h("span", { class: "group" }, arrow("previous", -1, first, "‹"), arrow("next", 1, last, "›")),
    ),
    h(
      "div",
      { class: `columns ${emotion}` },
      standing(bucket, reasons?.baseline, emotion),
      found
        ? [words(found.words, reasons.baseline), samples(found.samples, found.words)]
        : h("p", { class: "note" }, t("unexplained")),
    ),
  ]);
}

function standing(bucket, baseline, emotion) {
  return h(
    "div",
    { class: "standing" },
    h("strong", {}, percent(bucket.shares[emotion])),
    baseline && h("span", {}, t("before", percent(baseline.shares[emotion]))),
    h(
      "span",
      { class: "note" },
      t("interval", percent(bucket.low[emotion]), percent(bucket.high[emotion])),
    ),
  );
}

function words(shifts, baseline) {
  const top = Math.max(...shifts.map(({ shift }) => Math.abs(shift)));
  const row = ({ word, shift }) =>
    h(
      "li",
      {},
      h("span", { class: "name", title: word }, word),
      h("span", {
        class: shift > 0 ? "shift" : "shift loss",
        style: { width: `${(100 * Math.abs(shift)) / top}%` },
      }),
      h("span", { class: "note" }, `${shift > 0 ? "+" : "−"}${Math.abs(shift * 100).toFixed(1)}`),
    );
  return h(
    "div",
    { class: "words" },
    h("h3", {}, t(baseline ? "wordsMoved" : "wordsCarry")),
    shifts.length ? h("ol", {}, shifts.map(row)) : h("p", { class: "note" }, t("noWords")),
  );
}

function samples(found, shifts) {
  const row = ({ text, created_at }) =>
    h(
      "li",
      {},
      h("q", {}, marked(text, shifts)),
      created_at && h("time", { class: "note" }, moment(created_at)),
    );
  return h(
    "div",
    { class: "samples" },
    h("h3", {}, t("samples")),
    found.length ? h("ul", {}, found.map(row)) : h("p", { class: "note" }, t("noSamples")),
  );
}

function marked(text, shifts) {
  const gains = shifts.filter(({ shift }) => shift > 0);
  if (!gains.length) return text;
  const escaped = gains.map(({ word }) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const pattern = new RegExp(`(${escaped.sort((a, b) => b.length - a.length).join("|")})`);
  return text.split(pattern).map((piece, at) => (at % 2 ? h("mark", {}, piece) : piece));
}

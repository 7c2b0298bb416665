// The chosen window: how one emotion stands against its baseline, the words behind it, and posts.

import { alertFigures, alertTitle, openAlert } from "./alerts.js";
import { overlap, rangeOf } from "./choice.js";
import { button, byId, draw, drawAnswer, h } from "./dom.js";
import { glyph } from "./emotions.js";
import { moment, percent, period, posts } from "./format.js";
import { corrector, labelsRevision } from "./labels.js";
import { source } from "./source.js";
import { t } from "./strings.js";
import { moveBy, neighbour } from "./timeline.js";
import { zoom } from "./zoom.js";

export function drawReasons(choice) {
  const { view, stretch, alert } = choice;
  const subject = { event: view.event, ...stretch, alert: alert?.id };
  // Explaining reads the posts again, so it is asked for only when the posts up to its end change.
  const later = view.buckets.filter(({ start }) => Date.parse(start) >= Date.parse(stretch.end));
  const revision = later.reduce((left, bucket) => left - bucket.posts, view.total.posts + labelsRevision(view));
  const answer = source.ask("reasons", { ...subject, revision });
  return drawAnswer(byId("reasons"), subject, answer, (found) => show(choice, found));
}

/** `reasons` is undefined while it is awaited, and null where a report has none. */
function show(choice, reasons) {
  const { view, stretch, bucket, alert, emotion } = choice;
  const [mix, found] = [reasons ?? bucket, reasons?.emotions[emotion]];
  const ends = [-1, 1].map((steps) => !neighbour(view, stretch, steps));
  const arrow = (key, by, disabled, sign) =>
    button(key, { "aria-label": t(key), disabled, onclick: () => moveBy(by) }, sign);
  const about = [period(stretch.start, stretch.end), mix && posts(mix.posts)].filter(Boolean);
  const newer = view.alerts.findLast(
    ({ firing, end }) => firing && Date.parse(end) > Date.parse(stretch.end),
  );
  const missing = reasons === undefined ? "loading" : "unexplained";
  draw(byId("reasons"), [stretch, mix, emotion, missing, ends, alert, newer, rangeOf(view)], () => [
    h(
      "div",
      { class: "head" },
      h("h2", {}, glyph(emotion), t("why", t(emotion))),
      stretch.start &&
        !overlap(stretch, rangeOf(view)) &&
        button("reveal", { onclick: () => zoom(choice, 0) }, t("reveal")),
      newer &&
        button(
          "newer",
          { class: "alarm", onclick: () => openAlert(view, newer) },
          t("newerAlert", alertTitle(newer)),
        ),
      h("span", { class: "end note" }, about.join("  ·  ")),
      h(
        "span",
        { class: "group" },
        arrow("previous", -1, ends[0], "‹"),
        arrow("next", 1, ends[1], "›"),
      ),
    ),
    alert && mix && raised(alert, mix),
    h(
      "div",
      { class: `columns ${emotion}` },
      mix?.posts > 0 ? standing(mix, reasons?.baseline, emotion) : h("div"),
      found
        ? [words(found.words, reasons.baseline), samples(view.event, found)]
        : h("p", { class: "note" }, t(missing)),
    ),
  ]);
}

/** An alert fires while its window is still filling, so its figures can be those of fewer posts. */
function raised(alert, mix) {
  const grown = mix.posts - mix.spam > alert.posts && t("grown", posts(alert.posts));
  const told = `⚑ ${alertTitle(alert)}: ${alertFigures(alert)}`;
  return h("p", { class: "note raised" }, h("span", { class: "alarm" }, told), grown);
}

function standing(bucket, baseline, emotion) {
  return h(
    "div",
    { class: "standing" },
    h("strong", {}, percent(bucket.shares[emotion])),
    baseline &&
      h(
        "span",
        { title: `${period(baseline.start, baseline.end)} · ${posts(baseline.posts)}` },
        t("before", percent(baseline.shares[emotion])),
      ),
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

function samples(event, { samples: found, words: shifts }) {
  const row = ({ id, text, created_at }) =>
    h(
      "li",
      {},
      h("q", {}, marked(text, shifts)),
      h(
        "div",
        { class: "correctable" },
        created_at && h("time", { class: "note" }, moment(created_at)),
        corrector(event, { id, created_at }),
      ),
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

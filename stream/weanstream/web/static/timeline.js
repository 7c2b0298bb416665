// The timeline's controls: choosing a window or a range by pointer or keyboard, and printing.

import { chartOptions, slotsOf } from "./chart.js";
import { atStretch, overlap, rangeOf, zoomed } from "./choice.js";
import { byId, changed, draw, h } from "./dom.js";
import { LABELS } from "./emotions.js";
import { duration, eventName, moment, percent, period, posts } from "./format.js";
import { go, route } from "./route.js";
import { SCALE, saveButtons } from "./save.js";
import { t } from "./strings.js";
import { rangeButtons, zoom } from "./zoom.js";

// In pixels.
const LEAST_DRAG = 8;
const PAPER_WIDTH = 780;

// The chart library is most of the page's weight, so the other views do not wait for it.
const library = import("./vendor/echarts.common.min.js");
const area = byId("chart");
const root = document.documentElement;
let chart, current;

export async function drawTimeline(choice) {
  current = choice;
  const { view, stretch, bucket, emotion } = choice;
  byId("timeline").hidden = !stretch.start;
  if (!stretch.start) return;
  drawControls(choice);
  area.ariaLabel = t("timeline");
  area.ariaValueMax = view.buckets.length - 1;
  area.ariaValueNow = Math.max(
    0,
    view.buckets.findLastIndex((each) => overlap(each, stretch)),
  );
  const share = bucket ? `, ${t(emotion)} ${percent(bucket.shares[emotion])}` : "";
  area.ariaValueText = period(stretch.start, stretch.end) + share;
  await library;
  if (current === choice) plot(area.clientWidth || PAPER_WIDTH);
}

function plot(width) {
  if (!changed(area, [current, width, root.dataset.theme])) return;
  chart ??= start();
  chart.resize({ width, height: parseFloat(getComputedStyle(area).height) });
  chart.setOption(chartOptions(current, width), { replaceMerge: "series" });
  chart.getZr().flush();
}

function drawControls({ view, emotion }) {
  const { start, end } = rangeOf(view);
  const step = t("step", duration(view.step_seconds));
  const caption = `${period(start, end)}  ·  ${step}`;
  draw(byId("timeline-head"), [view.event, view.span, Boolean(view.range), caption], () => [
    h("h2", {}, t("timeline")),
    h("span", { class: "note" }, period(start, end)),
    rangeButtons(view, () => current),
    saveButtons({
      title: `${eventName(view.event)} · ${t("timeline")}`,
      caption,
      picture: () => chart.renderToCanvas({ pixelRatio: SCALE }),
      table,
    }),
  ]);
  const notes = [
    step,
    t("band", t(emotion)),
    view.outside > 0 && t("outside", posts(view.outside)),
    view.undated > 0 && t("withoutDate", posts(view.undated)),
  ];
  draw(byId("timeline-note"), notes, () => [
    notes.filter(Boolean).join(" "),
    h("span", { class: "hint" }, ` ${t("timelineHint")}`),
  ]);
}

function table() {
  const row = ({ start, end, posts, spam, shares }) => [
    ...[start, end].map(moment),
    posts,
    spam,
    ...LABELS.map((label) => shares[label]),
  ];
  const heads = ["from", "to", "volume", "spamPosts", ...LABELS].map((key) => t(key));
  return [heads, ...current.view.buckets.map(row)];
}

function start() {
  const made = globalThis.echarts.init(area);
  const shade = area.appendChild(h("div", { class: "dragged", hidden: true }));
  const across = ({ clientX }) => clientX - area.getBoundingClientRect().left;
  let from = null;
  function stop() {
    from = null;
    shade.hidden = true;
  }
  area.addEventListener("pointerdown", (press) => (from = press.button ? null : across(press)));
  addEventListener("pointermove", (move) => {
    if (from === null) return;
    shade.hidden = false;
    shade.style.left = `${Math.min(from, across(move))}px`;
    shade.style.width = `${Math.abs(from - across(move))}px`;
  });
  addEventListener("pointerup", (release) => {
    if (from !== null) pick(...[from, across(release)].sort((a, b) => a - b));
    stop();
  });
  addEventListener("pointercancel", stop);
  return made;
}

/** A click chooses the nearest point with posts, and a drag zooms in. */
function pick(left, right) {
  const slots = slotsOf(current.view);
  const filled = slots.flatMap(({ bucket }, at) => (bucket ? [at] : []));
  const [first, last] = [left, right].map((x) => {
    const [slot] = chart.convertFromPixel({ gridIndex: 0 }, [x, 0]);
    return slots[filled.reduce((a, b) => (Math.abs(b - slot) < Math.abs(a - slot) ? b : a))].bucket;
  });
  const dragged = right - left >= LEAST_DRAG;
  go(dragged ? zoomed(Date.parse(first.start), Date.parse(last.end)) : atStretch(first));
}

/** The timeline's point that is so many steps from a stretch, if there is one that way. */
export function neighbour({ buckets }, { start, end }, steps) {
  const later = buckets.filter((each) => Date.parse(each.start) >= Date.parse(end));
  const earlier = buckets.filter((each) => Date.parse(each.end) <= Date.parse(start)).reverse();
  const way = steps > 0 ? later : earlier;
  return way[Math.min(Math.abs(steps), way.length) - 1];
}

export function moveBy(steps) {
  // Keys can repeat faster than the server answers, so the address is ahead of what is drawn.
  const { at, until } = route();
  const next = neighbour(current.view, { start: at, end: until }, steps);
  if (next) go(atStretch(next));
}

area.addEventListener("keydown", (press) => {
  const steps = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[press.key];
  const direction = { "+": 1, "=": 1, "-": -1 }[press.key];
  if (!(steps || direction) || press.altKey || press.metaKey || press.ctrlKey) return;
  press.preventDefault();
  if (steps) moveBy(steps);
  else zoom(current, direction);
});

// Paper is white and narrow, and no script runs while it is laid out.
addEventListener("beforeprint", () => {
  root.dataset.theme = "light";
  if (chart) plot(PAPER_WIDTH);
});

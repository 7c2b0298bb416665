// The timeline as ECharts options: shares above, volume below.

import { h } from "./dom.js";
import { EMOTIONS, LABELS, named, themeColour } from "./emotions.js";
import { BEIJING_OFFSET, DAY, clock, date, percent, period, posts } from "./format.js";
import { band, marks, shareLine, volume } from "./series.js";

const MINUTE = 60_000;
const TICKS = [1, 5, 15, 30, 60, 120, 180, 360, 720].map((minutes) => minutes * MINUTE);
const NARROW = 560;
const LABEL_HEIGHT = 0.06;

/** One slot for each step of the range, with its bucket where it has posts. */
export function slotsOf({ buckets, step_seconds }) {
  const step = step_seconds * 1000;
  const byStart = new Map(buckets.map((bucket) => [Date.parse(bucket.start), bucket]));
  const first = Date.parse(buckets[0].start);
  const length = (Date.parse(buckets.at(-1).end) - first) / step;
  return Array.from({ length }, (_, at) => ({
    time: first + at * step,
    bucket: byStart.get(first + at * step),
  }));
}

export function chartOptions(choice, width) {
  const slots = slotsOf(choice.view);
  const [muted, rule] = [themeColour("muted"), themeColour("rule")];
  const sides = { left: 40, right: width < NARROW ? 8 : 68, outerBoundsMode: "none" };
  const across = {
    type: "category",
    data: slots.map(({ time }) => time),
    axisTick: { show: false },
  };
  const line = { axisLine: { lineStyle: { color: rule } } };
  const up = { type: "value", splitLine: { lineStyle: { color: rule } } };
  const top = ceiling(choice);
  const labelled = width < NARROW ? [] : roomForLabels(choice, top);
  const compact = new Intl.NumberFormat("en", { notation: "compact" }).format;
  return {
    animation: false,
    textStyle: { fontFamily: getComputedStyle(document.body).fontFamily },
    grid: [
      { ...sides, top: 26, bottom: 80 },
      { ...sides, height: 40, bottom: 24 },
    ],
    axisPointer: { link: [{ xAxisIndex: "all" }] },
    xAxis: [
      { ...across, ...line, axisLabel: { show: false } },
      {
        ...across,
        ...line,
        gridIndex: 1,
        axisLabel: { color: muted, ...ticks(slots, choice.view, width) },
      },
    ],
    yAxis: [
      {
        ...up,
        min: 0,
        max: top,
        interval: top > 0.5 ? 0.2 : 0.1,
        axisLabel: { color: muted, formatter: percent },
      },
      {
        ...up,
        gridIndex: 1,
        max: "dataMax",
        splitNumber: 1,
        splitLine: { show: false },
        axisLabel: { color: muted, formatter: compact, interval: 0, hideOverlap: true },
      },
    ],
    tooltip: {
      trigger: "axis",
      confine: true,
      transitionDuration: 0,
      backgroundColor: themeColour("card"),
      borderColor: rule,
      formatter: ([{ dataIndex }]) => tooltip(slots[dataIndex].bucket),
    },
    series: [
      ...band(slots, choice.emotion),
      ...EMOTIONS.map((emotion) =>
        shareLine(slots, emotion, emotion === choice.emotion, labelled.includes(emotion), width),
      ),
      marks(slots, choice, width),
      volume(slots, choice),
    ],
  };
}

function ceiling({ view, emotion }) {
  const highs = view.buckets.flatMap(({ shares, high }) => [
    high[emotion],
    ...EMOTIONS.map((each) => shares[each]),
  ]);
  const highest = Math.max(...highs, 0.1);
  const parts = highest > 0.5 ? 5 : 10;
  return Math.ceil(highest * parts) / parts;
}

/** The lines whose names fit at their ends: the chosen one, then from the top down. */
function roomForLabels({ view, emotion }, top) {
  const { shares } = view.buckets.at(-1);
  const fitting = [emotion];
  for (const other of EMOTIONS.toSorted((a, b) => shares[b] - shares[a])) {
    if (fitting.every((taken) => Math.abs(shares[taken] - shares[other]) > top * LABEL_HEIGHT))
      fitting.push(other);
  }
  return fitting;
}

function ticks(slots, view, width) {
  const step = view.step_seconds * 1000;
  const least = (slots.length * step) / Math.max(2, width / 110);
  const within = TICKS.find((tick) => tick >= least && tick % step === 0);
  const unit = Math.max(step, DAY);
  const tick = within ?? Math.ceil(least / unit) * unit;
  const years = date(slots[0].time).slice(0, 4) !== date(slots.at(-1).time).slice(0, 4);
  return {
    hideOverlap: true,
    interval: (at) => slots.length < 4 || (slots[at]?.time + BEIJING_OFFSET) % tick === 0,
    formatter: (value) =>
      clock(+value) === "00:00" ? date(+value).slice(years ? 0 : 5) : clock(+value),
  };
}

// An element, since ECharts would read a string as HTML.
function tooltip(bucket) {
  if (!bucket) return h("div", { class: "tip" }, posts(0));
  const row = (label) => [
    named(label),
    h("strong", {}, percent(bucket.shares[label])),
    h("span", { class: "note" }, `${percent(bucket.low[label])}–${percent(bucket.high[label])}`),
  ];
  return h(
    "div",
    { class: "tip" },
    h("p", {}, period(bucket.start, bucket.end), "  ·  ", posts(bucket.posts)),
    LABELS.map(row),
  );
}

// The timeline as ECharts options: shares above, volume below.

import { alertTitle } from "./alerts.js";
import { h } from "./dom.js";
import { EMOTIONS, LABELS, SHAPES, named, themeColour } from "./emotions.js";
import { BEIJING_OFFSET, DAY, clock, date, percent, period, posts } from "./format.js";
import { source } from "./source.js";
import { t } from "./strings.js";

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
      volume(slots, choice, width),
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

const values = (slots, read) => slots.map(({ bucket }) => (bucket ? read(bucket) : null));

function band(slots, emotion) {
  const edge = {
    type: "line",
    stack: "band",
    stackStrategy: "all",
    symbol: "none",
    connectNulls: true,
    silent: true,
    lineStyle: { opacity: 0 },
  };
  return [
    { ...edge, data: values(slots, ({ low }) => low[emotion]) },
    {
      ...edge,
      data: values(slots, ({ low, high }) => high[emotion] - low[emotion]),
      areaStyle: { color: themeColour(emotion), opacity: 0.18 },
    },
  ];
}

function shareLine(slots, emotion, chosen, labelled, width) {
  const color = themeColour(emotion);
  const filled = slots.flatMap(({ bucket }, at) => (bucket ? [at] : []));
  // Shapes are spaced out, and staggered between lines, so that they never hide the lines.
  const gap = Math.ceil((filled.length * 70) / width);
  const shaped = new Set(filled.filter((_, nth) => (nth + EMOTIONS.indexOf(emotion)) % gap === 0));
  return {
    type: "line",
    name: t(emotion),
    data: values(slots, ({ shares }) => shares[emotion]),
    z: chosen ? 5 : 3,
    color,
    connectNulls: true,
    symbol: `path://${SHAPES[emotion]}`,
    symbolKeepAspect: true,
    showAllSymbol: true,
    symbolSize: (_, { dataIndex }) => (shaped.has(dataIndex) ? (chosen ? 10 : 8) : 0),
    lineStyle: { width: chosen ? 2.6 : 1.3, opacity: chosen ? 1 : 0.75 },
    emphasis: { disabled: true },
    endLabel: {
      show: labelled,
      formatter: "{a}",
      color: themeColour("text"),
      fontWeight: chosen ? 700 : 400,
    },
  };
}

function marks(slots, { view, bucket }, width) {
  const step = view.step_seconds * 1000;
  const slotAt = (time) => Math.floor((Date.parse(time) - slots[0].time) / step);
  const color = themeColour("alarm");
  const flags = [];
  let clear = Infinity;
  for (const alert of view.alerts.toReversed()) {
    const at = slotAt(alert.start);
    if (!slots[at]) continue;
    const x = (at / slots.length) * width;
    const text =
      clear - x > 125 ? `⚑ ${alertTitle(alert)}` : clear === Infinity || clear - x > 75 ? "⚑" : "";
    if (text) clear = x;
    flags.push({
      xAxis: at,
      label: { formatter: () => text, color, fontWeight: 600 },
      lineStyle: { color, type: "dashed" },
    });
  }
  const cursor = {
    xAxis: slotAt(bucket.start),
    label: { show: false },
    lineStyle: { color: themeColour("text"), type: "solid", width: 9, opacity: 0.1 },
  };
  return {
    type: "line",
    data: [],
    markLine: { silent: true, symbol: "none", data: [cursor, ...flags] },
  };
}

function volume(slots, { view, bucket: chosen }, width) {
  const shade = (bucket) =>
    bucket === chosen ? "text" : source.explains(view.event, bucket) ? "volume" : "rule";
  return {
    type: "bar",
    xAxisIndex: 1,
    yAxisIndex: 1,
    barMaxWidth: 36,
    barMinHeight: 1,
    barCategoryGap: width < NARROW ? "10%" : "22%",
    emphasis: { disabled: true },
    data: values(slots, (bucket) => ({
      value: bucket.posts,
      itemStyle: { color: themeColour(shade(bucket)) },
    })),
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

// What the timeline draws, as ECharts series over the slots of `chart.js`.

import { alertTitle } from "./alerts.js";
import { overlap } from "./choice.js";
import { EMOTIONS, SHAPES, themeColour } from "./emotions.js";
import { source } from "./source.js";
import { t } from "./strings.js";

// In pixels.
const SHAPE_SPACING = 70;
const ROOM_FOR_TITLE = 125;

const values = (slots, read) => slots.map(({ bucket }) => (bucket ? read(bucket) : null));

export function band(slots, emotion) {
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

export function shareLine(slots, emotion, chosen, labelled, width) {
  const color = themeColour(emotion);
  const filled = slots.flatMap(({ bucket }, at) => (bucket ? [at] : []));
  // Shapes are spaced out, and staggered between lines, so that they never hide the lines.
  const gap = Math.ceil((filled.length * SHAPE_SPACING) / width);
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

export function marks(slots, { view, stretch }, width) {
  const step = view.step_seconds * 1000;
  const slotAt = (time) => Math.floor((Date.parse(time) - slots[0].time) / step);
  const color = themeColour("alarm");
  const flags = [];
  let clear = Infinity;
  for (const alert of view.alerts.toReversed()) {
    const at = slotAt(alert.start);
    if (!slots[at]) continue;
    const x = (at / slots.length) * width;
    const room = clear - x;
    // The newest alert always has its title; an older one has what fits beside the next.
    const text =
      room > ROOM_FOR_TITLE ? `⚑ ${alertTitle(alert)}` : room > ROOM_FOR_TITLE / 2 ? "⚑" : "";
    const align = width - x < ROOM_FOR_TITLE / 2 ? "right" : "center";
    if (text) clear = align === "right" ? x - ROOM_FOR_TITLE / 3 : x;
    flags.push({
      xAxis: at,
      label: { formatter: () => text, color, fontWeight: 600, align },
      lineStyle: { color, type: "dashed" },
    });
  }
  const chosen = slots.findLastIndex(({ bucket }) => bucket && overlap(bucket, stretch));
  const cursor = {
    xAxis: chosen,
    label: { show: false },
    lineStyle: { color: themeColour("text"), type: "solid", width: 9, opacity: 0.1 },
  };
  return {
    type: "line",
    data: [],
    markLine: { silent: true, symbol: "none", data: chosen < 0 ? flags : [cursor, ...flags] },
  };
}

export function volume(slots, { view, stretch }) {
  const shade = (bucket) =>
    overlap(bucket, stretch) ? "text" : source.explains(view.event, bucket) ? "volume" : "rule";
  return {
    type: "bar",
    xAxisIndex: 1,
    yAxisIndex: 1,
    barMaxWidth: 36,
    barMinHeight: 1,
    barCategoryGap: "20%",
    emphasis: { disabled: true },
    data: values(slots, (bucket) => ({
      value: bucket.posts,
      itemStyle: { color: themeColour(shade(bucket)) },
    })),
  };
}

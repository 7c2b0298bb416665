// The timeline's controls: its range, and choosing a window by pointer or keyboard.

import { chartOptions, slotsOf } from "./chart.js";
import { button, byId, changed, draw, h } from "./dom.js";
import { duration, percent, period, posts } from "./format.js";
import { go, route } from "./route.js";
import { source } from "./source.js";
import { t } from "./strings.js";

// The chart library is most of the page's weight, so the other views do not wait for it.
const library = import("./vendor/echarts.common.min.js");
const area = byId("chart");
let chart, current;

export async function drawTimeline(choice) {
  current = choice;
  const { view, bucket, emotion } = choice;
  byId("timeline").hidden = !bucket.start;
  if (!bucket.start) return;
  drawControls(choice);
  area.ariaLabel = t("timeline");
  area.ariaValueMax = view.buckets.length - 1;
  area.ariaValueNow = view.buckets.indexOf(bucket);
  area.ariaValueText = `${period(bucket.start, bucket.end)}, ${t(emotion)} ${percent(bucket.shares[emotion])}`;
  await library;
  if (current !== choice) return;
  if (!changed(area, [choice, area.clientWidth, document.documentElement.dataset.theme])) return;
  chart ??= start();
  chart.resize();
  chart.setOption(chartOptions(choice, area.clientWidth), { replaceMerge: "series" });
}

function drawControls({ view, emotion }) {
  const { event, span } = view;
  const spans = source.spans(event);
  const option = (name) =>
    button(
      name,
      { "aria-pressed": String(name === span), onclick: () => go({ event, span: name }) },
      t(name),
    );
  draw(byId("timeline-head"), [event, span], () => [
    h("h2", {}, t("timeline")),
    spans.length > 1 && h("span", { class: "end group" }, spans.map(option)),
  ]);
  const notes = [
    t("timelineNote", duration(view.step_seconds), t(emotion)),
    view.outside > 0 && t("outside", posts(view.outside)),
    view.undated > 0 && t("withoutDate", posts(view.undated)),
  ];
  draw(byId("timeline-note"), notes, () => notes.filter(Boolean).join(" "));
}

function start() {
  const made = globalThis.echarts.init(area);
  made.getZr().on("click", ({ offsetX, offsetY }) => {
    const [slot] = made.convertFromPixel({ gridIndex: 0 }, [offsetX, offsetY]);
    const slots = slotsOf(current.view);
    const filled = slots.flatMap(({ bucket }, at) => (bucket ? [at] : []));
    const nearest = filled.reduce((a, b) => (Math.abs(b - slot) < Math.abs(a - slot) ? b : a));
    go({ event: current.view.event, at: slots[nearest].bucket.start });
  });
  return made;
}

export function moveBy(steps) {
  const { view, bucket, emotion } = current;
  // Keys can repeat faster than the server answers, so the address is ahead of what is drawn.
  const asked = view.buckets.findIndex(({ start }) => start === route().at);
  const from = asked < 0 ? view.buckets.indexOf(bucket) : asked;
  const to = Math.min(Math.max(from + steps, 0), view.buckets.length - 1);
  go({ event: view.event, at: view.buckets[to].start, emotion });
}

area.addEventListener("keydown", (press) => {
  const steps = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[press.key];
  if (!steps || press.altKey || press.metaKey) return;
  press.preventDefault();
  moveBy(steps);
});

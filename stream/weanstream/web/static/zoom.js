// The timeline's range: its buttons, and zooming about the chosen stretch.

import { overlap, rangeOf, zoomed } from "./choice.js";
import { button, h } from "./dom.js";
import { go } from "./route.js";
import { source } from "./source.js";
import { t } from "./strings.js";

const FACTOR = 3;
const FEWEST_STEPS = 6;
const time = Date.parse;

/** Inwards for 1, outwards for -1, and for 0 only as far as to bring the stretch into view. */
export function zoom({ view, stretch }, direction) {
  const range = rangeOf(view);
  const { start, end } = direction === 0 || overlap(stretch, range) ? stretch : range;
  const least = FEWEST_STEPS * view.step_seconds * 1000;
  let length = Math.max(time(range.end) - time(range.start), least) / FACTOR ** direction;
  // Empty time is not drawn, so going out from a lone burst must reach the next posts.
  const { start: from, end: to } = view.range ?? range;
  if (direction < 0) length = Math.max(length, (time(to) - time(from)) * FACTOR);
  const [first, last] = [time(view.total.start), time(view.total.end)];
  if (length >= last - first) return go({ span: "all", ...zoomed() });
  const centred = (time(start) + time(end) - length) / 2;
  const begin = Math.min(Math.max(centred, first), last - length);
  go(zoomed(begin, begin + length));
}

export function rangeButtons(view, current) {
  const spans = source.spans(view.event);
  const option = (span) => {
    const pressed = String(span === view.span && !view.range);
    return button(
      span,
      { "aria-pressed": pressed, onclick: () => go({ span, ...zoomed() }) },
      t(span),
    );
  };
  const lens = (key, direction, sign) =>
    button(
      key,
      { "aria-label": t(key), title: t(key), onclick: () => zoom(current(), direction) },
      sign,
    );
  return [
    h("span", { class: "end group" }, (spans.length > 1 || view.range) && spans.map(option)),
    h("span", { class: "group" }, lens("zoomOut", -1, "−"), lens("zoomIn", 1, "+")),
  ];
}

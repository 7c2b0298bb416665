// The event's word network, drawn as SVG so that its words can be read, searched and focused.

import { overlap } from "./choice.js";
import { byId, draw, drawAnswer, h, svg } from "./dom.js";
import { LABELS, SHAPES, named } from "./emotions.js";
import { BEIJING_OFFSET, DAY, count, eventName, period } from "./format.js";
import { place } from "./placement.js";
import { imageOf, saveButtons } from "./save.js";
import { source } from "./source.js";
import { t } from "./strings.js";

const AREA_PER_WORD = 5500;
const LONGEST = 10;
const HIDDEN_WIDTH = 640;
const GROWTH = 1.03;
const card = byId("network");
let last = {};

/** The network of the days that hold the chosen stretch. It is built again as they grow. */
export function drawNetwork({ view, stretch }) {
  const midnight = (time, round) =>
    new Date(round((Date.parse(time) + BEIJING_OFFSET) / DAY) * DAY - BEIJING_OFFSET).toISOString();
  const days = stretch.start && {
    start: midnight(stretch.start, Math.floor),
    end: midnight(stretch.end, Math.ceil),
  };
  const inside = view.buckets.filter((bucket) => days && overlap(bucket, days));
  const sizes = [view.total.posts, inside.reduce((sum, { posts }) => sum + posts, 1)];
  const revision = sizes.reduce(
    (sum, size) => sum + Math.ceil(Math.log(size) / Math.log(GROWTH)),
    0,
  );
  const answer = source.ask("network", { event: view.event, ...days, revision });
  return drawAnswer(card, [view.event, days], answer, (network) => show(network, view.event));
}

function show(network, event) {
  const padding = 2 * parseFloat(getComputedStyle(card).paddingLeft);
  const width = card.clientWidth ? card.clientWidth - padding : HIDDEN_WIDTH;
  const missing = network === undefined ? "loading" : network ? "noNetwork" : "networkLeftOut";
  const drawn = network?.words.length > 0;
  const caption =
    drawn && t("networkOf", period(network.start, network.end), count(network.sample));
  const table = () => [
    ["word", "weight", "emotion", ...LABELS].map((key) => t(key)),
    ...network.words.map(({ word, posts, emotion, emotions }) => [
      word,
      posts,
      t(emotion),
      ...LABELS.map((label) => emotions[label]),
    ]),
  ];
  const title = `${eventName(event)} · ${t("network")}`;
  const image = () => imageOf(card.querySelector(".graph"));
  draw(card, [event, network, missing, width], () => [
    h(
      "div",
      { class: "head" },
      h("h2", {}, t("network")),
      drawn && [
        h("span", { class: "note fill" }, caption),
        saveButtons({ title, caption, picture: image, table }),
      ],
    ),
    drawn
      ? [
          picture(network, event, width),
          h("p", { class: "legend" }, LABELS.map(named)),
          h("p", { class: "note" }, t("networkNote")),
        ]
      : h("p", { class: "note" }, t(missing)),
  ]);
}

function picture({ words, edges }, event, width) {
  const height = words.length < 12 ? 260 : 440;
  const earlier = last.event === event && last.width === width ? last.boxes : new Map();
  const shown = words.slice(0, Math.floor((width * height) / AREA_PER_WORD));
  const top = Math.max(...shown.map((word) => word.posts));
  const boxes = new Map(
    shown.map((word) => [word.word, measured(word, top, earlier.get(word.word))]),
  );
  const links = edges
    .map((edge) => ({ ...edge, a: boxes.get(edge.words[0]), b: boxes.get(edge.words[1]) }))
    .filter(({ a, b }) => a && b);
  place([...boxes.values()], links, width, height);
  last = { event, width, boxes };

  const heaviest = Math.max(...links.map(({ weight }) => weight));
  for (const link of links) {
    const { a, b, emotion, weight } = link;
    const thickness = 0.8 + 2.6 * Math.sqrt(weight / heaviest);
    link.element = svg("line", {
      class: emotion,
      x1: a.x,
      y1: a.y,
      x2: b.x,
      y2: b.y,
      "stroke-width": thickness,
    });
  }
  const root = svg("svg", {
    class: "graph",
    viewBox: `0 0 ${width} ${height}`,
    role: "list",
    "aria-label": t("network"),
  });
  const light = (box) => {
    const near = links.filter(({ a, b }) => a === box || b === box);
    root.classList.toggle("lit", Boolean(box));
    for (const link of links) link.element.classList.toggle("near", near.includes(link));
    for (const other of boxes.values()) {
      other.element.classList.toggle(
        "near",
        other === box || near.some(({ a, b }) => a === other || b === other),
      );
    }
  };
  for (const box of boxes.values()) box.element = chip(box, light);
  const chips = [...boxes.values()].map(({ element }) => element);
  // One stop for Tab; the arrow keys walk the words.
  chips[0].tabIndex = 0;
  root.addEventListener("keydown", (press) => {
    const steps = { ArrowLeft: -1, ArrowRight: 1 }[press.key];
    if (steps) chips.at((chips.indexOf(press.target) + steps) % chips.length).focus();
  });
  root.append(...links.map(({ element }) => element), ...chips);
  return root;
}

function measured(word, top, earlier) {
  const size = 11.5 + 8 * Math.sqrt(word.posts / top);
  const letters = [...word.word];
  const text = letters.length > LONGEST ? `${letters.slice(0, LONGEST).join("")}…` : word.word;
  const ems = [...text].reduce((sum, letter) => sum + (letter > "\u00ff" ? 1 : 0.62), 0);
  return {
    ...word,
    text,
    size,
    width: size * (ems + 1.9),
    height: size * 1.6,
    ...(earlier && { x: earlier.x, y: earlier.y }),
  };
}

function chip(box, light) {
  const { word, text, emotion, size, x, y, width, height } = box;
  const [on, off] = [() => light(box), () => light(null)];
  const scale = (size * 0.66) / 12;
  return svg(
    "g",
    {
      class: emotion,
      role: "listitem",
      tabindex: -1,
      "data-key": `word ${word}`,
      transform: `translate(${x - width / 2} ${y})`,
      onpointerenter: on,
      onfocus: on,
      onpointerleave: off,
      onblur: off,
    },
    svg("title", {}, `${word} · ${t(emotion)}`),
    svg("rect", { y: -height / 2, width, height, rx: height / 2 }),
    svg("path", {
      d: SHAPES[emotion],
      transform: `translate(${size * 0.5} ${-6 * scale}) scale(${scale})`,
    }),
    svg("text", { x: size * 1.35, y: size * 0.36, "font-size": size }, text),
  );
}

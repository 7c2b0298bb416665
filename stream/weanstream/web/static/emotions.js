// Each emotion has a colour (theme.css) and a shape, so that none is told by colour alone.

import { h, svg } from "./dom.js";
import { t } from "./strings.js";

export const EMOTIONS = ["love", "joy", "anger", "sad", "fear", "surprise"];
export const LABELS = [...EMOTIONS, "neutral"];

/** Paths in a 12 by 12 box. */
export const SHAPES = {
  love: "M6 11.3C2 8.4.3 6.3.3 4a3 3 0 0 1 5.7-1.3A3 3 0 0 1 11.7 4c0 2.3-1.7 4.4-5.7 7.3z",
  joy: "M6 1a5 5 0 1 0 0 10A5 5 0 0 0 6 1z",
  anger: "M6 .6 12 11H0z",
  sad: "M6 0c2 3 4.3 5 4.3 7.7a4.3 4.3 0 0 1-8.6 0C1.7 5 4 3 6 0z",
  fear: "M6 0l6 6-6 6-6-6z",
  surprise: "M6 0l1.8 4 4.2.5-3.1 2.9.8 4.3L6 9.6l-3.7 2.1.8-4.3L0 4.5 4.2 4z",
  neutral: "M2 2h8v8H2z",
};

export const themeColour = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

export const glyph = (label) =>
  svg(
    "svg",
    { class: `glyph ${label}`, viewBox: "0 0 12 12", "aria-hidden": "true" },
    svg("path", { d: SHAPES[label] }),
  );

export const named = (label) => h("span", { class: "named" }, glyph(label), t(label));

export const strongest = (shares) => EMOTIONS.reduce((a, b) => (shares[b] > shares[a] ? b : a));

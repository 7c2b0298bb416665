// Saves a chart as a picture or a table.

import { button, h } from "./dom.js";
import { LABELS, SHAPES, themeColour } from "./emotions.js";
import { t } from "./strings.js";

export const SCALE = 2;
const MARGIN = 16;
const HEADING = 74;

export const fileName = (title) => title.replace(/[\s\\/:*?"<>|·]+/g, "-").slice(0, 80);

/** `picture` gives something to draw at `SCALE`, and `table` rows of cells. Either may be missing. */
export function saveButtons({ title, caption, picture, table }) {
  const name = fileName(title);
  const savePicture = async () =>
    download(`${name}.png`, await png(await picture(), title, caption));
  const saveTable = () => download(`${name}.csv`, csv(table()));
  return h(
    "span",
    { class: "group" },
    picture && button("picture", { title: t("savePicture"), onclick: savePicture }, "PNG"),
    table && button("table", { title: t("saveTable"), onclick: saveTable }, "CSV"),
  );
}

/** An SVG element as an image, with the styles that the page gave it. */
export async function imageOf(drawing) {
  const copy = drawing.cloneNode(true);
  const originals = drawing.querySelectorAll("*");
  copy.querySelectorAll("*").forEach((part, at) => {
    const style = getComputedStyle(originals[at]);
    for (const name of ["fill", "stroke", "opacity", "font-family"])
      part.setAttribute(name, style.getPropertyValue(name));
  });
  for (const side of ["width", "height"])
    copy.setAttribute(side, drawing.viewBox.baseVal[side] * SCALE);
  const text = new XMLSerializer().serializeToString(copy);
  const image = h("img", { src: `data:image/svg+xml,${encodeURIComponent(text)}` });
  await image.decode();
  return image;
}

/** With a title and a legend, since the picture will be read away from the page. */
function png(image, title, caption) {
  const [width, height] = [image.width / SCALE, image.height / SCALE];
  const canvas = h("canvas", {
    width: (width + 2 * MARGIN) * SCALE,
    height: (height + HEADING + 2 * MARGIN) * SCALE,
  });
  const pen = canvas.getContext("2d");
  const write = (text, colour, font, x, y) => {
    pen.font = `${font} ${getComputedStyle(document.body).fontFamily}`;
    pen.fillStyle = themeColour(colour);
    pen.fillText(text, x, y, width);
  };
  pen.fillStyle = themeColour("card");
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.scale(SCALE, SCALE);
  pen.translate(MARGIN, MARGIN);
  write(title, "text", "600 17px", 0, 17);
  write(caption, "muted", "12px", 0, 38);
  pen.drawImage(image, 0, HEADING, width, height);
  pen.translate(0, 50);
  for (const label of LABELS) {
    pen.fillStyle = themeColour(label);
    pen.fill(new Path2D(SHAPES[label]));
    write(t(label), "muted", "12px", 16, 10);
    pen.translate(Math.min(pen.measureText(t(label)).width + 30, width / LABELS.length + 14), 0);
  }
  return new Promise((resolve) => canvas.toBlob(resolve));
}

function csv(rows) {
  // A spreadsheet would run a word that looks like a formula.
  const quoted = (text) => `"${text.replace(/^\s*[=+\-@]/, "'$&").replaceAll('"', '""')}"`;
  const line = (row) =>
    `${row.map((cell) => (typeof cell === "string" ? quoted(cell) : cell))}\r\n`;
  // Excel reads UTF-8 only after a byte order mark.
  return new Blob(["\ufeff", ...rows.map(line)], { type: "text/csv" });
}

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

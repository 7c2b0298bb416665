// The event's briefing, over the page. It is a snapshot: nothing moves while it is being read.

import { button, byId, h } from "./dom.js";
import { go, route } from "./route.js";
import { download, fileName } from "./save.js";
import { request } from "./server.js";
import { source } from "./source.js";
import { chinese, t } from "./strings.js";

const FORMATS = { docx: "Word", md: "Markdown", html: "HTML" };
const HEADINGS = { title: "h1", heading: "h2" };
const PATIENCE = 120_000;

let shown = null;

export const briefingButton = () =>
  source.live && button("briefing", { onclick: () => go({ briefing: "1" }) }, t("briefing"));

export function drawBriefing({ view }) {
  const dialog = byId("briefing");
  const query = { event: view.event, language: chinese() ? "zh" : "en" };
  const wanted = source.live && route().briefing ? JSON.stringify(query) : null;
  if (wanted === shown) return;
  shown = wanted;
  byId("posts").close();
  if (!wanted) return dialog.close();

  const status = h("span", { class: "note fill", role: "status" }, t("briefingWait"));
  const sheet = h("article");
  const ask = async (path, more, use) => {
    try {
      await use(await request(path, { ...query, ...more }, PATIENCE));
      status.textContent = t("briefingHint");
    } catch (error) {
      status.textContent = t("briefingFailed", error.message);
    }
  };
  const save = (format) =>
    ask("briefing/file", { format }, async (response) =>
      download(`${fileName(`${view.event} ${t("briefing")}`)}.${format}`, await response.blob()),
    );
  const saves = Object.entries(FORMATS).map(([format, name]) =>
    button(format, { onclick: () => save(format) }, name),
  );
  dialog.onclose = () => route().briefing && go({ briefing: null });
  open(dialog, [status, h("span", { class: "group" }, saves)], sheet);
  ask("briefing", {}, async (response) => {
    const briefing = await response.json();
    sheet.append(...briefing.blocks.map((each) => block(each, briefing)));
  });
}

function open(dialog, head, body) {
  const close = button("close", { onclick: () => dialog.close() }, t("close"));
  dialog.replaceChildren(h("div", { class: "head" }, head, close), body);
  if (!dialog.open) dialog.showModal();
}

function block({ type, style, content, head, widths, rows }, briefing) {
  const line = (parts) => parts.map((part) => inline(part, briefing));
  if (type === "paragraph") return h(HEADINGS[style] ?? "p", { class: style }, line(content));
  const column = (text, at) => h("th", { style: { width: `${widths[at]}%` } }, text);
  const row = (cells) => h("tr", {}, ...cells.map((cell) => h("td", {}, line(cell))));
  const table = h("table", {}, h("tr", {}, head.map(column)), rows.map(row));
  return h("div", { class: "scrolls" }, table);
}

function inline({ type, text, bold, colour, opens, png, width, alt }, briefing) {
  if (type === "break") return h("br");
  if (type === "picture") {
    const src = `data:image/png;base64,${png}`;
    return h("img", { src, alt, title: alt, style: { width: `${width * 1.3}mm` } });
  }
  const words = h(bold ? "b" : "span", { style: colour && { color: `var(--${colour})` } }, text);
  if (opens === undefined) return words;
  const onclick = (click) => {
    click.preventDefault();
    showPosts(briefing.lists[opens], briefing);
  };
  // A link, since a button cannot wrap from one line to the next.
  return h("a", { href: location.hash, "aria-haspopup": "dialog", onclick }, words);
}

function showPosts({ title, note, posts }, briefing) {
  const row = ({ text, byline, url }) =>
    h(
      "li",
      {},
      h("p", {}, text),
      h("span", { class: "note" }, byline),
      url && h("a", { class: "note", href: url, target: "_blank", rel: "noreferrer" }, t("original")),
    );
  open(
    byId("posts"),
    [h("h2", { class: "fill" }, title), h("span", { class: "note" }, note)],
    h("ol", {}, ...posts.map((place) => row(briefing.posts[place]))),
  );
}

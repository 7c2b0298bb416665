// Checking an event: random posts are labelled with one key each, and any post shown can be corrected.

import { button, byId, draw, h } from "./dom.js";
import { LABELS, named } from "./emotions.js";
import { count, moment, percent } from "./format.js";
import { download } from "./save.js";
import { request } from "./server.js";
import { source } from "./source.js";
import { t } from "./strings.js";

const FEWEST = 30;

let view;
/** While the panel is open: the posts still to label, and those that can be taken back. */
let session = null;
/** The event's labels by post id, and why the last one was not saved. */
let given = new Map();
let failure = null;
/** Writes go one at a time, so that fast keys and an undo arrive in order. */
let writing = Promise.resolve();
let written = 0;

export async function drawLabels(choice) {
  if (view?.event !== choice.view.event) [session, failure, given] = [null, null, new Map()];
  view = choice.view;
  show();
  if (!source.live) return;
  const { event, labels } = view;
  const found = labels && (await source.ask("labels", { event, revision: labelsRevision(view) }));
  if (event !== view.event) return;
  given = new Map(found?.labels.map(({ id, label }) => [id, label]));
  for (const menu of document.querySelectorAll("select.correct")) markLabel(menu);
}

/** A number that changes when labels are added or removed, or changed from this page. */
export const labelsRevision = ({ labels }) =>
  labels ? (written * 4096 + labels.sampled) * 4096 + labels.others : 0;

/** A menu that corrects a post. */
export function corrector(event, post) {
  if (!source.live || !post.created_at) return null;
  const onchange = ({ target }) => write({ event, ...place(post), label: target.value || null });
  const menu = h(
    "select",
    { class: "correct", "aria-label": t("correct"), "data-post": post.id, onchange },
    h("option", { value: "" }, t("correct")),
    LABELS.map((label) => h("option", { value: label }, t(label))),
  );
  menu.dataset.key = `correct ${post.id}`;
  return markLabel(menu);
}

function markLabel(menu) {
  const label = given.get(menu.dataset.post) ?? "";
  if (menu.dataset.label !== label) menu.dataset.label = menu.value = label;
  return menu;
}

const place = ({ id, created_at }) => ({ id, created_at });

function write(label, failed) {
  writing = writing.then(async () => {
    try {
      await source.write("labels", label);
      failure = null;
      written += 1;
    } catch (error) {
      failure = error.message;
      failed?.();
    }
    dispatchEvent(new Event("written"));
    show();
  });
}

async function fetchPosts(mine) {
  mine.loading = true;
  await writing;
  try {
    const found = await (await request("labels/draw", { event: mine.event })).json();
    mine.queue.push(...found.posts.map((post) => ({ ...post, drawn_from: found.drawn_from })));
  } catch (error) {
    failure = error.message;
  }
  mine.loading = false;
  show();
}

function toggle() {
  session = session ? null : { event: view.event, queue: [], done: [] };
  if (session) fetchPosts(session);
  show();
}

function answer(label) {
  const mine = session;
  const post = mine.queue.shift();
  if (!post) return;
  mine.done.push(post);
  // After a failure the rest of the queue may have expired too, so it is drawn again.
  write({ event: mine.event, ...place(post), label, drawn_from: post.drawn_from }, () => {
    mine.done = mine.done.filter((each) => each !== post);
    mine.queue = [];
    if (!mine.loading) fetchPosts(mine);
  });
  if (!mine.queue.length && !mine.loading) fetchPosts(mine);
  show();
}

function undo() {
  const post = !session.loading && session.done.pop();
  if (!post) return;
  session.queue = [post, ...session.queue.filter(({ id }) => id !== post.id)];
  write({ event: session.event, ...place(post), label: null });
  show();
}

async function save() {
  try {
    download("labels.csv", await (await request("labels/file", { event: view.event })).blob());
  } catch (error) {
    failure = error.message;
    show();
  }
}

function basis({ labels, total }) {
  if (!labels) return t("unchecked");
  const who = labels.labelled_by.map((name) =>
    name === "hand" ? t("byHand") : name.replace(/^model-labelled/, t("byModel")),
  );
  const others = labels.others > 0 ? t("otherLabels", count(labels.others)) : "";
  if (!labels.corrected) return t("tooFewLabels", labels.sampled, who.join(", "), FEWEST) + others;
  const widest = Math.max(...LABELS.map((label) => total.high[label] - total.low[label]));
  const figures = [percent(labels.agreement), (50 * widest).toFixed(1)];
  return t("checked", count(labels.sampled), who.join(", "), ...figures) + others;
}

function show() {
  const panel = byId("labels");
  panel.hidden = !source.live && !view.labels;
  const post = session?.queue[0];
  const state = session && [post, session.loading, session.done.length];
  draw(panel, [basis(view), state, failure], () => [
    h(
      "div",
      { class: "head" },
      h("h2", {}, t("labels")),
      h("span", { class: "note fill" }, basis(view)),
      source.live && view.labels && button("sheet", { title: t("saveLabels"), onclick: save }, "CSV"),
      source.live && button("check", { onclick: toggle }, t(session ? "stopCheck" : "check")),
    ),
    failure && h("p", { class: "alarm", role: "alert" }, t("notSaved", failure)),
    session && (post ? question(post) : h("p", { class: "note" }, t(whyNone()))),
  ]);
}

const whyNone = () => (session.loading ? "loading" : "noneToLabel");

function question({ text, created_at }) {
  const key = (label, at) =>
    button(label, { onclick: () => answer(label) }, h("kbd", {}, `${at + 1}`), named(label));
  const back = { disabled: !session.done.length, onclick: undo };
  return [
    h("blockquote", { "aria-live": "polite" }, text || h("span", { class: "note" }, t("noText"))),
    h(
      "div",
      { class: "keys" },
      LABELS.map(key),
      button("undo", back, h("kbd", {}, "⌫"), t("undo")),
      h("time", { class: "note end" }, moment(created_at)),
    ),
    h("p", { class: "note" }, t("howToLabel")),
  ];
}

addEventListener("keydown", (press) => {
  const busy = press.target.closest?.("input, select, dialog") || !byId("labels").offsetParent;
  if (!session || busy || press.repeat || press.ctrlKey || press.metaKey || press.altKey) return;
  if (LABELS[press.key - 1]) answer(LABELS[press.key - 1]);
  else if (press.key === "Backspace") undo();
  else return;
  press.preventDefault();
});

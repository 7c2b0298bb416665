// What an event that was found as a story is made of, and the rule that would watch it.

import { button, h } from "./dom.js";
import { t } from "./strings.js";

export function storyNote(story) {
  if (!story) return null;
  const { words, merged, watch_rule: rule } = story;
  const toml = h("pre", { class: "rule", hidden: true }, rule);
  // Browsers offer no clipboard over plain HTTP, so the rule is also shown, and selected.
  async function copy({ target }) {
    shown = rule;
    toml.hidden = false;
    getSelection().selectAllChildren(toml);
    await navigator.clipboard?.writeText(rule);
    if (navigator.clipboard) target.textContent = t("copied");
  }
  toml.hidden = !sameStory(rule, shown);
  const facts = [
    t("foundStory"),
    words.length > 0 && t("storyWords", words.join(t("listComma"))),
    merged.length > 0 && t("tookIn", merged.join(t("listComma"))),
  ];
  return h(
    "div",
    { id: "story" },
    h(
      "div",
      { class: "head" },
      h("p", { class: "note fill" }, facts.filter(Boolean).join("  ·  ")),
      button("rule", { onclick: copy }, t("copyRule")),
    ),
    toml,
  );
}

/** The rule last asked for. A live story is redrawn with every post, and its rule stays open. */
let shown = "";

const sameStory = (one, other) => one.split("\n")[1] === other.split("\n")[1];

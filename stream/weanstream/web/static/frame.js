// What surrounds the views: the top bar, the language and theme, notices and the token form.

import { button, byId, draw, h } from "./dom.js";
import { go, route } from "./route.js";
import { source } from "./source.js";
import { chinese, t } from "./strings.js";

const root = document.documentElement;
const systemDark = matchMedia("(prefers-color-scheme: dark)");

export function applyPreferences() {
  const { lang = navigator.language, theme } = route();
  root.lang = lang.startsWith("zh") ? "zh-CN" : "en";
  root.dataset.theme = (theme ? theme === "dark" : systemDark.matches) ? "dark" : "light";
  byId("search").placeholder = byId("search").ariaLabel = t("search");
  byId("events").ariaLabel = t("events");
}

export const onSystemTheme = (listener) => systemDark.addEventListener("change", listener);

export function drawBar(listing, failure) {
  const state = failure ? "stale" : !source.live ? "report" : listing?.demo ? "demo" : "live";
  const otherTheme = () => (root.dataset.theme === "dark" ? "light" : "dark");
  draw(byId("bar"), state, () => [
    button("skip", { class: "skip", onclick: () => byId("main").focus() }, t("skip")),
    h("strong", { class: "brand" }, "wean", h("span", {}, "stream")),
    h("span", { class: `state ${state}` }, t(state), source.title && ` · ${source.title}`),
    button("lang", { onclick: () => go({ lang: chinese() ? "en" : "zh" }) }, t("language")),
    button("theme", { "aria-label": t("theme"), onclick: () => go({ theme: otherTheme() }) }, "◐"),
  ]);
}

export function drawFailure(failure, retry) {
  const locked = failure?.status === 401;
  byId("gate").hidden = !locked;
  byId("panes").hidden = locked;
  byId("notice").hidden = !failure || locked;
  if (locked) drawGate(retry);
  else if (failure) {
    const text = t(
      { 0: "unreachable", 503: "unavailable" }[failure.status] ?? "refused",
      failure.message,
    );
    draw(byId("notice"), text, () => text);
  }
}

function drawGate(retry) {
  const tried = sessionStorage.getItem("token");
  const field = {
    id: "token",
    type: "password",
    autocomplete: "off",
    required: true,
    pattern: "[!-~]+",
    "data-key": "token",
  };
  draw(byId("gate"), tried, () => [
    h("label", { for: "token" }, t("token")),
    h("p", { class: "note", role: "status" }, t(tried ? "tokenWrong" : "tokenHelp")),
    h("input", field),
    h("button", {}, t("open")),
  ]);
  byId("gate").onsubmit = (submission) => {
    submission.preventDefault();
    sessionStorage.setItem("token", byId("token").value);
    retry();
  };
}

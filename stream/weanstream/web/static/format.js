// Numbers and times. Times are shown in Beijing time, whatever the browser's zone.

import { t } from "./strings.js";

export const DAY = 86_400_000;
export const BEIJING_OFFSET = 8 * 3_600_000;

export const count = (number) => number.toLocaleString("en");
export const posts = (number) => t(number === 1 ? "post" : "posts", count(number));
export const percent = (share) =>
  share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`;
export const eventName = (name) => (name === "_other" ? t("other") : name);

const beijing = (time) => new Date(new Date(time).getTime() + BEIJING_OFFSET).toISOString();

export const date = (time) => beijing(time).slice(0, 10);
export const clock = (time) => beijing(time).slice(11, 19).replace(/:00$/, "");
export const moment = (time) => `${date(time)} ${clock(time)}`;

export function period(start, end) {
  if (!start) return t("undated");
  const [first, last] = [date(start), date(Date.parse(end) - 1)];
  if (clock(start) === "00:00" && clock(end) === "00:00") {
    return first === last ? first : `${first} – ${last}`;
  }
  return `${moment(start)} – ${first === last ? clock(end).replace(/^00:00$/, "24:00") : moment(end)}`;
}

export function duration(seconds) {
  const sizes = [1, 60, 3600, 86_400];
  const unit = sizes.findLastIndex((size) => seconds % size === 0);
  return `${seconds / sizes[unit]} ${t("units").split(",")[unit]}`;
}

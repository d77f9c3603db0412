import { dialog, el } from "../dom.js";
import { hour, moment } from "../format.js";
import { iconButton } from "../icons.js";
import { items, library } from "../store.js";
import { thumbnail } from "../thumbnails.js";

const saidBy = (item) => (items.time[item] === null ? null : items.time[item] + items.ahead[item]);

/** One picture, or two side by side, as large as they fit. */
export function showPictures(...chosen) {
  const figure = (item) => {
    const corrected = items.ahead[item] ? `, which was ${moment(items.time[item])}` : "";
    const caption = `${library.devices[items.device[item]]} said ${moment(saidBy(item))}${corrected}`;
    return el("figure", {}, thumbnail(item, "preview"), el("figcaption", {}, caption));
  };
  const title = chosen.map((item) => items.name[item]).join(" and ");
  const close = iconButton("close", "Close", () => box.close());
  const box = dialog("lightbox", title, close, el(".figures", {}, chosen.map(figure)));
}

/** Two thumbnails that open together, each with the time that its own device gave it. */
export function pair(first, second) {
  const ariaLabel = `Compare ${items.name[first]} with ${items.name[second]}`;
  const onclick = () => showPictures(first, second);
  const half = (item) => el("span", {}, thumbnail(item), saidBy(item) !== null && el("time", {}, hour(saidBy(item))));
  return el("button.pair", { onclick, ariaLabel, title: ariaLabel }, half(first), half(second));
}

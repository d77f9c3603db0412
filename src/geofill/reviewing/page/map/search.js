// Finds a place by name in the gazetteer that is installed with geofill, or by its coordinates.
import { $, el, fill } from "../dom.js";
import { icon } from "../icons.js";
import { source } from "../source.js";
import { startPlacing } from "./placing.js";

const PAUSE_MS = 120;

const input = el("input", {
  type: "search",
  role: "combobox",
  placeholder: "Search for a place",
  ariaLabel: "Search for a place",
  ariaExpanded: false,
  autocomplete: "off",
  spellcheck: false, // some browsers check spelling on a server
});
const list = el("ul", {
  id: "places",
  role: "listbox",
  ariaLabel: "Places",
  onmousedown: (event) => event.preventDefault(),
});
let [found, active, timer] = [null, 0, 0];

export function focusSearch() {
  input.focus();
  input.select();
}

async function search() {
  const text = input.value;
  const places = text.trim() ? await source.places(text) : null;
  if (text === input.value && document.activeElement === input) show(places);
}

function show(places, index = 0) {
  [found, active] = [places, index];
  const option = (place, at) =>
    el(
      "li",
      { id: `place-${at}`, role: "option", ariaSelected: at === active, onclick: () => choose(place) },
      icon("move"),
      el("span", {}, place.label, place.note && el("span.meta", {}, ` ${place.note}`)),
    );
  fill(
    list,
    found?.map(option),
    found?.length === 0 && el("li.empty", {}, "No such place. Try a town nearby, or coordinates."),
  );
  input.ariaExpanded = found !== null;
  input.setAttribute("aria-activedescendant", found?.length ? `place-${active}` : "");
}

function choose(place) {
  input.value = place.label; // so that it shows which of several namesakes this is
  input.blur();
  startPlacing([place.lat, place.lon], place);
}

async function onKey(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step && found?.length) {
    event.preventDefault();
    show(found, (active + step + found.length) % found.length);
  } else if (event.key === "Enter") {
    event.stopPropagation();
    if (!active) await search();
    if (found?.length) choose(found[active]);
  } else if (event.key === "Escape") $("strip").focus();
}

export function startSearch() {
  input.setAttribute("aria-controls", list.id);
  Object.assign(input, { onkeydown: onKey, onblur: () => show(null) });
  input.oninput = () => {
    active = 0;
    clearTimeout(timer);
    timer = setTimeout(search, PAUSE_MS);
  };
  $("stage").prepend(el(".floating.search", {}, el("label", {}, icon("search"), input, el("kbd", {}, "/")), list));
}

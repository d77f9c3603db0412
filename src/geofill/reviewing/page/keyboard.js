import { accept, reject, reset, undo } from "./actions.js";
import { $, dialog, el } from "./dom.js";
import { neighbouringGroup } from "./filmstrip.js";
import { nextGroup, nextPhoto, selectGroup } from "./groups.js";
import { button } from "./icons.js";
import { fitItems, zoomBy } from "./map/map.js";
import { finishPlacing, isPlacing, startPlacing, stopPlacing } from "./map/placing.js";
import { focusSearch } from "./map/search.js";
import { showPictures } from "./panels/lightbox.js";
import { openWrite } from "./panels/write.js";
import { source } from "./source.js";
import { needsHelp } from "./states.js";
import { extendTo, select, selectSession, view } from "./store.js";

function goTo(item, { shiftKey }) {
  if (item === undefined) return;
  if (shiftKey) extendTo(item);
  else select([item]);
  $("strip").focus({ preventScroll: true });
}

const beside = (step) => view.shown[view.current === null ? 0 : view.places[view.current] + step];
// From many photos, the arrow first goes to the one that has the pin.
const forward = ({ shiftKey }) => (!shiftKey && (view.asGroup || view.selected.size > 1) ? view.current : beside(1));

// What the help shows, what it does, and what each key runs.
const LOOKING = [
  [
    "← →",
    "Previous or next photo; with Shift, select",
    {
      arrowleft: (event) => goTo(beside(-1), event),
      arrowright: (event) => goTo(forward(event), event),
    },
  ],
  [
    "↑ ↓",
    "Previous or next day",
    {
      arrowup: (event) => goTo(neighbouringGroup(-1), event),
      arrowdown: (event) => goTo(neighbouringGroup(1), event),
    },
  ],
  [
    "Home End",
    "First or last photo",
    {
      home: (event) => goTo(view.shown[0], event),
      end: (event) => goTo(view.shown.at(-1), event),
    },
  ],
  ["N", "Next album or session in doubt", { n: () => selectGroup(nextGroup()) }],
  ["D", "Next photo in doubt", { d: () => goTo(nextPhoto(needsHelp), {}) }],
  ["S", "Select the whole session", { s: selectSession }],
  ["Ctrl+A", "Select all that the filter shows", { "ctrl+a": () => select(view.shown) }],
  ["V", "View the picture", { v: () => view.current !== null && showPictures(view.current) }],
  ["F", "Fit the map to the selection", { f: () => fitItems(view.selected.size ? view.selected : view.shown) }],
  ["+ −", "Zoom", { "+": () => zoomBy(1), "=": () => zoomBy(1), "-": () => zoomBy(-1) }],
  ["Esc", "Cancel, or select nothing", { escape: () => (isPlacing() ? stopPlacing() : select([])) }],
  ["?", "These keys", { "?": showKeys }],
];
const DECIDING = [
  ["A", "Accept, and go on", { a: accept }],
  ["R", "Reject, and go on", { r: reject }],
  ["M", "Move: aim with the arrows, then Enter", { m: () => startPlacing() }],
  ["/", "Search for a place", { "/": focusSearch }],
  ["X", "Reset the decision", { x: reset }],
  ["Z", "Undo", { z: undo, "ctrl+z": undo }],
  ["W", "Write…", { w: openWrite }],
];
const KEYS = source.readOnly ? LOOKING : [...DECIDING, ...LOOKING];
const RUNS = Object.assign({}, ...KEYS.map(([, , runs]) => runs));

export function showKeys() {
  const rows = KEYS.map(([keys, what]) => [
    el(
      "dt",
      {},
      keys.split(" ").map((key) => el("kbd", {}, key)),
    ),
    el("dd", {}, what),
  ]);
  const close = button("plain", null, "Close", () => box.close());
  const box = dialog("keys", "Keyboard", el("dl", {}, rows), el(".buttons", {}, close));
}

export function startKeyboard() {
  // Leaflet takes the arrows, and the zoom keys, while the map has the focus.
  addEventListener("keydown", (event) => {
    if (event.altKey || event.target.closest("input, select") || document.querySelector("dialog")) return;
    const key = `${event.ctrlKey || event.metaKey ? "ctrl+" : ""}${event.key.toLowerCase()}`;
    const run = key === "enter" && isPlacing() && !event.target.closest("button") ? finishPlacing : RUNS[key];
    if (!run || (event.repeat && [accept, reject].includes(run))) return;
    event.preventDefault();
    run(event);
  });
}

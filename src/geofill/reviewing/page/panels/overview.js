// The side panel: how far the review has come, what to do next, and the clocks.
import { $, el, fill } from "../dom.js";
import { number } from "../format.js";
import { grouping } from "../groups.js";
import { ACCEPTED, CONFIDENT, FIX, REJECTED, STATES, UNKNOWN, UNSURE, YOURS } from "../states.js";
import { countStates, library, on, view } from "../store.js";
import { groupCards } from "./albums.js";
import { clockCards } from "./clocks.js";

const PAUSE_MS = 150;
const TABS = [
  ["Albums", groupCards, "album"],
  ["Sessions", groupCards, "session"],
  ["Clocks", clockCards],
];
let [open, timer] = [0, 0];

function progress() {
  const counts = countStates(library.order);
  const placed = counts[YOURS] + counts[ACCEPTED] + counts[CONFIDENT];
  const asked = library.order.length - counts[FIX];
  const share = (state) => {
    const part = el(`span.${STATES[state].key}`, { title: `${STATES[state].label}: ${number(counts[state])}` });
    part.style.flexGrow = counts[state];
    return counts[state] && part;
  };
  return el(
    ".progress",
    {},
    el(
      "p",
      { title: "Of the photos without GPS: confident, accepted or placed by you" },
      el("b", {}, number(placed)),
      ` of ${number(asked)} placed`,
    ),
    el(".meter", {}, [YOURS, ACCEPTED, CONFIDENT, UNSURE, UNKNOWN, REJECTED].map(share)),
  );
}

function draw() {
  const tab = ([label, , by], index) => {
    const onclick = () => {
      open = index;
      grouping.by = by ?? grouping.by;
      draw();
    };
    return el("button", { onclick, ariaPressed: index === open }, label);
  };
  fill($("overview"), progress(), el(".tabs", {}, TABS.map(tab)), el(".cards", {}, TABS[open][1](draw)));
}

/** After the map and the filmstrip have answered. */
function drawSoon(milliseconds) {
  clearTimeout(timer);
  timer = setTimeout(() => {
    draw();
    $("overview").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }, milliseconds);
}

export function startOverview() {
  let wasGroup = false;
  on("selection", () => {
    if (view.asGroup || wasGroup) drawSoon(PAUSE_MS);
    wasGroup = view.asGroup;
  });
  on("library", () => queueMicrotask(() => drawSoon(0))); // once the other events of a load are over
  on("positions", () => drawSoon(PAUSE_MS));
}

// The side panel: how far the review has come, what to do next, and the clocks.
import { $, el, fill } from "../dom.js";
import { number } from "../format.js";
import { grouping } from "../groups.js";
import { ACCEPTED, CONFIDENT, FIX, REJECTED, STATES, UNKNOWN, UNSURE, YOURS } from "../states.js";
import { countStates, library, on, view } from "../store.js";
import { groupCards } from "./albums.js";
import { clockCards } from "./clocks.js";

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

export function startOverview() {
  on("library", draw);
  let wasGroup = false;
  on("selection", () => {
    if (view.asGroup || wasGroup) draw();
    wasGroup = view.asGroup;
    $("overview").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  });
  // After the map has answered.
  on("positions", () => {
    clearTimeout(timer);
    timer = setTimeout(draw, 150);
  });
}

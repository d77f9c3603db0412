// The few decisions that settle most photos: clocks, companions, and albums or sessions, largest first.
import { accept } from "../actions.js";
import { el, fill } from "../dom.js";
import { days, distance, number, photos, sentence, span, town } from "../format.js";
import { grouping, openBy, selectGroup } from "../groups.js";
import { button, icon } from "../icons.js";
import { focusSearch } from "../map/search.js";
import { source } from "../source.js";
import { UNKNOWN, UNSURE, glyph } from "../states.js";
import { items, library, on, view } from "../store.js";
import { sampleOf, thumbnail } from "../thumbnails.js";
import { clockCard, isInDoubt, isUnchecked } from "./clocks.js";
import { openWrite } from "./write.js";

const CARDS_AT_A_TIME = 10;
let most = CARDS_AT_A_TIME;

const known = new Map();
on("library", () => known.clear());

// The cards are drawn again after every decision, and most are as they were.
function about(item) {
  const key = [item, items.lat[item], items.radius[item]].join();
  if (!known.has(key)) known.set(key, source.details(item));
  return known.get(key);
}

const trackLine = ({ name }) => el("span.remembered", {}, icon("track"), name);
const clockLine = ({ device, ahead }) => el("span.remembered", {}, icon("clock"), `${device} ${ahead ?? ""}`);

function rememberedFor(open) {
  const clocks = [...new Set(open.map((item) => library.clocks[items.clock[item]]))];
  return [
    library.namedTracks.filter(({ albums }) => albums.includes(items.album[open[0]])).map(trackLine),
    clocks.filter((clock) => clock?.confirmed).map(clockLine),
  ];
}

function groupCard(open) {
  const unsure = open.filter((item) => items.state[item] === UNSURE);
  const typical = unsure[unsure.length >> 1] ?? open[open.length >> 1];
  const [first, last] = [items.time[open[0]], items.time[open.at(-1)]];
  const device = library.devices[items.device[typical]];
  const [name, when] =
    grouping.by === "album" ? [library.albums[items.album[typical]], days(first, last)] : [device, span(first, last)];
  const [proposal, why] = [el("span.proposal", {}, "\u00a0"), el("span.cause")];
  about(typical).then(
    ({ place, reason }) => {
      const within = unsure.length && el("span.meta", {}, ` within ${distance(items.radius[typical] ?? 0)}`);
      fill(proposal, unsure.length ? town(place) : "Place not known", within);
      fill(why, sentence(reason));
    },
    () => known.clear(),
  );
  const after = (run) => () => {
    selectGroup(open);
    run();
  };
  return el(
    "section.card.group",
    { ariaLabel: name || when, ariaCurrent: view.asGroup && view.selected.has(typical) },
    el(
      "button",
      { onclick: () => selectGroup(open) },
      el("span.title", {}, glyph(unsure.length ? UNSURE : UNKNOWN), name || when),
      el("span.meta", {}, `${photos(open.length)} in doubt · ${when}`),
      items.pictured[typical] &&
        el(
          "span.sample",
          {},
          sampleOf(open, 4).map((item) => thumbnail(item)),
        ),
      proposal,
      why,
    ),
    rememberedFor(open),
    !source.readOnly &&
      el(
        ".choices",
        {},
        unsure.length && button("plain", "accept", `Accept ${number(unsure.length)}`, after(accept)),
        button("plain", "search", unsure.length ? "Elsewhere…" : "Search for the place…", after(focusSearch)),
      ),
  );
}

function remembered() {
  const lines = [
    ...library.namedTracks.map(trackLine),
    ...library.clocks.filter((one) => one.confirmed).map(clockLine),
  ];
  return [
    lines.length &&
      el("section.card", { ariaLabel: "Remembered" }, el("h2.title", {}, "Remembered"), lines.slice(-most)),
    !source.readOnly && el("p.note", {}, "Have a GPS track? Drop the file onto this page."),
  ];
}

export function groupCards(draw) {
  const groups = openBy(items[grouping.by]);
  const doubted = openBy(items.clock).filter(([clock]) => isInDoubt(library.clocks[clock]));
  const steps = [
    ...doubted.map(([clock, open]) => ({ size: open.length, card: () => clockCard(clock, open) })),
    // An error that was found deserves a look too: every photo of its stretch rests on it.
    ...library.clocks.flatMap((clock, index) =>
      isUnchecked(clock) ? { size: clock.items, card: () => clockCard(index) } : [],
    ),
    ...groups.map(([, open]) => ({ size: open.length, open, card: () => groupCard(open) })),
  ].sort((a, b) => b.size - a.size);
  const write = !source.readOnly && button("primary", "write", "Write positions…", openWrite);
  function showMore() {
    most += CARDS_AT_A_TIME;
    draw();
  }
  const isShown = ({ open }, at) => at < most || (view.asGroup && open?.[0] === view.current);
  return [
    !groups.length && el(".done", {}, icon("accept"), el("h2", {}, "No photo is left in doubt"), write),
    steps.filter(isShown).map(({ card }) => card()),
    steps.length > most && button("plain", null, `Show more of the ${number(steps.length - most)} smaller`, showMore),
    remembered(),
  ];
}

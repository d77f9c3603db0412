// The panel for the selection: one photo with its evidence, or many with what can be done to them.
import { accept, acceptable, decideClock, decided, movable, reject, rejectable, reset } from "../actions.js";
import { $, el, fill } from "../dom.js";
import { moment, number, photos, span } from "../format.js";
import { button, iconButton } from "../icons.js";
import { showEvidence } from "../map/pins.js";
import { startPlacing } from "../map/placing.js";
import { source } from "../source.js";
import { STATES, glyph } from "../states.js";
import { countStates, items, library, on, select, selectSession, view } from "../store.js";
import { sampleOf, thumbnail } from "../thumbnails.js";
import { evidenceOf, statusOf } from "./evidence.js";
import { showPictures } from "./lightbox.js";

const MOST_IN_GRID = 24;
let drawn = 0;

const header = (title, subtitle) =>
  el(
    "header",
    {},
    el("div", {}, el("h2", {}, title), el("p.meta", {}, subtitle)),
    iconButton("close", "Select nothing", () => select([])),
  );

function verdictButtons() {
  if (source.readOnly || !movable().length) return null;
  const action = (style, name, label, run, chosen, key) => {
    const counted = view.selected.size > 1 && chosen.length ? `${label} ${number(chosen.length)}` : label;
    return button(style, view.selected.size === 1 && name, counted, run, {
      disabled: !chosen.length,
      title: `${label} (${key})`,
      ariaKeyShortcuts: key,
    });
  };
  const canAccept = acceptable().length > 0;
  return el(
    ".verdicts",
    {},
    action(canAccept ? "primary" : "plain", "accept", "Accept", accept, acceptable(), "A"),
    action("plain", "close", "Reject", reject, rejectable(), "R"),
    action(canAccept ? "plain" : "primary", "move", "Move", () => startPlacing(), movable(), "M"),
  );
}

/** Two photos of different devices can set a clock, if just one of them has a clock in question. */
function sameMoment() {
  const both = [...view.selected];
  if (source.readOnly || both.length !== 2 || items.device[both[0]] === items.device[both[1]]) return null;
  const asked = both.filter((item) => items.clock[item] !== null);
  if (asked.length !== 1 || both.some((item) => items.time[item] === null)) return null;
  const same = [asked[0], both.find((item) => item !== asked[0])];
  return button("quiet", "clock", "Taken at the same moment", () => decideClock(items.clock[asked[0]], { same }));
}

const otherButtons = () =>
  el(
    ".others",
    {},
    button("quiet", "session", "Select session", selectSession, { title: "Select the whole session (S)" }),
    !source.readOnly &&
      decided().length &&
      button("quiet", "undo", "Reset", reset, { title: "Reset the decision (X)" }),
    sameMoment(),
  );

function drawMany() {
  const chosen = view.shown.filter((item) => view.selected.has(item));
  const devices = [...new Set(chosen.map((item) => library.devices[items.device[item]]))];
  const times = Float64Array.from(chosen.map((item) => items.time[item]).filter((time) => time !== null)).sort();
  const tally = (count, state) => count && el("li", {}, glyph(state), STATES[state].label, el("b", {}, number(count)));
  const cell = (item) =>
    el(
      "button",
      { onclick: () => select([item]), ariaLabel: items.name[item] },
      thumbnail(item),
      glyph(items.state[item]),
    );
  fill(
    $("details"),
    header(photos(chosen.length), [span(times[0] ?? null, times.at(-1)), el("br"), devices.slice(0, 3).join(", ")]),
    verdictButtons(),
    otherButtons(),
    el("ul.tally", {}, countStates(chosen).map(tally)),
    el(".grid", {}, sampleOf(chosen, MOST_IN_GRID).map(cell)),
  );
}

async function drawOne(item) {
  const [status, evidence] = [el(".status", {}, statusOf(item)), el(".evidence")];
  const picture = { onclick: () => showPictures(item), ariaLabel: `View ${items.name[item]}` };
  fill(
    $("details"),
    header(items.name[item], `${moment(items.time[item])} · ${library.devices[items.device[item]]}`),
    items.pictured[item] && el("button.hero", picture, thumbnail(item, "preview")),
    verdictButtons(),
    status,
    otherButtons(),
    evidence,
  );
  const turn = drawn;
  const details = await source.details(item);
  if (turn !== drawn) return;
  fill(status, statusOf(item, details));
  fill(evidence, evidenceOf(item, details));
  showEvidence(details);
}

function draw() {
  drawn++;
  showEvidence(null);
  document.body.classList.toggle("selecting", view.selected.size > 0);
  if (view.selected.size > 1) drawMany();
  else if (view.selected.size) drawOne(view.current);
  else fill($("details"));
}

export const startDetails = () => on("selection positions", draw);

// A card for each stretch of a device's clock: its error, the pairs that support it, and who it travelled with.
import { decideClock, rejectAll } from "../actions.js";
import { el } from "../dom.js";
import { formDialog } from "../form.js";
import { photos, sentence } from "../format.js";
import { button, icon } from "../icons.js";
import { source } from "../source.js";
import { CONFIDENT } from "../states.js";
import { items, library, select } from "../store.js";
import { pair } from "./lightbox.js";

const MOST_CARDS = 100;
const RIGHT = "+0:00:00";

const hasRival = (clock) => clock.plausible.length > 1 && !clock.confirmed;

export const isInDoubt = (clock) =>
  clock.relation !== "apart" &&
  clock.companion !== null &&
  (!(clock.together || clock.relation) || clock.basis === "unknown" || hasRival(clock));

export const isUnchecked = (clock) =>
  clock.relation !== "apart" &&
  clock.basis === "found" &&
  clock.ahead !== RIGHT &&
  !clock.confirmed &&
  !isInDoubt(clock);

function change(index) {
  const { device, ahead } = library.clocks[index];
  const input = el("input", { value: ahead ?? "", placeholder: "+2:07:00", required: true, spellcheck: false });
  formDialog(`The clock of ${device}`, {
    fields: { "How far ahead of local time was it?": input },
    notes: [
      "+2:07:00 is fast and -1:00:00 is slow. If it stayed on home time, give the zone: Europe/Berlin.",
      "Or select one of its photos and one that another device took at the same moment.",
    ],
    action: "Set the clock",
    submit: (showError) => decideClock(index, { ahead: input.value }, showError),
  });
}

function clockButtons(index) {
  const { ahead, confirmed, plausible } = library.clocks[index];
  const choice = ([error, label]) => button("plain", null, label, () => decideClock(index, { ahead: error }));
  const label = confirmed ? "Confirmed" : ahead === null ? "Clock is right" : "Confirm clock";
  const confirm = () => decideClock(index, { ahead: confirmed ? null : (ahead ?? RIGHT) });
  return el(
    ".choices",
    { role: "group", ariaLabel: "Clock" },
    hasRival(library.clocks[index])
      ? plausible.map(choice)
      : button("plain", "accept", label, confirm, { ariaPressed: confirmed }),
    button("plain", null, "Change…", () => change(index)),
  );
}

function relation(index) {
  const { companion, together, relation: said } = library.clocks[index];
  const choice = (label, kind) =>
    button("plain", null, label, () => decideClock(index, { relation: said === kind ? null : kind }), {
      ariaPressed: said === kind,
    });
  const text = said === "apart" ? `Not with ${companion}` : `Travelled with ${companion}${together || said ? "" : "?"}`;
  return [
    el("p.relation", {}, icon("together"), text),
    !source.readOnly &&
      el(".choices", { role: "group", ariaLabel: text }, choice("Together", "together"), choice("Apart", "apart")),
  ];
}

/** Apart ends the borrowing of positions by time. What a picture or a caption says still counts. */
function stillConfident(members, companion) {
  const left = members.filter((item) => items.state[item] === CONFIDENT);
  const why = `by their pictures or captions, which may match those of ${companion}`;
  return (
    left.length && [
      el("p", {}, `Still confident: ${photos(left.length)}, ${why}.`),
      !source.readOnly && button("plain", "close", `Reject ${photos(left.length)}`, () => rejectAll(left)),
    ]
  );
}

/** `open` are the photos in doubt that a decision could settle. */
export function clockCard(index, open) {
  const { device, summary, pairs, companion, relation: said } = library.clocks[index];
  const apart = said === "apart";
  const members = open ?? library.order.filter((item) => items.clock[item] === index);
  return el(
    "section.card",
    { ariaLabel: `Clock of ${device}` },
    el("h2.title", {}, icon("clock"), el("span", {}, device)),
    !apart && el("p", {}, sentence(summary.replace(`${device}: `, ""))),
    el(
      "button.link",
      { onclick: () => select(members) },
      `${open ? "May settle" : "Show its"} ${photos(members.length)}`,
    ),
    !apart &&
      pairs.length &&
      el(
        ".pairs",
        {},
        pairs.map((both) => pair(...both)),
      ),
    !apart && hasRival(library.clocks[index]) && el("p", {}, "Two errors fit. Which was it?"),
    !apart && !source.readOnly && clockButtons(index),
    companion !== null && relation(index),
    apart && stillConfident(members, companion),
  );
}

export function clockCards() {
  if (!library.clocks.length) return el("p.note", {}, "No device borrows positions from another, so no clock matters.");
  // The selected photo's own clock is always at hand in its details.
  const cards = [...library.clocks.keys()].slice(0, MOST_CARDS).map((index) => clockCard(index));
  return [cards, library.clocks.length > MOST_CARDS && el("p.note", {}, "The others show with their photos.")];
}

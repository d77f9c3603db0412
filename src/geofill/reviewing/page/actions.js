// The decisions that can be made on the selection, and on a clock.
import { photos } from "./format.js";
import { goOn } from "./groups.js";
import { showError, showToast } from "./panels/toast.js";
import { send } from "./requests.js";
import { ACCEPTED, FIX, REJECTED, UNKNOWN, YOURS, isUndecided } from "./states.js";
import { emit, items, library, select, view } from "./store.js";

const selected = (test) => [...view.selected].filter((item) => test(items.state[item]));

export const placedByHand = () => selected((state) => state === YOURS).filter((item) => items.radius[item] === null);

/** Photos that were placed by hand move again only if nothing else is selected that could. */
export function movable() {
  const [all, byHand] = [selected((state) => state !== FIX), new Set(placedByHand())];
  return all.length > byHand.size ? all.filter((item) => !byHand.has(item)) : all;
}

export const decided = () => selected((state) => [YOURS, ACCEPTED, REJECTED].includes(state));
// In a selection, earlier decisions stand. Alone, a photo can be decided again.
const eligible = (test) => selected((state) => test(state) && (view.selected.size === 1 || isUndecided(state)));
export const acceptable = () => eligible((state) => ![FIX, YOURS, ACCEPTED, UNKNOWN].includes(state));
export const rejectable = () => eligible((state) => ![FIX, REJECTED].includes(state));

/** If it cannot be saved, the selection goes back to what it was about, so that it can be tried again. */
async function decide(verdict, chosen, say, target) {
  if (!chosen.length) return;
  const [{ selected, current, asGroup }, numbering] = [view, library.numbering];
  function onError(error) {
    if (numbering === library.numbering) select([...selected], { current, asGroup });
    showError(error);
  }
  const answer = await send("verdicts", { verdict, items: chosen, ...target }, "Saving…", onError);
  if (!answer?.decided) emit("positions"); // a dragged pin goes back
  if (answer?.decided) showToast(say(photos(answer.decided)), undo);
  else if (answer) showToast("Nothing changed");
}

function decideAndGoOn(verdict, chosen, verb) {
  decide(verdict, chosen, (count) => `${verb} ${count}`);
  if (chosen.length) goOn(chosen);
}

export const accept = () => decideAndGoOn("accepted", acceptable(), "Accepted");
export const reject = () => decideAndGoOn("rejected", rejectable(), "Rejected");
export const reset = () => decide("reset", decided(), (count) => `Reset ${count}`);
export const rejectAll = (chosen) => decide("rejected", chosen, (count) => `Rejected ${count}`);

/** With an `area` from the search, the photos are somewhere in it. Without, they are exactly there. */
export function moveTo(latLng, area) {
  const { lat, lng } = latLng.wrap();
  const position = [Math.max(-90, Math.min(90, lat)), lng];
  if (!area) return decide("moved", movable(), (count) => `Placed ${count}`, { position });
  const target = { position, radius: area.radius_m, place: area.label };
  return decide("pinned", movable(), (count) => `Placed ${count} in ${area.label}`, target);
}

export async function undo() {
  const answer = await send("undo", {}, "Undoing…");
  if (!answer) return;
  showToast(answer.undone ? `Undid ${answer.undone}` : "Nothing to undo");
  if (answer.items.length) select(answer.items);
}

/** `decision` is `{ ahead }`, `{ same: [item, item] }` or `{ relation }`. A null value takes the decision back. */
export async function decideClock(clock, decision, onError) {
  const answer = await send("clocks", { clock, ...decision }, "Placing the photos again…", onError);
  if (answer) showToast("Saved, and the photos were placed again", undo);
  return answer;
}

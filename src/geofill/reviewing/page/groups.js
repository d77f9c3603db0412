// The photos in doubt, by album or by session, and the way from one to the next.
import { isUndecided, needsHelp } from "./states.js";
import { items, library, on, select, view } from "./store.js";

/** The column that N goes by. */
export const grouping = { by: "album" };

const grouped = new Map();
on("library positions", () => grouped.clear());

/** The photos that need help, grouped by a column, largest group first. */
export function openBy(column) {
  if (!grouped.has(column)) {
    const open = library.order.filter((item) => needsHelp(items.state[item]) && column[item] !== null);
    const groups = [...Map.groupBy(open, (item) => column[item])];
    grouped.set(
      column,
      groups.sort((a, b) => b[1].length - a[1].length),
    );
  }
  return grouped.get(column);
}

export function nextGroup() {
  const groups = openBy(items[grouping.by]);
  const at = view.asGroup ? groups.findIndex(([group]) => group === items[grouping.by][view.current]) : -1;
  return groups[(at + 1) % groups.length]?.[1];
}

export function selectGroup(group) {
  if (group) select(group, { asGroup: true });
}

/** The first photo beyond the selection whose state passes the test. */
export const nextPhoto = (test) =>
  view.shown.find(
    (item, place) => place > (view.places[view.current] ?? -1) && test(items.state[item]) && !view.selected.has(item),
  );

/** From a group to the next group, and from a photo in doubt to the next such photo. */
export function goOn(decided) {
  if (view.asGroup) return selectGroup(nextGroup());
  const next = nextPhoto(decided.some((item) => needsHelp(items.state[item])) ? needsHelp : isUndecided);
  if (next !== undefined) select([next]);
}

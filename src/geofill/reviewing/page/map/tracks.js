import { colour } from "../dom.js";
import { source } from "../source.js";
import { library, on } from "../store.js";
import { addPainter, lineOf, trace } from "./painter.js";

/** Each step takes the short way round, which may be across the date line. */
function unwrapped(degrees) {
  for (let at = 2; at < degrees.length; at += 2) degrees[at] += 360 * Math.round((degrees[at - 2] - degrees[at]) / 360);
  return degrees;
}

export function startTracks() {
  let [lines, named] = [[], null];
  const repaint = addPainter("tracks", 300, (context, frame) => {
    trace(context, frame, lines);
    Object.assign(context, { strokeStyle: colour("halo"), lineWidth: 5 }).stroke();
    Object.assign(context, { strokeStyle: colour("track"), lineWidth: 2.5 }).stroke();
  });
  async function follow() {
    if (named === (named = library.namedTracks.map(({ name }) => name).join("/"))) return;
    lines = (await source.tracks()).map((degrees) => lineOf(unwrapped(degrees)));
    repaint();
  }
  on("library", follow);
  follow();
}

// The current photo on the map: its pin, which can be dragged, its circle, its anchors and its other candidates.
import { movable } from "../actions.js";
import { $, el } from "../dom.js";
import { number, photos } from "../format.js";
import { source } from "../source.js";
import { FIX, STATES, glyph } from "../states.js";
import { items, on, positionOf, select, view } from "../store.js";
import { thumbnail } from "../thumbnails.js";
import { inView, map, reveal } from "./map.js";
import { dropAt } from "./placing.js";

const ANCHORS_IN_FRAME_M = 3000;

const own = L.layerGroup().addTo(map);
const evidence = L.layerGroup().addTo(map);
let details = null;
let dragging = false;
let framing = false; // a single photo is framed once its anchors are known

export function marker(position, content, options) {
  const icon = L.divIcon({ html: content, className: "marker", iconSize: [0, 0] });
  return L.marker(inView(position), { icon, keyboard: false, ...options });
}

export const pin = (style, item, label) =>
  el(`.pin.${style}`, {}, thumbnail(item), glyph(items.state[item]), label && el("span.label", {}, label));

function drawOwn() {
  if (dragging) return;
  own.clearLayers();
  const item = view.current;
  if (item === null || !positionOf(item)) return;
  const draggable = !source.readOnly && items.state[item] !== FIX;
  const count = movable().length;
  const content = pin("current", item, draggable && count > 1 && number(count));
  if (items.radius[item]) {
    const className = `radius ${STATES[items.state[item]].key}`;
    L.circle(inView(positionOf(item)), { radius: items.radius[item], className, interactive: false }).addTo(own);
  }
  marker(positionOf(item), content, {
    draggable,
    zIndexOffset: 1000,
    title: draggable ? `Drag to move ${photos(count)}` : "",
  })
    .on("dragstart", () => (dragging = true))
    .on("dragend", ({ target }) => {
      dragging = false;
      $("strip").focus({ preventScroll: true }); // so that the arrows go on to the next photo
      dropAt(target.getLatLng());
      if (view.selected.size > 1) drawOwn();
    })
    .addTo(own);
}

function drawEvidence() {
  evidence.clearLayers();
  const here = details && positionOf(view.current);
  if (!here) return;
  for (const [label, anchor] of [
    ["Earlier", details.before],
    ["Later", details.after],
  ]) {
    if (anchor === null || !positionOf(anchor)) continue;
    L.polyline([inView(here), inView(positionOf(anchor))], { className: "tie", interactive: false }).addTo(evidence);
    marker(positionOf(anchor), pin("anchor", anchor, label))
      .on("click", () => select([anchor]))
      .addTo(evidence);
  }
  details.others.forEach(({ lat, lon }, index) => {
    marker([lat, lon], el(".candidate", {}, number(index + 2)), { interactive: false }).addTo(evidence);
  });
}

/** Null while there is no single photo, or its details are on their way. */
export function showEvidence(found) {
  details = found;
  drawEvidence();
  if (!details || !framing) return;
  framing = false;
  const here = positionOf(view.current);
  const reach = Math.max(ANCHORS_IN_FRAME_M, 3 * items.radius[view.current]);
  const isNear = (anchor) =>
    anchor !== null && positionOf(anchor) && L.latLng(here).distanceTo(positionOf(anchor)) < reach;
  if (here) reveal([view.current, ...[details.before, details.after].filter(isNear)]);
}

export function startPins() {
  on("selection", ({ quietly }) => {
    framing = !quietly && view.selected.size === 1;
    if (!quietly && !framing) reveal(view.selected);
  });
  on("selection positions", drawOwn);
  let side = 0;
  map.on("moveend", () => {
    // The pins change to another copy of the world when the view does.
    const here = view.current !== null && positionOf(view.current);
    if (!here || side === (side = inView(here).lng - here[1])) return;
    drawOwn();
    drawEvidence();
  });
}

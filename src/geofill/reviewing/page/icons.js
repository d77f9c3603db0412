import { el, svg } from "./dom.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const OUTLINES = {
  accept: "M5 12.5l4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6L6 18",
  move: `M12 21c-4-4.2-6.5-7.5-6.5-11a6.5 6.5 0 0 1 13 0c0 3.5-2.5 6.8-6.5 11z${ring(12, 10, 2.2)}`,
  undo: "M8.5 5L4 9.5 8.5 14M4 9.5h10.5a5 5 0 0 1 0 10H10",
  write: "M12 4v11M7.5 10.5L12 15l4.5-4.5M5 19.5h14",
  search: `${ring(10.5, 10.5, 6)}M15 15l5 5`,
  clock: `${ring(12, 12, 8.5)}M12 7.5V12l3 2`,
  together: `${ring(8.5, 12, 5.5)}${ring(15.5, 12, 5.5)}`,
  session: "M4 9h12v11H4zM8 5h12v11",
  layers: "M12 4l9 5-9 5-9-5zM3.5 14.3L12 19l8.5-4.7",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  settings: `M4 8h7M17 8h3M4 16h3M13 16h7${ring(14, 8, 2.6)}${ring(10, 16, 2.6)}`,
  keys: "M3 6.5h18v11H3zM7 10.5h.01M10.3 10.5h.01M13.7 10.5h.01M17 10.5h.01M8 14h8",
  video: "M8 5.5v13l10.5-6.5z",
  picture: `M4 5h16v14H4zM4 16.5l5-4.5 4 3.5 3-2 4 3${ring(15, 9.3, 1)}`,
  track: "M3 17l6-9 6 8 6-9",
  north: "M12 20V4M6 10l6-6 6 6",
  plus: "M12 6v12M6 12h12",
  minus: "M6 12h12",
  crosshair: `${ring(12, 12, 6)}M12 1v8M12 15v8M1 12h8M15 12h8`,
};

export const icon = (name) => svg("icon", OUTLINES[name]);

/** The second click of a double click is ignored: by then, the button may be about another photo. */
export function button(style, name, label, run, more = {}) {
  const onclick = (event) => event.detail < 2 && run();
  return el(`button.${style}`, { type: "button", onclick, ...more }, name && icon(name), el("span", {}, label));
}

export const iconButton = (name, label, onclick) =>
  el("button.round", { type: "button", onclick, title: label, ariaLabel: label }, icon(name));

import { $, el, fill } from "../dom.js";
import { button, iconButton } from "../icons.js";

const PATIENCE_MS = 400;
let timer = 0;

function show(style, milliseconds, ...content) {
  clearTimeout(timer);
  const message = el(`.message.${style}`, {}, content);
  fill($("toast"), message);
  if (milliseconds) timer = setTimeout(() => message.remove(), milliseconds);
  return message;
}

export const showToast = (text, undo) => show("news", 5000, text, undo && button("quiet", null, "Undo", undo));

/** Stays until it is dismissed, or something else is said. */
export function showError(error) {
  const message = show(
    "error",
    0,
    error.message,
    iconButton("close", "Dismiss", () => message.remove()),
  );
}

/** Says `text` if the work takes a while. Returns the function that ends it. */
export function showBusy(text) {
  let message = null;
  const waiting = setTimeout(() => (message = show("busy", 0, el("span.spinner"), text)), PATIENCE_MS);
  return () => {
    clearTimeout(waiting);
    message?.remove();
  };
}

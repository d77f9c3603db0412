import { dialog, el, fill } from "./dom.js";
import { button } from "./icons.js";

/** A dialog with a form. `submit(showError)` resolves to something true once it is done with, which closes it. */
export function formDialog(title, { fields, notes = [], action, submit }) {
  const problem = el("p.problem", { role: "alert" });
  async function onsubmit(event) {
    event.preventDefault();
    if (await submit((error) => fill(problem, error.message))) box.close();
  }
  const rows = Object.entries(fields).map(([label, input]) => el("label.field", {}, label, input));
  const remarks = notes.map((note) => el("p.note", {}, note));
  const cancel = button("plain", null, "Cancel", () => box.close());
  const buttons = el(".buttons", {}, cancel, el("button.primary", {}, action));
  const box = dialog("narrow", title, el("form", { onsubmit }, rows, problem, remarks, buttons));
}

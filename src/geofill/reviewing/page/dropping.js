// A track file that is dropped anywhere on the page is remembered for the library, as `--track` would be.
import { undo } from "./actions.js";
import { showError, showToast } from "./panels/toast.js";
import { send } from "./requests.js";

const LARGEST_MB = 45; // as Base64 it still fits in a request

const base64Of = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.replace(/^[^,]*,?/, ""));
    reader.onerror = () => reject(new Error(`${file.name} cannot be read. Drop files, not folders.`));
    reader.readAsDataURL(file);
  });

async function addTrack(file) {
  if (file.size > LARGEST_MB * 1e6)
    return showError(new Error(`${file.name} is over ${LARGEST_MB} MB. Give it to geofill locate with --track.`));
  const answer = await send("track", { name: file.name, content: await base64Of(file) }, `Reading ${file.name}…`);
  if (answer) showToast(`Added ${file.name}, and placed the photos again`, undo);
  return answer;
}

export function startDropping() {
  addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
  addEventListener("drop", async (event) => {
    if (event.dataTransfer.files.length) event.preventDefault();
    for (const file of [...event.dataTransfer.files]) if (!(await addTrack(file))) break;
  });
}

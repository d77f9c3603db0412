// Street tiles: the only thing that the page ever asks of another host, and only once the user has said so.
import { $, el, fill } from "../dom.js";
import { formDialog } from "../form.js";
import { button, iconButton } from "../icons.js";
import { showError } from "../panels/toast.js";
import { source } from "../source.js";
import { library } from "../store.js";
import { map } from "./map.js";

const STREET_ZOOM = 15;

const control = el(".floating.streets");
const offer = el(".floating.offer", { role: "group", ariaLabel: "Streets" });
let layer = null;

const privacyOf = ({ host }) => `${host} will see your IP address and the areas that you look at`;

async function allow(on) {
  show(await source.post("tiles", { on, host: library.tiles.host }));
}

/** The built-in map is blank this close, so streets are offered here until the user has answered once. */
function offerStreets() {
  if (library.tiles.answered || library.tiles.on || map.getZoom() < STREET_ZOOM) return offer.remove();
  if (offer.isConnected) return;
  fill(
    offer,
    el("p", {}, el("b", {}, "No streets on this map. "), `To show them, ${privacyOf(library.tiles)}.`),
    el(
      ".buttons",
      {},
      button("quiet", null, "No thanks", () => allow(false)),
      button("plain", null, "Load them", () => allow(true)),
    ),
  );
  $("stage").append(offer);
}

function show(tiles) {
  library.tiles = tiles;
  layer?.remove();
  if (tiles.on) {
    const link = tiles.link && { href: tiles.link, target: "_blank", rel: "noreferrer" };
    // Leaflet takes the credit as markup. Providers ask for a Referer; the origin alone holds no token.
    const attribution = el(link ? "a" : "span", link, tiles.credit).outerHTML;
    layer = L.tileLayer(tiles.url, { attribution, maxZoom: 19, referrerPolicy: "strict-origin" }).addTo(map);
    layer.once("tileerror", () => showError(new Error(`Some street tiles could not be loaded from ${tiles.host}.`)));
  }
  const label = tiles.on ? "Hide streets" : `Show streets from ${tiles.host}`;
  const title = tiles.on ? "" : privacyOf(tiles);
  offerStreets();
  fill(
    control,
    button("quiet", "layers", label, () => allow(!tiles.on), { title }),
    iconButton("settings", "Tile server", openSettings),
  );
}

function openSettings() {
  const url = el("input", { value: library.tiles.url, spellcheck: false });
  const credit = el("input", { value: library.tiles.link ? "" : library.tiles.credit, spellcheck: false });
  formDialog("Tile server", {
    fields: {
      "Address, with {z}, {x} and {y}. Leave it empty for OpenStreetMap.": url,
      "The credit that the provider asks for": credit,
    },
    action: "Save",
    // The page's security policy names the tile host, so a new one needs a new page.
    submit: (onError) =>
      source.post("tiles", { url: url.value, credit: credit.value }).then(() => location.reload(), onError),
  });
}

export function startTiles() {
  $("stage").append(control);
  show(library.tiles);
  map.on("zoomend", offerStreets);
}

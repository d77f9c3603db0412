// Where the data comes from: the local server or, in a report, the page itself.

const embedded = document.getElementById("report");

/** Each tab has its own undo history on the server, which lasts through a reload. */
export const windowName = embedded ? "" : (sessionStorage.window ??= crypto.randomUUID());

async function ask(path, body) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(addressOf(path), post).catch(() => {
    throw new Error(
      "geofill is not answering, so this was not saved. Earlier decisions were: run geofill review again.",
    );
  });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { stale: response.status === 409 });
  return response.json();
}

// This module's own address holds the token.
const addressOf = (path) => new URL(`../${path}`, import.meta.url).href;

const server = () => ({
  readOnly: false,
  overview: () => ask(`overview?window=${windowName}`),
  tracks: () => ask("tracks"),
  details: (item) => ask(`items/${item}`),
  towns: (box) => ask(`towns?${new URLSearchParams(box)}`),
  places: (text) => ask(`places?${new URLSearchParams({ text })}`),
  picture: (item, size, numbering) => addressOf(`items/${item}/${size}?numbering=${numbering}`),
  baseMap: async () => (await fetch(addressOf("page/vendor/natural-earth.json.gz"))).blob(),
  post: ask,
});

const report = (data) => ({
  readOnly: true,
  overview: async () => data.overview,
  tracks: async () => data.tracks,
  details: async (item) => data.details[item],
  towns: async () => data.towns,
  picture: (item) => `data:image/webp;base64,${data.thumbnails[item]}`,
  baseMap: async () => new Blob([Uint8Array.from(atob(data.baseMap), (letter) => letter.charCodeAt(0))]),
});

export const source = embedded ? report(JSON.parse(embedded.textContent)) : server();

// Times are wall-clock seconds, so they are formatted as UTC: the computer's own zone never matters.

const formatter = (options) => {
  const format = new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", ...options });
  return (seconds) => format.format(seconds * 1000);
};
const dayFormat = formatter({ weekday: "short", day: "numeric", month: "short", year: "numeric" });

export const day = (seconds) => (seconds === null ? "No date" : dayFormat(seconds).replace(",", ""));
export const hour = formatter({ hour: "2-digit", minute: "2-digit" });
export const moment = (seconds) => (seconds === null ? "No date" : `${day(seconds)}, ${hour(seconds)}`);
export const isoDay = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 10);

export const number = (value) => value.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const photos = (count) => counted(count, "photo");
export const sentence = (text) => text && text[0].toUpperCase() + text.slice(1);
export const town = (place) => place?.split(",")[0].replace(/^near /, "");
export const degrees = (lat, lon) => `${lat.toFixed(5)}, ${lon.toFixed(5)}`;

export function distance(metres) {
  const rounded = Number(metres.toPrecision(2));
  return rounded < 1000 ? `${Math.round(rounded)} m` : `${number(rounded / 1000)} km`;
}

export function duration(seconds) {
  const size = Math.abs(seconds);
  if (size < 90) return `${Math.round(size)} s`;
  if (size < 5400) return `${Math.round(size / 60)} min`;
  return size < 172800 ? `${Math.round(size / 3600)} h` : `${number(Math.round(size / 86400))} days`;
}

const dayRange = new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", dateStyle: "medium" });
export const days = (first, last) => (first === null ? "No date" : dayRange.formatRange(first * 1000, last * 1000));

export function span(first, last) {
  if (first === null || moment(first) === moment(last)) return moment(first);
  return `${moment(first)} – ${day(first) === day(last) ? hour(last) : moment(last)}`;
}

// Shared helpers, and the page's buttons: theme, copy and download.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const dataOf = (holder) => JSON.parse(holder.querySelector(":scope > script").textContent);

function element(tag, properties = {}, style = {}) {
  const made = Object.assign(document.createElement(tag), properties);
  Object.assign(made.style, style);
  return made;
}

/** For figures that only the page works out. A test holds it to `number` in evidence/numbers.py. */
function number(value) {
  if (!Number.isFinite(value)) return "-";
  const size = Math.abs(value);
  if (size >= 999.5 && size < 1e6) return Math.round(value).toLocaleString("en-US");
  const short = Number(value.toPrecision(3));
  return size >= 1e6 || (size > 0 && size < 1e-4) ? short.toExponential().replace("+", "") : String(short);
}

const BRIEF = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 10 });
const FULL = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 10 });

/** A place on an axis, which is a round figure and is written whole. */
function tickText(value) {
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) return value.toExponential().replace("+", "");
  return (size >= 1e5 ? BRIEF : FULL).format(value + 0);
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

document.getElementById("theme").addEventListener("click", () => {
  const settings = document.documentElement.dataset;
  const isDark = settings.theme ? settings.theme === "dark" : prefersDark.matches;
  settings.theme = isDark ? "light" : "dark";
});

for (const button of all("[data-copy]")) {
  button.addEventListener("click", () => {
    getSelection().selectAllChildren(button.previousElementSibling);
    // Unlike navigator.clipboard, this works in a notebook's frame and over plain HTTP.
    if (document.execCommand("copy")) button.textContent = "Copied";
  });
  button.addEventListener("blur", () => (button.textContent = "Copy"));
}

for (const button of all("[data-download]")) {
  button.addEventListener("click", async () => {
    const packed = Uint8Array.from(atob(button.dataset.gzip), (character) => character.charCodeAt(0));
    const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
    const file = await new Response(stream, { headers: { "Content-Type": "text/csv" } }).blob();
    element("a", { href: URL.createObjectURL(file), download: button.dataset.download }).click();
  });
}

// The page of all pipelines.

import { find } from "./dom.js";
import { keepCurrent } from "./live.js";

const filter = find("#filter", HTMLInputElement);
const query = () => new URLSearchParams({ filter: filter.value });
const refresh = keepCurrent(find("#live", HTMLElement), () => `?part&${query()}`);
const links = () =>
  [...document.querySelectorAll(".pipelines tbody a")].filter((link) => link instanceof HTMLAnchorElement);

filter.addEventListener("input", () => {
  history.replaceState(null, "", filter.value ? `?${query()}` : location.pathname);
  refresh();
});
find("#search", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault();
  links()[0]?.focus();
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) {
    return;
  }
  const stops = [filter, ...links()];
  const at = stops.findIndex((stop) => stop.matches(":focus"));
  if (event.key === "/" && at !== 0) {
    event.preventDefault();
    filter.focus();
    filter.select();
  } else if (at >= 0 && (event.key === "ArrowDown" || event.key === "ArrowUp")) {
    event.preventDefault();
    stops[at + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
  }
});

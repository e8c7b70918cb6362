// The page for a new connector. What is pasted holds secrets, so it is not kept in the browser.

import { find, request, requestPart } from "./dom.js";
import { showRefusal } from "./live.js";

const typingPause = 250;

const form = find("#connector", HTMLFormElement);
const preview = find("#preview", HTMLElement);
const create = find("#create", HTMLButtonElement);
let timer = 0;
let latest = new AbortController();

const fields = () => new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));

/** @param {AbortSignal} signal */
async function convert(signal) {
  try {
    preview.replaceChildren(await requestPart("new/preview", { method: "POST", body: fields(), signal }));
    preview.classList.remove("stale");
    create.disabled = preview.querySelector("#convertible") === null;
    showRefusal();
  } catch (error) {
    if (!signal.aborted) {
      showRefusal(error);
    }
  }
}

function onEdit() {
  clearTimeout(timer);
  latest.abort();
  latest = new AbortController();
  create.disabled = true;
  preview.classList.add("stale");
  timer = setTimeout(convert, typingPause, latest.signal);
}

form.addEventListener("input", onEdit);
if (find("#config", HTMLTextAreaElement).value !== "") {
  onEdit(); // it was pasted before this script had loaded
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  create.disabled = true;
  try {
    const response = await request("new", { method: "POST", body: fields() });
    location.assign(response.headers.get("Location") ?? "./");
  } catch (error) {
    showRefusal(error);
    create.disabled = false;
  }
});

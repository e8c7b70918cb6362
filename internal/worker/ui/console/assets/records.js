// Live records, on the page of one pipeline.

import { find, Refusal, request } from "./dom.js";

/** @typedef {{status?: string, position?: string, note?: string, key?: string, value?: string}} Event */

/**
 * @param {string} tag
 * @param {string} text
 * @param {string} [className]
 */
const element = (tag, text, className = "") =>
  Object.assign(document.createElement(tag), { textContent: text, className });

/** @param {Event} record */
function itemOf({ position, note, key, value }) {
  const item = document.createElement("li");
  item.append(element("p", key ? `${position}, key ${key}` : `${position}`, "muted small"));
  item.append(note ? element("p", note) : element("pre", value ?? ""));
  return item;
}

/**
 * @param {Response} response
 * @returns {AsyncGenerator<Event>}
 */
async function* events(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    yield* lines.map((line) => JSON.parse(line));
  }
}

/**
 * Makes the button work, if the worker allows live records.
 * @param {string} url
 */
export function offerRecords(url) {
  const button = document.querySelector("#follow");
  /** @type {AbortController | undefined} */
  let following;

  button?.addEventListener("click", async () => {
    if (following) {
      following.abort();
      return;
    }
    const [list, status] = [find("#records", HTMLElement), find("#following", HTMLElement)];
    following = new AbortController();
    button.textContent = "Stop";
    status.textContent = "Starting…";
    list.replaceChildren();
    try {
      for await (const event of events(await request(url, { method: "POST", signal: following.signal }))) {
        event.status ? status.replaceChildren(event.status) : list.prepend(itemOf(event));
      }
    } catch (error) {
      const lost = following.signal.aborted ? "Stopped." : "The worker does not answer.";
      status.textContent = error instanceof Refusal ? error.message : lost;
    }
    following = undefined;
    button.textContent = "Follow";
  });
}

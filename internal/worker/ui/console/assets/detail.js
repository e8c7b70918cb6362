// The page of one pipeline.

import { find, request } from "./dom.js";
import { keepCurrent, showRefusal } from "./live.js";
import { offerRecords } from "./records.js";

const name = encodeURIComponent(find("#pipeline", HTMLElement).dataset.name ?? "");
const live = find("#live", HTMLElement);
const refresh = keepCurrent(live, () => "?part");
keepCurrent(find("#partitions", HTMLElement), () => `./${name}/partitions?part`, 5000);
offerRecords(`./${name}/records`);

/**
 * Calls the worker's API. The page is at /ui/pipelines/NAME.
 * @param {string} method
 * @param {string} path
 * @param {string} [body]
 */
async function act(method, path, body) {
  live.ariaBusy = "true";
  showRefusal();
  try {
    await request(`../../${path}`, { method, body, headers: { "Content-Type": "application/json" } });
  } catch (error) {
    showRefusal(error);
  }
  live.ariaBusy = null;
  refresh();
}

/** @param {DOMStringMap} position */
function askToSkip({ topic, partition, offset }) {
  find("#confirm-position", HTMLElement).textContent = `topic ${topic}, partition ${partition}, offset ${offset}`;
  // The offset stays text, since it may not fit a number here.
  const body = `{"topic":${JSON.stringify(topic)},"partition":${partition},"offset":${offset}}`;
  // Not the dialog's close event, which can come after the dialog has been opened again.
  find("#confirm-skip", HTMLButtonElement).onclick = () => act("POST", `pipelines/${name}/skip`, body);
  find("#confirm", HTMLDialogElement).showModal();
}

live.addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLButtonElement) || live.ariaBusy) {
    return;
  }
  const { action } = target.dataset;
  if (action === "skip") {
    askToSkip(target.dataset);
  } else {
    act(action === "restart" ? "POST" : "PUT", `connectors/${name}/${action}`);
  }
});

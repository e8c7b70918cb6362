// Sends the work to the server as it is typed, and shows the report that comes back.

import { find, Refusal, request, requestPart } from "./dom.js";
import { Editor, replace, select } from "./editor.js";
import { currentWork, form, restoreWork, saveFile, saveWork } from "./work.js";

const typingPause = 120;
const retryPause = 2000;
const longestWait = 20_000;

const results = find("#results", HTMLElement);
const trouble = find("#trouble", HTMLElement);
const field = (/** @type {string | undefined} */ name) => find(`#${name}`, HTMLTextAreaElement);

restoreWork();
const editors = new Map(["rules", "settings", "documents"].map((name) => [name, new Editor(field(name))]));

/** @type {Map<string, boolean>} What the reader has folded or unfolded, which outlasts a report. */
const folds = new Map();
let timer = 0;
let pending = new AbortController();
/** Whether the report on the page is about the text on the page. */
let isCurrent = false;

/** @param {number} pause in milliseconds */
function evaluateAfter(pause) {
  pending.abort();
  clearTimeout(timer);
  isCurrent = false;
  results.ariaBusy = "true";
  timer = setTimeout(evaluate, pause);
}

async function evaluate() {
  pending = new AbortController();
  const superseded = pending.signal;
  try {
    const signal = AbortSignal.any([superseded, AbortSignal.timeout(longestWait)]);
    show(await requestPart("results", { method: "POST", body: currentWork(), signal }));
  } catch (error) {
    if (!superseded.aborted) {
      showFailure(error);
    }
  }
}

/** @param {DocumentFragment} report */
function show(report) {
  for (const fold of report.querySelectorAll("details")) {
    fold.open = folds.get(fold.dataset.key ?? "") ?? fold.open;
  }
  for (const part of report.querySelectorAll("[data-for]")) {
    find(`#${part.getAttribute("data-for")}`, HTMLElement).replaceChildren(...part.childNodes);
  }
  for (const [name, editor] of editors) {
    const marks = ["warn", "bad"].flatMap((tone) =>
      [...form.querySelectorAll(`.problem.${tone}[data-field=${name}] .place`)].map((at) => ({ ...placeOf(at), tone })),
    );
    editor.draw(marks);
    field(name).ariaInvalid = String(marks.some((mark) => mark.tone === "bad"));
  }
  isCurrent = true;
  results.ariaBusy = "false";
  trouble.hidden = true;
  form.classList.remove("outdated");
}

/** @param {unknown} error */
function showFailure(error) {
  const isFinal = error instanceof Refusal && error.status < 500;
  const badge = document.createElement("span");
  badge.className = "badge bad";
  badge.textContent = error instanceof Refusal ? "Not tried" : "Disconnected";
  find("#summary", HTMLElement).replaceChildren(badge);
  warn(`${describe(error)} The results are out of date.${isFinal ? "" : " Trying again…"}`);
  form.classList.add("outdated");
  if (isFinal) {
    results.ariaBusy = "false";
  } else {
    evaluateAfter(retryPause);
  }
}

/** @param {unknown} error */
function describe(error) {
  return error instanceof Refusal ? error.message : "nekton does not answer, but you can go on typing.";
}

/** @param {string} message */
function warn(message) {
  if (trouble.textContent !== message) {
    trouble.textContent = message; // a screen reader speaks each change
  }
  trouble.hidden = false;
}

/** @param {Element} element */
function placeOf(element) {
  return { from: Number(element.getAttribute("data-from")), to: Number(element.getAttribute("data-to")) };
}

function workChanged() {
  find("#unsaved", HTMLElement).hidden = saveWork();
  evaluateAfter(typingPause);
}

/**
 * @param {string} selector
 * @param {() => unknown} action
 */
function onClick(selector, action) {
  find(selector, HTMLButtonElement).addEventListener("click", action);
}

/**
 * @param {string} route
 * @param {string} name
 */
async function download(route, name) {
  try {
    saveFile(name, await (await request(route, { method: "POST", body: currentWork() })).blob());
  } catch (error) {
    warn(describe(error));
  }
}

form.addEventListener("input", workChanged);
form.addEventListener("submit", (event) => event.preventDefault());

form.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element)) {
    return;
  }
  const fold = target.closest("summary")?.parentElement;
  if (fold instanceof HTMLDetailsElement && fold.dataset.key) {
    folds.set(fold.dataset.key, !fold.open);
  }
  const name = target.closest(".problem")?.getAttribute("data-field") ?? undefined;
  const { from, to } = placeOf(target);
  if (target.matches(".place")) {
    select(field(name), from, to);
  } else if (target.matches(".fix") && isCurrent) {
    replace(field(name), from, to, target.getAttribute("data-text") ?? "");
  }
});

// This one needs no server, so the rules can be saved while it is away.
onClick("#download-rules", () => {
  const rules = field("rules").value;
  saveFile(/^\s*[[{]/.test(rules) ? "rules.json" : "rules.yaml", new Blob([rules]));
});
onClick("#download-tested-rules", () => download("tested-rules", "rules.yaml"));
onClick("#download-unit-test", () => download("unit-test", "rules_test.yaml"));

onClick("#start-over", () => find("#confirm", HTMLDialogElement).showModal());
onClick("#confirm-start-over", () => {
  form.reset();
  folds.clear();
  for (const editor of editors.values()) {
    editor.draw([]);
  }
  workChanged();
});

evaluateAfter(0);

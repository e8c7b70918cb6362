// Keeps a part of a page current, without disturbing the focus or a selection in it.

import { find, Refusal, requestPart } from "./dom.js";

const period = 2000;
const patience = 10_000;

/** @param {Node} node */
const keyOf = (node) => (node instanceof Element ? node.getAttribute("data-key") : null);

/**
 * Makes the children of shown like those of wanted. One with a data-key is matched by that, and others by their order.
 * @param {Node} shown
 * @param {Node} wanted
 */
function updateChildren(shown, wanted) {
  const keyed = new Map([...shown.childNodes].map((node) => [keyOf(node), node]));
  let next = shown.firstChild;
  for (const node of [...wanted.childNodes]) {
    const key = keyOf(node);
    const old = key === null ? next : keyed.get(key);
    const kept = old?.nodeName === node.nodeName && keyOf(old) === key ? old : node;
    if (kept === next) {
      next = next.nextSibling;
    } else {
      shown.insertBefore(kept, next);
    }
    update(kept, node);
  }
  while (next) {
    const gone = next;
    next = next.nextSibling;
    gone.remove();
  }
}

/**
 * @param {Node} shown
 * @param {Node} wanted
 */
function update(shown, wanted) {
  if (shown.isEqualNode(wanted)) {
    return;
  }
  if (!(shown instanceof Element && wanted instanceof Element)) {
    shown.nodeValue = wanted.nodeValue;
  } else if (!shown.hasAttribute("data-own")) {
    // An element with data-own is kept current by itself.
    for (const name of new Set([...shown.getAttributeNames(), ...wanted.getAttributeNames()])) {
      const value = wanted.getAttribute(name);
      value === null ? shown.removeAttribute(name) : shown.setAttribute(name, value);
    }
    updateChildren(shown, wanted);
  }
}

/**
 * Fetches a part again and again while the page is visible, and says so when that fails.
 * @param {HTMLElement} part
 * @param {() => string} url
 * @param {number} [wait] milliseconds between an answer and the next request
 * @returns {() => void} what fetches it at once
 */
export function keepCurrent(part, url, wait = period) {
  const notice = find("#connection", HTMLElement);
  let shownAt = new Date();
  let timer = 0;
  let latest = new AbortController();

  async function refresh() {
    clearTimeout(timer);
    latest.abort();
    if (document.hidden) {
      return;
    }
    const own = new AbortController();
    latest = own;
    let failure = "";
    try {
      const wanted = await requestPart(url(), { signal: AbortSignal.any([own.signal, AbortSignal.timeout(patience)]) });
      const focused = document.activeElement;
      updateChildren(part, wanted);
      if (focused instanceof HTMLElement && focused !== document.activeElement) {
        focused.focus({ preventScroll: true }); // its row has moved
      }
      shownAt = new Date();
    } catch (error) {
      if (own.signal.aborted) {
        return;
      }
      failure = error instanceof Refusal ? error.message : "The worker does not answer.";
    }
    part.classList.toggle("stale", failure !== "");
    if (part.id === "live") {
      const text = failure && `${failure} This is how things were at ${shownAt.toLocaleTimeString()}. Trying again…`;
      notice.hidden = text === "";
      if (notice.textContent !== text) {
        notice.textContent = text; // a screen reader would repeat it
      }
    }
    timer = setTimeout(refresh, wait);
  }

  document.addEventListener("visibilitychange", refresh);
  timer = setTimeout(refresh, part.hasAttribute("data-own") ? 0 : wait);
  return refresh;
}

/**
 * Shows why something failed, or with no error hides that again.
 * @param {unknown} [error]
 */
export function showRefusal(error) {
  const notice = find("#refusal", HTMLElement);
  notice.hidden = error === undefined;
  notice.textContent =
    error instanceof Refusal ? error.message : "The worker does not answer, so it may not have been done.";
}

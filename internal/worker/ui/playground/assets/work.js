// The work is what the form holds. It is kept in the browser, and never on the server.

import { find } from "./dom.js";

export const form = find("#work", HTMLFormElement);

const fields = [...form.querySelectorAll("input"), ...form.querySelectorAll("textarea")];
const storageKey = `nekton.playground.${form.dataset.fingerprint}`;

/** Unlike a FormData, this leaves line breaks alone, so the server's offsets are the fields' own. */
export function currentWork() {
  return new URLSearchParams(fields.map((field) => [field.name, field.value]));
}

/** @returns {boolean} whether the browser took it */
export function saveWork() {
  try {
    localStorage.setItem(storageKey, currentWork().toString());
    return true;
  } catch {
    return false;
  }
}

/** Fills the form with the saved work, and unfolds the fields that hold something. */
export function restoreWork() {
  let saved = new URLSearchParams();
  try {
    saved = new URLSearchParams(localStorage.getItem(storageKey) ?? "");
  } catch {
    // Storage is switched off, which the first save reports.
  }
  for (const field of fields) {
    field.value = saved.get(field.name) ?? field.defaultValue;
    if (field.value) {
      field.closest("details")?.setAttribute("open", "");
    }
  }
}

/**
 * Has the browser save a file.
 * @param {string} name
 * @param {Blob} content
 */
export function saveFile(name, content) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(content);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

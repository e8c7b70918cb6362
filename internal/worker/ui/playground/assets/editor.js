// An editor is a plain textarea with clear text, over a copy that has the colours, the line
// numbers and the marks. So typing, undo and screen readers work as the browser has them.

/** @typedef {{from: number, to: number, tone: string}} Mark */

// Past this, colouring would slow the typing. The server refuses such a text anyway.
const longestColoured = 300_000;

/** @type {[string, RegExp][]} Later ones paint over earlier ones. */
const syntax = [
  ["name", /"[^"\\]{0,200}"(?=\s*:)|(?<=^[\s-]{0,80})[\w.]+(?=:(?:\s|$))/g],
  ["placeholder", /\{\{[^{}]*\}\}/g],
  ["comment", /^\s*#.*/g],
];

export class Editor {
  #field;
  #copy = document.createElement("div");
  /** @type {string[]} What each line of the copy shows, so that only changed ones are drawn. */
  #drawn = [];

  /** @param {HTMLTextAreaElement} field */
  constructor(field) {
    this.#field = field;
    this.#copy.className = "copy";
    this.#copy.ariaHidden = "true";
    field.before(this.#copy);
    field.addEventListener("input", () => this.#redraw());
    field.addEventListener("beforeinput", (event) => this.#keepIndent(event));
    this.draw([]);
  }

  /** @param {Mark[]} marks Later ones paint over earlier ones. */
  draw(marks) {
    const text = this.#field.value;
    const lines = text.length > longestColoured ? [`${text}\n`] : text.split("\n");
    let start = 0;
    lines.forEach((line, i) => {
      const own = marks.filter((m) => m.from < start + line.length && m.to > start);
      const shifted = own.map((m) => ({ from: Math.max(m.from - start, 0), to: m.to - start, tone: m.tone }));
      const content = JSON.stringify(shifted) + line;
      if (this.#drawn[i] !== content) {
        this.#drawn[i] = content;
        const row = this.#copy.children[i] ?? this.#copy.appendChild(document.createElement("div"));
        row.className = own.at(-1)?.tone ?? "";
        row.replaceChildren(...(line.length > longestColoured ? [line] : paint(line, shifted)));
      }
      start += line.length + 1;
    });
    this.#drawn.length = lines.length;
    while (this.#copy.childElementCount > lines.length) {
      this.#copy.lastElementChild?.remove();
    }
  }

  /** The browser has brought the caret into view before the copy grew, which may have pushed it out again. */
  #redraw() {
    const height = this.#copy.offsetHeight;
    this.draw([]);
    if (this.#copy.offsetHeight > height) {
      reveal(this.#field, this.#field.selectionEnd);
    }
  }

  /** @param {InputEvent} event */
  #keepIndent(event) {
    if (event.inputType !== "insertLineBreak") {
      return;
    }
    const { value, selectionStart, selectionEnd } = this.#field;
    const line = value.slice(0, selectionStart).split("\n").at(-1) ?? "";
    const indent = line.match(/^ *(?:- +)?/)?.[0].length ?? 0;
    event.preventDefault();
    replace(this.#field, selectionStart, selectionEnd, `\n${" ".repeat(indent)}`);
  }
}

/**
 * Cuts a line into runs of one colour and one mark.
 * @param {string} line
 * @param {Mark[]} marks
 * @returns {HTMLElement[]}
 */
function paint(line, marks) {
  const colours = Array(line.length).fill("");
  const tones = Array(line.length).fill("");
  for (const [colour, pattern] of syntax) {
    for (const match of line.matchAll(pattern)) {
      colours.fill(colour, match.index, match.index + match[0].length);
    }
  }
  for (const mark of marks) {
    tones.fill(mark.tone, mark.from, mark.to);
  }
  const runs = [];
  for (let start = 0, end = 1; end <= line.length; end++) {
    if (colours[end] !== colours[start] || tones[end] !== tones[start]) {
      const run = document.createElement(tones[start] ? "mark" : "span");
      run.className = `${colours[start]} ${tones[start]}`;
      run.textContent = line.slice(start, end);
      runs.push(run);
      start = end;
    }
  }
  return runs;
}

/**
 * Selects a stretch of a field, and brings it into view.
 * @param {HTMLTextAreaElement} field
 * @param {number} from
 * @param {number} to
 */
export function select(field, from, to) {
  field.closest("details")?.setAttribute("open", "");
  field.focus({ preventScroll: true });
  field.setSelectionRange(from, to);
  reveal(field, from);
}

/**
 * @param {HTMLTextAreaElement} field
 * @param {number} offset
 */
function reveal(field, offset) {
  const line = field.value.slice(0, offset).split("\n").length - 1;
  (field.previousElementSibling?.children[line] ?? field).scrollIntoView({ block: "nearest" });
}

/**
 * Changes a stretch of a field as typing would, so that it can be undone.
 * @param {HTMLTextAreaElement} field
 * @param {number} from
 * @param {number} to
 * @param {string} text
 */
export function replace(field, from, to, text) {
  select(field, from, to);
  // Nothing but this deprecated call adds to the undo history.
  if (!document.execCommand("insertText", false, text)) {
    field.setRangeText(text, from, to, "end");
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }
}

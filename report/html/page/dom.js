// SPDX-License-Identifier: GPL-3.0-or-later
// Making and finding elements. Text enters the page only as text nodes, never as markup.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} content
 */
export function element(tag, className, ...content) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...content);
  return made;
}

/**
 * A button for a list that has useArrowKeys(), so Tab passes it by.
 * @param {string} className
 * @param {() => void} action
 * @param {(Node | string)[]} content
 */
export function listButton(className, action, ...content) {
  const button = element("button", className, ...content);
  button.tabIndex = -1;
  button.addEventListener("click", (event) => {
    event.stopPropagation();
    action();
  });
  return button;
}

/** @param {KeyboardEvent} event */
export const hasModifier = ({ altKey, ctrlKey, metaKey }) => altKey || ctrlKey || metaKey;

/**
 * Makes a list one stop for Tab, however long it is. The arrow keys move among its buttons.
 * @param {HTMLElement} list
 * @param {string} rowSelector
 */
export function useArrowKeys(list, rowSelector) {
  /** @type {(row: Element) => HTMLButtonElement[]} */
  const buttonsOf = (row) => [...row.querySelectorAll("button")].filter((it) => it.offsetParent);

  list.tabIndex = 0;
  list.addEventListener("keydown", (event) => {
    // Otherwise Shift+Tab would stop at the list itself on its way out.
    if (event.key === "Tab") {
      list.tabIndex = -1;
      setTimeout(() => (list.tabIndex = 0));
    }
    if (!event.key.startsWith("Arrow") || hasModifier(event)) return;
    event.preventDefault();

    const rows = [...list.querySelectorAll(rowSelector)].map(buttonsOf).filter((it) => it.length);
    const row = rows.findIndex((buttons) => buttons.some((it) => it === event.target));
    if (row < 0) return rows.find(([first]) => !first.closest("thead"))?.[0].focus();

    const column = rows[row].findIndex((it) => it === event.target);
    /** @type {Record<string, HTMLButtonElement | undefined>} */
    const neighbours = {
      ArrowLeft: rows[row][column - 1],
      ArrowRight: rows[row][column + 1],
      ArrowUp: rows[row - 1]?.[0],
      ArrowDown: rows[row + 1]?.[0],
    };
    neighbours[event.key]?.focus();
  });
}

/**
 * Replaces the content of such a list. If that held the focus, the list takes it.
 * @param {HTMLElement} list
 * @param {Element} part The list, or an element in it.
 * @param {Node[]} content
 */
export function refill(list, part, content) {
  if (part.contains(document.activeElement)) list.focus();
  part.replaceChildren(...content);
}

/**
 * Clears a canvas, and gives it one pixel for each of the screen's.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function prepareCanvas(canvas, width, height) {
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.height = `${height}px`;
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

/**
 * Calls `redraw` when the theme changes, or the window moves to a screen of another resolution.
 * @param {() => void} redraw
 */
export function watchScreen(redraw) {
  const watchResolution = () => {
    const current = matchMedia(`(resolution: ${devicePixelRatio}dppx)`);
    current.addEventListener("change", watchResolution, { once: true });
    current.addEventListener("change", redraw, { once: true });
  };
  watchResolution();
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
}

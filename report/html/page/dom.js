// SPDX-License-Identifier: GPL-3.0-or-later
// Making elements and wording numbers. Text enters the page only as text nodes, never as markup.

/** @typedef {import("./selection.js").Weight} Weight */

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

const GROUPED = new Intl.NumberFormat("en");

/** @param {number} count */
export const formatCount = (count) => GROUPED.format(count);

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/**
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  const value = whole ? (100 * part) / whole : 0;
  return value > 0 && value < 0.005 ? "<0.01%" : `${value.toFixed(2)}%`;
}

/** @param {number} nanoseconds */
export function formatTime(nanoseconds) {
  const milliseconds = nanoseconds / 1e6;
  if (milliseconds >= 999.95) return `${(milliseconds / 1000).toFixed(3)} s`;
  return nanoseconds ? `${milliseconds.toFixed(milliseconds < 1 ? 3 : 1)} ms` : "0";
}

/**
 * @param {Weight} part
 * @param {{whole: Weight, isWall: boolean}} selection
 */
export function share(part, { whole, isWall }) {
  const amount = isWall ? formatTime(part.period) : counted(part.samples, "sample");
  return `${percent(part.period, whole.period)} (${amount})`;
}

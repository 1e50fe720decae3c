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

/**
 * @param {Weight} part
 * @param {Weight} whole
 */
export const share = (part, whole) =>
  `${percent(part.period, whole.period)} (${counted(part.samples, "sample")})`;

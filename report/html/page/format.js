// SPDX-License-Identifier: GPL-3.0-or-later
// Numbers as the page words them.

/**
 * @typedef {import("./selection.js").Weight} Weight
 * @typedef {import("./profile.js").Event} Event
 */

const GROUPED = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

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

/** @param {number} nanoseconds Since 1970. */
export const formatDate = (nanoseconds) =>
  new Date(nanoseconds / 1e6).toLocaleString([], { hourCycle: "h23", timeZoneName: "short" });

/**
 * @param {Weight} weight
 * @param {Event} event
 */
export const amount = ({ samples, period }, { isTime }) =>
  counted(samples, "sample") + (isTime ? `, ${formatTime(period)}` : "");

/**
 * @param {Weight} part
 * @param {{whole: Weight, event: Event}} selection
 */
export const share = (part, { whole, event }) =>
  `${percent(part.period, whole.period)} (${amount(part, event)})`;

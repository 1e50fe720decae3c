// SPDX-License-Identifier: GPL-3.0-or-later
// A weight as samples, time and share over a bar, and a change as cost and growth. The style sheet
// drops parts where room is short.

import { element } from "./dom.js";
import { formatCount, formatTime, percent } from "./format.js";
import { formatCost, formatGrowth } from "./verdict.js";

/**
 * @param {import("./selection.js").Weight} weight
 * @param {import("./selection.js").SampleSelection} selection
 * @param {number} fullBar The period that fills the bar.
 */
export function figureElement({ samples, period }, { whole, event }, fullBar) {
  const figure = element(
    "span",
    "figure",
    element("span", "samples muted", formatCount(samples)),
    element("span", "time muted", event.isTime ? formatTime(period) : ""),
    element("span", "percent", percent(period, whole.period)),
  );
  figure.style.setProperty("--share", `${(100 * period) / (fullBar || 1)}%`);
  return figure;
}

/**
 * @param {import("./verdict.js").Change} change
 * @param {import("./profile.js").Event} event
 */
export const changeElement = (change, event) =>
  element(
    "span",
    "change",
    element("span", "cost muted", formatCost(change, event)),
    element("span", "growth", formatGrowth(change)),
  );

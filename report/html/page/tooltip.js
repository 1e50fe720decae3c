// SPDX-License-Identifier: GPL-3.0-or-later
// What the page says of the thing under the pointer or the keyboard's cursor.

import { byId, element } from "./dom.js";
import { amount, formatTime, percent, share } from "./format.js";
import { chooseForm } from "./names.js";
import { STATES } from "./profile.js";
import { formatGrowth } from "./verdict.js";

/**
 * @typedef {import("./model.js").Model} Model
 * @typedef {import("./boxes.js").FlameNode} FlameNode
 * @typedef {[string, string][]} Figures Terms and their values.
 * @typedef {{title: string, notes: string[], figures: Figures}} Description
 */

const KIND_NOTES = {
  user: "",
  group: "",
  kernel: "kernel",
  generated: "generated or interpreted code",
  unknown: "in no known mapping",
  truncated: "stacks whose outer frames are missing",
  stackless: "time for which no stack could be had",
  hidden: "stacks whose frames were all dropped",
};
const VERDICT_NOTES = {
  grew: "grew",
  shrank: "shrank",
  noise: "within noise",
  unmatched: "unmatched: it has no name to be found by on the other side",
  uncertain: "uncertain: samples or callers are missing",
};
const MAX_TITLE_LENGTH = 100;
const MAX_NAME_LENGTH = 400;
const CLEARANCE = 14;

export function hideTooltip() {
  byId("tooltip", HTMLElement).hidden = true;
}

/**
 * @param {Description} description
 * @param {number} x In the window.
 * @param {number} y
 */
export function showTooltip({ title, notes, figures }, x, y) {
  const tip = byId("tooltip", HTMLElement);
  const list = figures.flatMap(([term, it]) => [element("dt", "", term), element("dd", "", it)]);
  tip.replaceChildren(
    element("strong", "", title),
    ...notes.filter(Boolean).map((note) => element("div", "muted", note)),
    element("dl", "", ...list),
  );
  tip.hidden = false;
  const { offsetWidth, offsetHeight } = tip;
  const fitsBelow = y + CLEARANCE + offsetHeight < innerHeight;
  const left = Math.min(x + CLEARANCE, innerWidth - offsetWidth - CLEARANCE);
  const top = fitsBelow ? y + CLEARANCE : y - CLEARANCE - offsetHeight;
  tip.style.translate = `${Math.round(Math.max(left, 0))}px ${Math.round(Math.max(top, 0))}px`;
}

/**
 * @param {number[]} periods As in STATES.
 * @param {number} whole
 * @returns {Figures}
 */
export const describeStates = (periods, whole) =>
  periods.flatMap((period, state) =>
    period ? [[STATES[state], `${formatTime(period)} (${percent(period, whole)})`]] : [],
  );

/**
 * @param {Model} model
 * @param {FlameNode} box
 * @returns {Figures}
 */
function describeChange({ tester, boxes, selection }, box) {
  if (!tester) return [];
  /** @type {(change: import("./verdict.js").Change) => string} */
  const word = (change) => `${formatGrowth(change)}, ${VERDICT_NOTES[change.verdict]}`;
  const own = tester.ofBox(boxes, box);
  const everywhere = box.parent ? tester.ofFunction(selection, box.func, true) : own;
  /** @type {Figures} */
  const figures = [
    ["Before", amount(own.before, selection.event)],
    ["After", amount(own.after, selection.event)],
    ["Change", word(own)],
  ];
  if (word(everywhere) !== word(own)) figures.push(["Change in all stacks", word(everywhere)]);
  return figures;
}

/** @param {string} name */
const clip = (name) =>
  name.length > MAX_NAME_LENGTH ? `${name.slice(0, MAX_NAME_LENGTH)}…` : name;

/**
 * @param {Model} model
 * @param {FlameNode} box
 * @param {string} rootName
 * @returns {Description}
 */
export function describeBox(model, box, rootName) {
  const { boxes, selection, profile } = model;
  /** @type {Figures} */
  const figures = [
    ["Total", share(box, selection)],
    ...describeStates(box.byState, box.period),
    ...describeChange(model, box),
  ];
  if (!box.parent) return { title: rootName, notes: [], figures };

  if (!boxes.inverted) {
    const self = { samples: box.samples, period: box.period };
    for (const child of boxes.childrenOf(box)) {
      self.samples -= child.samples;
      self.period -= child.period;
    }
    figures.push(["Self", share(self, selection)]);
  }
  if (box.depth > 1) figures.push(["Of the box above", percent(box.period, box.parent.period)]);
  const everywhere = selection.functionTotal.at(box.func);
  if (everywhere.samples !== box.samples)
    figures.push(["In all stacks", share(everywhere, selection)]);

  const func = profile.functions[box.func];
  const title = clip(chooseForm(func, (form) => form.length <= MAX_TITLE_LENGTH));
  const traits = [func.image, KIND_NOTES[func.kind], func.inlined ? "inlined" : ""];
  const fullName = title === clip(func.name) ? "" : clip(func.name);
  return { title, notes: [fullName, traits.filter(Boolean).join(" · ")], figures };
}

// SPDX-License-Identifier: GPL-3.0-or-later
// What the page says of the box under the pointer or the keyboard's cursor.

import { changeOf, describeChange } from "./difference.js";
import { byId, element, formatTime, percent, share } from "./dom.js";
import { STATES } from "./profile.js";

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
const LONGEST_NAME = 600;
const CLEARANCE = 14;

export class Tooltip {
  constructor() {
    this.element = byId("tooltip", HTMLElement);
  }

  hide() {
    this.element.hidden = true;
  }

  /**
   * @param {import("./boxes.js").BoxTree} tree
   * @param {import("./boxes.js").FlameNode} box
   * @param {number} x In the window.
   * @param {number} y
   */
  show(tree, box, x, y) {
    const tip = this.element;
    tip.replaceChildren(...describeBox(tree, box));
    tip.hidden = false;
    const { offsetWidth, offsetHeight } = tip;
    const fitsBelow = y + CLEARANCE + offsetHeight < innerHeight;
    const left = Math.min(x + CLEARANCE, innerWidth - offsetWidth - CLEARANCE);
    const top = fitsBelow ? y + CLEARANCE : y - CLEARANCE - offsetHeight;
    tip.style.translate = `${Math.round(Math.max(left, 0))}px ${Math.round(Math.max(top, 0))}px`;
  }
}

/**
 * @param {import("./boxes.js").BoxTree} tree
 * @param {import("./boxes.js").FlameNode} box
 */
function describeBox(tree, box) {
  const { selection } = tree;
  const { profile, functionTotal, isWall } = selection;
  const figures = element("dl", "");
  /** @type {(term: string, value: string) => void} */
  const add = (term, value) => figures.append(element("dt", "", term), element("dd", "", value));

  add("Total", share(box, selection));
  box.byState.forEach((period, state) => {
    const text = `${formatTime(period)} (${percent(period, box.period)} of the box)`;
    if (period) add(STATES[state], text);
  });
  const change = changeOf(selection, box);
  for (const [term, value] of change ? describeChange(change, isWall) : []) add(term, value);
  if (!box.parent) return [element("strong", "", "all"), figures];

  if (!tree.inverted) {
    const self = { samples: box.samples, period: box.period };
    for (const child of tree.childrenOf(box)) {
      self.samples -= child.samples;
      self.period -= child.period;
    }
    add("Self", share(self, selection));
  }
  if (box.depth > 1) add("Of the box above", percent(box.period, box.parent.period));
  const everywhere = functionTotal.at(box.func);
  if (everywhere.samples !== box.samples) add("In all stacks", share(everywhere, selection));

  const { name, image, kind, inlined } = profile.functions[box.func];
  const notes = [image, KIND_NOTES[kind], inlined ? "inlined" : ""];
  return [
    element("strong", "", name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME)}…` : name),
    element("div", "muted", notes.filter(Boolean).join(" · ")),
    figures,
  ];
}

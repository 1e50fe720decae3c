// SPDX-License-Identifier: GPL-3.0-or-later
// One function between its callers and its callees, within the zoom.

import { functionButton } from "./columns.js";
import { byId, element, listButton, refill, useArrowKeys } from "./dom.js";
import { changeElement, figureElement } from "./figure.js";
import { counted } from "./format.js";
import { fitNames, nameElement } from "./names.js";
import { Weights } from "./selection.js";
import { bySide } from "./verdict.js";

/** @typedef {import("./model.js").Model} Model */

const MAX_ROWS = 100;
const SIDES = /** @type {const} */ (["callers", "callees"]);

/**
 * Adds up the calls between a function and each neighbour. Under recursion, a sample counts once.
 * @param {import("./selection.js").SampleSelection} selection
 * @param {number} subject
 * @param {"callers" | "callees"} side
 */
function sumCalls({ tree, total, profile }, subject, side) {
  const { size, parent, func } = tree;
  const sums = new Weights(profile.functions.length);
  /** @type {{neighbour: number, outer: number}[]} Each counted call, and the one around it. */
  const calls = [{ neighbour: -1, outer: 0 }];
  /** By node: the innermost of those calls on its stack. */
  const within = new Uint32Array(size);

  for (let node = 1; node < size; node++) {
    const callee = func[node];
    const caller = func[parent[node]];
    const outer = (within[node] = within[parent[node]]);
    if ((side === "callers" ? callee : caller) !== subject || caller < 0) continue;

    const neighbour = side === "callers" ? caller : callee;
    let call = outer;
    while (call && calls[call].neighbour !== neighbour) call = calls[call].outer;
    if (call) continue;
    within[node] = calls.push({ neighbour, outer }) - 1;
    sums.add(neighbour, total, node);
  }
  return sums;
}

/**
 * The heaviest first, or in a comparison those that changed most.
 * @param {Model} model
 * @param {number} subject
 * @param {"callers" | "callees"} side
 * @returns {{func: number, size: number, figure: () => HTMLElement}[]}
 */
function listNeighbours({ zoomed, profile, tester }, subject, side) {
  /** @type {(part: import("./selection.js").SampleSelection) => Weights} */
  const sum = (part) => sumCalls(part, subject, side);
  const sums = tester ? bySide(zoomed, sum) : [sum(zoomed)];
  const whole = zoomed.functionTotal.period[subject];

  return [...profile.functions.keys()]
    .filter((func) => sums.some(({ samples }) => samples[func]))
    .map((func) => {
      const weights = sums.map((each) => each.at(func));
      const change = tester?.measure(weights);
      return change
        ? { func, size: Math.abs(change.cost), figure: () => changeElement(change, zoomed.event) }
        : { func, size: weights[0].period, figure: () => figureElement(weights[0], zoomed, whole) };
    })
    .sort((a, b) => b.size - a.size);
}

export class Neighbours {
  /** @param {import("./view.js").ChangeView} change */
  constructor(change) {
    this.panel = byId("neighbours", HTMLElement);
    this.change = change;
    /** @type {unknown[]} What the panel was made from. */
    this.inputs = [];
    useArrowKeys(this.panel, "li, h2, h3");
  }

  /**
   * @param {Model} model
   * @param {number | undefined} firstListed It is shown until the reader chooses a function.
   */
  show(model, firstListed) {
    const { view, zoomed, zoomFunction, profile } = model;
    const chosen = [view.picked, zoomFunction].find(
      (func) => func !== null && profile.functions[func].kind !== "group",
    );
    const subject = chosen ?? firstListed;
    this.panel.classList.toggle("picked", view.picked !== null);
    this.panel.classList.toggle("has-calls", profile.hasStacks);
    this.panel.hidden = subject === undefined;
    if (subject === undefined || (this.inputs[0] === zoomed && this.inputs[1] === subject)) return;
    this.inputs = [zoomed, subject];

    const hide = () => this.change({ hidden: [...view.hidden, subject], picked: null });
    const heading = element("h2", "", nameElement(profile.functions[subject]));
    if (subject !== profile.hiddenStack) heading.append(listButton("link hide", hide, "hide"));
    const sides = profile.hasStacks ? SIDES.map((side) => this.makeSide(model, subject, side)) : [];
    const isPresent = bySide(zoomed, (part) => part.functionTotal.samples[subject]).some(Boolean);
    const absence = element("p", "muted", "It has no samples in this view.");
    refill(this.panel, this.panel, [heading, ...(isPresent ? sides : [absence])]);
    fitNames(this.panel);
  }

  /**
   * @private
   * @param {Model} model
   * @param {number} subject
   * @param {"callers" | "callees"} side
   */
  makeSide(model, subject, side) {
    const neighbours = listNeighbours(model, subject, side);
    const items = neighbours.slice(0, MAX_ROWS).map(({ func, figure }) => {
      const pick = () => this.change({ picked: func });
      return element("li", "", figure(), functionButton(model.profile.functions[func], pick));
    });

    const inverted = side === "callers";
    const focus = () => this.change({ focus: subject, callees: [], callers: [], inverted });
    const count = counted(neighbours.length, side.slice(0, -1));
    const title = items.length < neighbours.length ? `The first ${MAX_ROWS} of ${count}` : count;
    const heading = element("h3", "", title);
    if (items.length) heading.append(listButton("link", focus, "show as a graph"));
    return element("section", side, heading, element("ul", "", ...items));
  }
}

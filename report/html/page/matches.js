// SPDX-License-Identifier: GPL-3.0-or-later
// Where the samples of some marked functions lie, even when their boxes are too narrow to see.

import { formsOf } from "./names.js";
import { Weights } from "./selection.js";

/**
 * @typedef {import("./boxes.js").BoxTree} BoxTree
 * @typedef {import("./boxes.js").FlameNode} FlameNode
 */

/**
 * Plain text matches whatever its case. Between slashes, it is a regular expression. A name matches
 * in its shorter forms too, since those are what a reader copies.
 * @param {import("./profile.js").Func[]} functions
 * @param {string} query
 * @returns {{marks: Uint8Array, isValid: boolean} | null} Null if there is no query.
 */
export function search(functions, query) {
  const text = query.trim();
  if (!text) return null;

  const isPattern = /^\/.+\/$/.test(text);
  const lowered = text.toLowerCase();
  try {
    const pattern = isPattern ? new RegExp(text.slice(1, -1)) : null;
    /** @type {(form: string) => boolean} */
    const matches = (form) => (pattern ? pattern.test(form) : form.toLowerCase().includes(lowered));
    const marks = Uint8Array.from(functions, (func) => Number(formsOf(func).some(matches)));
    return { marks, isValid: true };
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    return { marks: new Uint8Array(functions.length), isValid: false };
  }
}

export class Matches {
  /**
   * @param {import("./selection.js").SampleSelection} selection
   * @param {Uint8Array} marks By function.
   */
  constructor({ tree: { size, parent, func }, self, total, functionTotal }, marks) {
    this.marks = marks;
    /** How many of the marked functions have samples. */
    this.functions = marks.filter((mark, id) => mark && functionTotal.samples[id]).length;
    /** By node: whether it or a caller is marked. */
    this.covered = new Uint8Array(size);
    /** By node: the period of the samples in which it or a callee is marked. */
    this.beneath = new Float64Array(size);
    /** @type {WeakMap<FlameNode, number>} */
    this.fractions = new WeakMap();

    const sum = new Weights(1);
    for (let node = 1; node < size; node++) {
      this.covered[node] = this.covered[parent[node]] | marks[func[node]];
      if (this.covered[node]) sum.add(0, self, node);
    }
    for (let node = size - 1; node > 0; node--) {
      if (marks[func[node]]) this.beneath[node] = total.period[node];
      this.beneath[parent[node]] += this.beneath[node];
    }
    /** The samples with any marked function on their stack, each counted once. */
    this.weight = sum.at(0);
  }

  /**
   * How much of a box leads to a marked function, further down the graph.
   * @param {BoxTree} tree
   * @param {FlameNode} box
   */
  fractionOf({ inverted, weights }, box) {
    const known = this.fractions.get(box);
    if (known !== undefined) return known;

    let period = box.parent ? 0 : this.weight.period;
    for (let at = 0; at < box.members.length; at += 2) {
      const node = box.members[at];
      if (!inverted) period += this.beneath[node];
      else if (this.covered[node]) period += weights.period[box.members[at + 1]];
    }
    this.fractions.set(box, period / box.period);
    return period / box.period;
  }

  /**
   * Finds the next marked box, going down before going right, and round again at the end.
   * @param {BoxTree} tree
   * @param {FlameNode} start
   * @param {1 | -1} direction
   * @returns {FlameNode} `start` if there is no other.
   */
  nextBox(tree, start, direction) {
    /** @type {(box: FlameNode) => FlameNode[]} */
    const branches = (box) =>
      tree
        .childrenOf(box)
        .filter((child) => this.fractionOf(tree, child) || isOnPath.has(child));
    const isOnPath = new Set();
    for (let box = start; box.parent; box = box.parent) isOnPath.add(box);

    let box = start;
    do box = direction > 0 ? after(box, branches) : before(box, branches);
    while (box !== start && !this.marks[box.func]);
    return box;
  }
}

/**
 * @param {FlameNode} box
 * @param {(box: FlameNode) => FlameNode[]} childrenOf
 */
function after(box, childrenOf) {
  let next = childrenOf(box)[0];
  for (; !next && box.parent; box = box.parent) {
    const siblings = childrenOf(box.parent);
    next = siblings[siblings.indexOf(box) + 1];
  }
  return next ?? box;
}

/**
 * @param {FlameNode} box
 * @param {(box: FlameNode) => FlameNode[]} childrenOf
 */
function before(box, childrenOf) {
  if (box.parent) {
    const siblings = childrenOf(box.parent);
    if (box === siblings[0]) return box.parent;
    box = siblings[siblings.indexOf(box) - 1];
  }
  for (let last; (last = childrenOf(box).pop()); ) box = last;
  return box;
}

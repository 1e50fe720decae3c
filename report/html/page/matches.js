// SPDX-License-Identifier: GPL-3.0-or-later
// Where the samples of some marked functions lie, even when their boxes are too narrow to see.

import { Weights } from "./selection.js";

export class Matches {
  /**
   * @param {import("./selection.js").SampleSelection} selection
   * @param {Uint8Array} marks By function.
   */
  constructor({ profile: { size, parent, func }, self, total }, marks) {
    this.marks = marks;
    /** By node: whether it or a caller is marked. */
    this.covered = new Uint8Array(size);
    /** By node: the period of the samples in which it or a callee is marked. */
    this.beneath = new Float64Array(size);
    /** @type {WeakMap<import("./boxes.js").FlameNode, number>} */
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
   * @param {import("./boxes.js").BoxTree} tree
   * @param {import("./boxes.js").FlameNode} box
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
}

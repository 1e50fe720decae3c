// SPDX-License-Identifier: GPL-3.0-or-later
// Some samples of one event, added up by node and by function.

import { STATES } from "./profile.js";

/**
 * Shares are shares of the period. The number of samples says how far to trust them.
 * @typedef {{samples: number, period: number}} Weight
 * @typedef {import("./profile.js").Count} Count
 * @typedef {import("./tree.js").CallTree} CallTree
 */

/** A weight for each of many things. */
export class Weights {
  /**
   * @param {number} size
   * @param {boolean} withStates
   */
  constructor(size, withStates = false) {
    this.samples = new Float64Array(size);
    this.period = new Float64Array(size);
    /** The period again, split as in STATES. It is empty but for wall-clock time. */
    this.byState = withStates ? STATES.map(() => new Float64Array(size)) : [];
  }

  /**
   * @param {number} index
   * @param {Weights} source
   * @param {number} sourceIndex
   */
  add(index, source, sourceIndex) {
    this.samples[index] += source.samples[sourceIndex];
    this.period[index] += source.period[sourceIndex];
    for (let state = 0; state < this.byState.length; state++)
      this.byState[state][index] += source.byState[state][sourceIndex];
  }

  /**
   * @param {number} index
   * @param {Count} count
   */
  addCount(index, { samples, period, state }) {
    this.samples[index] += samples;
    this.period[index] += period;
    if (state && this.byState.length) this.byState[state - 1][index] += period;
  }

  /**
   * @param {number} index
   * @returns {Weight}
   */
  at(index) {
    return { samples: this.samples[index], period: this.period[index] };
  }
}

export class SampleSelection {
  /**
   * @param {CallTree} tree
   * @param {number} eventIndex
   * @param {Count[]} counts Of that event.
   * @param {SampleSelection | null} other The other side of a comparison.
   */
  constructor(tree, eventIndex, counts, other) {
    const { profile, size, parent, func, isOutermost, nodeOf } = tree;
    this.tree = tree;
    this.profile = profile;
    this.eventIndex = eventIndex;
    this.event = profile.events[eventIndex];
    this.counts = counts;
    this.other = other;
    this.self = new Weights(size, this.event.isWall);
    this.total = new Weights(size, this.event.isWall);
    this.functionSelf = new Weights(profile.functions.length);
    this.functionTotal = new Weights(profile.functions.length);

    for (const count of counts) this.self.addCount(nodeOf[count.node], count);
    for (let node = size - 1; node > 0; node--) {
      if (!this.self.samples[node] && !this.total.samples[node]) continue;
      this.total.add(node, this.self, node);
      this.total.add(parent[node], this.total, node);
      this.functionSelf.add(func[node], this.self, node);
      if (isOutermost[node]) this.functionTotal.add(func[node], this.total, node);
    }
    /** What shares are shares of. A zoom does not change it. */
    this.whole = this.total.at(0);
    /** @type {Uint8Array | null} In a zoom, by node: whether it keeps the stacks that end there. */
    this.marks = null;
  }

  /**
   * @param {Uint8Array} marks By node: whether to keep the stacks that end there.
   * @returns {SampleSelection}
   */
  within(marks) {
    const { tree, eventIndex, counts, other, whole } = this;
    const kept = counts.filter(({ node }) => marks[tree.nodeOf[node]]);
    const part = new SampleSelection(tree, eventIndex, kept, other && other.within(marks));
    part.whole = whole;
    part.marks = this.marks?.map((mark, node) => mark & marks[node]) ?? marks;
    return part;
  }
}

/**
 * @param {CallTree} tree
 * @param {number} event In a comparison, the side to show.
 * @param {(count: Count) => boolean} isChosen
 */
export function selectSamples(tree, event, isChosen) {
  const { counts, comparison } = tree.profile;
  /** @type {(index: number, other: SampleSelection | null) => SampleSelection} */
  const select = (index, other) => {
    const chosen = counts.filter((count) => count.event === index && isChosen(count));
    return new SampleSelection(tree, index, chosen, other);
  };
  return select(event, comparison && select(1 - event, null));
}

// SPDX-License-Identifier: GPL-3.0-or-later
// The samples of one event, some threads and perhaps one state, added up by node and by function.

import { AFTER, BEFORE } from "./difference.js";
import { STATES } from "./profile.js";

/**
 * Shares are shares of the period. The number of samples says how far to trust them.
 * @typedef {{samples: number, period: number}} Weight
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
   * @returns {Weight}
   */
  at(index) {
    return { samples: this.samples[index], period: this.period[index] };
  }
}

export class SampleSelection {
  /**
   * @param {import("./profile.js").Profile} profile
   * @param {number} event
   * @param {Set<number> | null} threads Null for all.
   * @param {number} state As in a count, or 0 for all.
   * @param {boolean} withOther Whether to add up the other side of a comparison too.
   */
  constructor(profile, event, threads, state, withOther = profile.isComparison) {
    this.profile = profile;
    this.event = event;
    this.isWall = profile.wallEvents.includes(event);
    /** @type {SampleSelection | null} */
    this.other = withOther
      ? new SampleSelection(profile, event === AFTER ? BEFORE : AFTER, threads, state, false)
      : null;
    this.self = new Weights(profile.size, this.isWall);
    this.total = new Weights(profile.size, this.isWall);
    this.functionSelf = new Weights(profile.functions.length);
    this.functionTotal = new Weights(profile.functions.length);

    for (const count of profile.counts) {
      if (count.event !== event || (threads && !threads.has(count.thread))) continue;
      if (state && count.state !== state) continue;
      if (this.isWall && count.state)
        this.self.byState[count.state - 1][count.node] += count.period;
      this.self.samples[count.node] += count.samples;
      this.self.period[count.node] += count.period;
    }
    for (let node = profile.size - 1; node > 0; node--) {
      const func = profile.func[node];
      this.total.add(node, this.self, node);
      this.total.add(profile.parent[node], this.total, node);
      this.functionSelf.add(func, this.self, node);
      if (profile.isOutermost[node]) this.functionTotal.add(func, this.total, node);
    }
    this.whole = this.total.at(0);
  }
}

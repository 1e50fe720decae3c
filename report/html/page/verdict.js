// SPDX-License-Identifier: GPL-3.0-or-later
// Tests whether a change is significant, for the rows of the current view. This is the test of
// report/compare/significance.c, whose comments give the reasons, and the two must agree.

import { AFTER, BEFORE } from "./difference.js";
import { formatCount, formatTime } from "./format.js";

/**
 * @typedef {import("./selection.js").Weight} Weight
 * @typedef {import("./selection.js").Weights} Weights
 * @typedef {import("./selection.js").SampleSelection} SampleSelection
 * @typedef {"noise" | "grew" | "shrank" | "unmatched" | "uncertain"} Verdict
 * @typedef {{samples: number, sampleCost: number}} Estimate
 * @typedef {-1 | 0 | 1} Truncation Whether incomplete stacks lower or raise a row's cost.
 *
 * @typedef {object} Change
 * @property {Weight} before
 * @property {Weight} after
 * @property {number} cost The difference in events, scaled for lost and missed samples.
 * @property {number} ratio Of the cost after to that before.
 * @property {Verdict} verdict
 */

/** @type {(gaps: import("./difference.js").Gaps) => number} */
const scaleOf = ({ lost, missed, kept }) => (kept > 0 ? 1 + (lost + missed) / kept : 1);

/** @type {(more: number, fewer: number, odds: number) => number} */
function halfGStatistic(more, fewer, odds) {
  if (more <= fewer * odds) return 0;
  const expectedFewer = (more + fewer) / (1 + odds);
  return (
    more * Math.log(more / (expectedFewer * odds)) +
    (fewer > 0 ? fewer * Math.log(fewer / expectedFewer) : 0)
  );
}

/**
 * @template T
 * @param {SampleSelection} selection
 * @param {(side: SampleSelection) => T} read
 * @returns {T[]} By AFTER and BEFORE.
 */
export function bySide(selection, read) {
  const both = [read(selection), read(selection.other ?? selection)];
  return selection.eventIndex === AFTER ? both : both.reverse();
}

export class SignificanceTest {
  /**
   * @param {import("./difference.js").Comparison} comparison
   * @param {SampleSelection} selection With no zoom, so that zooming changes no threshold.
   */
  constructor({ sides, limits, unmatched, totalVerdict }, selection) {
    this.totalVerdict = totalVerdict;
    this.gaps = sides.map(({ gaps }) => gaps);
    this.limits = limits;
    this.unmatched = unmatched;
    this.selection = selection;
    this.functions = selection.profile.functions;
    this.wholes = bySide(selection, ({ whole }) => whole);

    /** @type {(pick: (side: SampleSelection) => Weights, minSamples: number) => number} */
    const threshold = (pick, minSamples) => {
      const [one, other] = bySide(selection, (side) => pick(side).samples);
      const rows = one.filter((samples, at) => samples + other[at] >= minSamples).length;
      return Math.log((2 * (rows + 1)) / limits.falseMarkRate);
    };
    this.thresholds = {
      self: threshold(({ functionSelf }) => functionSelf, 1),
      total: threshold(({ functionTotal }) => functionTotal, 1),
      path: threshold(({ total }) => total, limits.minPathSamples),
    };

    const truncated = this.functions.findIndex(({ kind }) => kind === "truncated");
    const weights = bySide(selection, ({ functionTotal }) => functionTotal.at(truncated));
    this.truncationGrowth = truncated < 0 ? 0 : this.measure(weights).cost;
  }

  /** The report's mark is of all samples, so a narrower selection has none. */
  ofTotal() {
    const { counts, other, profile } = this.selection;
    const isWhole = counts.length + (other?.counts.length ?? 0) === profile.counts.length;
    return { change: this.measure(this.wholes), verdict: isWhole ? this.totalVerdict : "" };
  }

  /**
   * @param {SampleSelection} part
   * @param {number} func
   * @param {boolean} inclusive
   */
  ofFunction(part, func, inclusive) {
    const column = inclusive ? "functionTotal" : "functionSelf";
    const weights = bySide(part, (side) => side[column].at(func));
    if (this.unmatched.has(func)) return this.measure(weights, "unmatched");
    if (!inclusive) return this.test(weights, this.thresholds.self, 0);
    const isTruncated = this.functions[func].kind === "truncated";
    return this.test(weights, this.thresholds.total, isTruncated ? 1 : -1);
  }

  /**
   * @param {import("./boxes.js").BoxTree} tree
   * @param {import("./boxes.js").FlameNode} box
   */
  ofBox({ inverted, focus }, box) {
    const weights = this.selection.eventIndex === AFTER ? [box, box.other] : [box.other, box];
    /** @type {Truncation} */
    let truncation = box.depth > Number(inverted && focus === null) ? -1 : 0;
    for (let at = box; at.parent; at = at.parent) {
      if (this.unmatched.has(at.func)) return this.measure(weights, "unmatched");
      if (this.functions[at.func].kind === "truncated") truncation = 1;
    }
    if (box.samples + box.other.samples < this.limits.minPathSamples) return this.measure(weights);
    return this.test(weights, this.thresholds.path, truncation);
  }

  /**
   * @param {Weight[]} weights By AFTER and BEFORE.
   * @param {Verdict} verdict
   * @returns {Change}
   */
  measure(weights, verdict = "noise") {
    const costs = weights.map(({ period }, side) => period * scaleOf(this.gaps[side]));
    return {
      before: weights[BEFORE],
      after: weights[AFTER],
      cost: costs[AFTER] - costs[BEFORE],
      ratio: costs[AFTER] / costs[BEFORE],
      verdict,
    };
  }

  /**
   * @private
   * @param {Weight} weight
   * @param {number} side
   * @param {Truncation} truncation
   * @returns {Record<"min" | "estimate" | "max", Estimate>}
   */
  bound(weight, side, truncation) {
    const gaps = this.gaps[side];
    const { samples } = weight;
    const typical = samples ? weight : this.wholes[side];
    const sampleCost = typical.samples ? typical.period / typical.samples : gaps.sampleCost;
    const missedScale = gaps.kept > 0 ? 1 + gaps.missed / (gaps.kept + gaps.lost) : 1;
    const excess = side === AFTER ? this.truncationGrowth : -this.truncationGrowth;
    const moved = sampleCost > 0 ? Math.max(-truncation * excess, 0) / sampleCost : 0;
    const maxSamples = samples + (gaps.maxUnplaced ?? Infinity) + moved;
    return {
      min: { samples, sampleCost },
      estimate: { samples, sampleCost: sampleCost * scaleOf(gaps) },
      max: { samples: maxSamples, sampleCost: sampleCost * missedScale },
    };
  }

  /**
   * @private
   * @param {Weight[]} weights
   * @param {number} threshold
   * @param {Truncation} truncation
   */
  test(weights, threshold, truncation) {
    /** @type {(more: Estimate, less: Estimate, ratio: number) => boolean} */
    const exceeds = (more, less, ratio) => {
      if (!isFinite(more.samples + less.samples)) return isFinite(less.samples);
      const odds = (ratio * less.sampleCost) / more.sampleCost;
      return halfGStatistic(more.samples, less.samples, odds) > threshold;
    };
    const [after, before] = weights.map((weight, side) => this.bound(weight, side, truncation));
    const [up, down] = [this.limits.highestRatio, 1 / this.limits.lowestRatio];

    if (exceeds(after.min, before.max, up)) return this.measure(weights, "grew");
    if (exceeds(before.min, after.max, down)) return this.measure(weights, "shrank");
    const differs =
      exceeds(after.estimate, before.estimate, up) ||
      exceeds(before.estimate, after.estimate, down);
    return this.measure(weights, differs ? "uncertain" : "noise");
  }
}

/** @param {Change} change */
export const isMarked = ({ verdict }) => verdict === "grew" || verdict === "shrank";

/** @param {Change} change */
export function formatGrowth({ before, after, ratio }) {
  if (!before.samples) return after.samples ? "new" : "";
  if (!after.samples) return "gone";
  return `${ratio < 1 ? "" : "+"}${(100 * (ratio - 1)).toFixed(1)}%`;
}

/**
 * @param {Change} change
 * @param {import("./profile.js").Event} event
 */
export const formatCost = ({ cost }, { isTime }) =>
  (cost < 0 ? "-" : cost ? "+" : "") + (isTime ? formatTime : formatCount)(Math.abs(cost));

// SPDX-License-Identifier: GPL-3.0-or-later
// A comparison, as report/html/exporter.c stored it. Its two sides become the two "events" of one
// profile, so either can give the boxes their widths, while their colours tell the change.

import { formatCount, formatTime } from "./dom.js";

/**
 * @typedef {import("./profile.js").Payload} Payload
 * @typedef {import("./selection.js").Weight} Weight
 * @typedef {{stored: Payload, event: string, costScale: number, sampleCost: number,
 *            matchIds: number[]}} Side
 * @typedef {{minStatistic: number, maxRatio: number}} Limits
 * @typedef {{sides: Side[], test: Limits}} Comparison
 * @typedef {Limits & {beforeCost: number, afterCost: number}} Test With mean costs of a sample.
 * @typedef {{before: Weight, after: Weight, test: Test}} Change
 */

export const AFTER = 0;
export const BEFORE = 1;

/**
 * Lays the earlier profile over the later, whose functions keep their indices.
 * @param {Comparison} comparison
 * @returns {Payload}
 */
export function overlay({ sides: [before, after], test }) {
  /** @type {Payload} */
  const merged = {
    ...after.stored,
    test: {
      ...test,
      beforeCost: before.sampleCost * before.costScale,
      afterCost: after.sampleCost * after.costScale,
    },
    isComparison: true,
    events: ["after", "before"].map((side) => `${after.event}: widths ${side}`),
    caveats: [
      ...before.stored.caveats.map((text) => `before: ${text}`),
      ...after.stored.caveats.map((text) => `after: ${text}`),
    ],
    totals: {
      ...after.stored.totals,
      stacks: after.stored.totals.stacks && before.stored.totals.stacks,
      stackless: after.stored.totals.stackless || before.stored.totals.stackless,
    },
    functions: [...after.stored.functions],
    threads: [],
    nodes: [],
    counts: [],
    states: [],
    wallEvents: [after, before].some(({ stored }) => stored.wallEvents?.length)
      ? [AFTER, BEFORE]
      : [],
  };
  /** @type {Map<number, number>} */
  const functionOf = new Map();
  /** @type {Map<string, number>} */
  const nodeOf = new Map();
  /** @type {Map<string, number>} */
  const threadOf = new Map();

  [after, before].forEach(({ stored, costScale, matchIds }, side) => {
    const functions = matchIds.map((matchId, index) => {
      const known = functionOf.get(matchId);
      if (known === undefined)
        functionOf.set(
          matchId,
          side === AFTER ? index : merged.functions.push(stored.functions[index]) - 1,
        );
      else if (side === AFTER && stored.functions[index].name.length < nameLength(merged, known))
        merged.functions[known] = stored.functions[index]; // the original names its clones
      return functionOf.get(matchId) ?? 0;
    });

    const nodes = [0];
    for (let at = 0; at < stored.nodes.length; at += 2) {
      const parent = nodes[nodes.length - stored.nodes[at]];
      const func = functions[stored.nodes[at + 1]];
      const key = `${parent} ${func}`;
      if (!nodeOf.has(key)) {
        nodeOf.set(key, nodeOf.size + 1);
        merged.nodes.push(nodeOf.size - parent, func);
      }
      nodes.push(nodeOf.get(key) ?? 0);
    }

    // Only a thread's name lasts from one run to the next.
    const threads = stored.threads.map(({ name }) => {
      if (!threadOf.has(name))
        threadOf.set(name, merged.threads.push({ name, pid: threadOf.size, tid: 0 }) - 1);
      return threadOf.get(name) ?? 0;
    });
    for (let at = 0; at < stored.counts.length; at += 5) {
      const [node, , thread, samples, period] = stored.counts.slice(at, at + 5);
      // The scale adds the cost of lost and missed samples.
      const cost = (period || samples) * costScale;
      merged.counts.push(nodes[node], side, threads[thread], samples, cost);
      merged.states?.push(stored.states?.[at / 5] ?? 0);
    }
  });
  return merged;
}

/** @type {(stored: Payload, func: number) => number} */
const nameLength = (stored, func) => stored.functions[func].name.length;

/**
 * @param {import("./selection.js").SampleSelection} selection
 * @param {import("./boxes.js").FlameNode} box
 * @returns {Change | null} Null unless the page is a comparison.
 */
export function changeOf(selection, box) {
  const { test } = selection.profile;
  if (!selection.other || !test) return null;
  return selection.event === AFTER
    ? { before: box.other, after: box, test }
    : { before: box, after: box.other, test };
}

/**
 * As half_g_statistic() in report/compare/significance.c.
 * @type {(more: number, fewer: number, odds: number) => number}
 */
function halfGStatistic(more, fewer, odds) {
  if (more <= fewer * odds) return 0;
  const expectedFewer = (more + fewer) / (1 + odds);
  return (
    more * Math.log(more / (expectedFewer * odds)) +
    (fewer > 0 ? fewer * Math.log(fewer / expectedFewer) : 0)
  );
}

/** @param {Change} change */
function isSignificant({ before, after, test }) {
  const beforeCost = before.samples ? before.period / before.samples : test.beforeCost;
  const afterCost = after.samples ? after.period / after.samples : test.afterCost;
  const odds = beforeCost / afterCost;
  return (
    halfGStatistic(after.samples, before.samples, test.maxRatio * odds) > test.minStatistic ||
    halfGStatistic(before.samples, after.samples, test.maxRatio / odds) > test.minStatistic
  );
}

/**
 * From -1 for half the cost or less to 1 for twice or more, and 0 if the change is not significant.
 * @param {Change} change
 */
export function changeScore(change) {
  if (!isSignificant(change)) return 0;
  const { before, after } = change;
  return Math.max(-1, Math.min(1, Math.log2(after.period / before.period)));
}

/**
 * @param {Change} change
 * @param {boolean} isWall
 * @returns {[string, string][]} Terms and values for the tooltip.
 */
export function describeChange(change, isWall) {
  const { before, after } = change;
  const growth = (100 * (after.period - before.period)) / before.period;
  let cost = `${growth < 0 ? "" : "+"}${growth.toFixed(1)}%`;
  if (!before.samples || !after.samples) cost = after.samples ? "new" : "gone";
  return [
    isWall
      ? ["Time", `${formatTime(before.period)} before, ${formatTime(after.period)} after`]
      : ["Samples", `${formatCount(before.samples)} before, ${formatCount(after.samples)} after`],
    ["Cost", changeScore(change) ? cost : `${cost}, within noise`],
  ];
}

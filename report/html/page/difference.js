// SPDX-License-Identifier: GPL-3.0-or-later
// A comparison, as report/html/exporter.c stored it. Its two sides become the two "events" of one
// profile, so either can give the boxes their widths, while their colours tell the change.

import { COUNT_MEMBERS, Profile } from "./profile.js";
import { NodeSet } from "./tree.js";

/**
 * @typedef {import("./profile.js").Payload} Payload
 * @typedef {{lost: number, missed: number, kept: number, maxUnplaced?: number,
 *            sampleCost: number}} Gaps As in report/compare/gaps.h.
 * @typedef {{stored: Payload, directory: string, gaps: Gaps, matchIds: number[]}} StoredSide
 * @typedef {Record<"falseMarkRate" | "minPathSamples" | "lowestRatio" | "highestRatio", number>
 *          } Limits
 * @typedef {Limits & {sides: StoredSide[], unmatchedIds: number[], totalVerdict: string}
 *          } StoredComparison
 * @typedef {StoredSide & {name: string, functionOf: number[]}} Side
 *   `functionOf` leads from the side's own functions to those of the overlay.
 * @typedef {{sides: Side[], limits: Limits, unmatched: Set<number>, totalVerdict: string}
 *          } Comparison Its sides go by AFTER and BEFORE.
 */

export const AFTER = 0;
export const BEFORE = 1;

/**
 * Gives each set of matching functions one index, and the name that it has after.
 * @param {StoredSide[]} sides
 */
function matchFunctions(sides) {
  /** @type {import("./profile.js").Func[]} */
  const functions = [];
  /** @type {Map<number, number>} */
  const indexOf = new Map();
  sides.forEach(({ stored, matchIds }, side) => {
    stored.functions.forEach((func, own) => {
      const index = indexOf.get(matchIds[own]) ?? functions.length;
      const known = functions[index];
      indexOf.set(matchIds[own], index);
      // The original names its clones, and the inlined copies that share its row.
      if (!known || (side === AFTER && func.name.length < known.name.length))
        functions[index] = func;
      if (known && !(func.inlined && known.inlined))
        functions[index] = { ...functions[index], inlined: false };
    });
  });
  return { functions, indexOf };
}

/**
 * @param {Side[]} sides
 * @returns {Pick<Payload, "nodes" | "counts" | "threads">}
 */
function mergeSamples(sides) {
  const nodes = new NodeSet(sides.reduce((sum, { stored }) => sum + stored.nodes.length / 2, 0));
  // Only a thread's name lasts from one run to the next.
  const all = sides.flatMap(({ stored }) => stored.threads);
  const names = new Set(all.map(({ name }) => name));
  const active = new Set(all.filter(({ idle }) => !idle).map(({ name }) => name));
  const threadOf = new Map([...names].map((name, index) => [name, index]));
  /** @type {number[]} */
  const counts = [];

  sides.forEach(({ stored, functionOf }, side) => {
    const nodeOf = [0];
    for (let at = 0; at < stored.nodes.length; at += 2) {
      const parent = nodeOf[nodeOf.length - stored.nodes[at]];
      nodeOf.push(nodes.findOrAdd(parent, functionOf[stored.nodes[at + 1]]));
    }
    for (let at = 0; at < stored.counts.length; at += COUNT_MEMBERS) {
      const [node, , thread, ...rest] = stored.counts.slice(at, at + COUNT_MEMBERS);
      counts.push(nodeOf[node], side, threadOf.get(stored.threads[thread].name) ?? 0, ...rest);
    }
  });

  const pairs = [];
  for (let node = 1; node < nodes.size; node++)
    pairs.push(node - nodes.parent[node], nodes.func[node]);
  const threads = [...names].map((name, pid) => ({ name, pid, tid: 0, idle: !active.has(name) }));
  return { nodes: pairs, counts, threads };
}

/** @param {StoredComparison} comparison */
export function overlay(comparison) {
  const [before, after] = comparison.sides;
  const { functions, indexOf } = matchFunctions([after, before]);
  /** @type {(matchId: number) => number} */
  const functionOf = (matchId) => indexOf.get(matchId) ?? 0;
  const sides = [
    { ...after, name: "after", functionOf: after.matchIds.map(functionOf) },
    { ...before, name: "before", functionOf: before.matchIds.map(functionOf) },
  ];
  const [event] = [...after.stored.events, ...before.stored.events];

  const merged = {
    ...after.stored,
    ...mergeSamples(sides),
    functions,
    events: sides.map(({ name }) => ({ ...event, name: `${event.name}: widths ${name}` })),
    caveats: [BEFORE, AFTER].flatMap((side) =>
      sides[side].stored.caveats.map((text) => `${sides[side].name}: ${text}`),
    ),
    totals: {
      ...after.stored.totals,
      stacks: after.stored.totals.stacks && before.stored.totals.stacks,
      stackless: after.stored.totals.stackless || before.stored.totals.stackless,
    },
  };
  const unmatched = new Set(comparison.unmatchedIds.map(functionOf));
  const { totalVerdict } = comparison;
  return new Profile(merged, { sides, limits: comparison, unmatched, totalVerdict });
}

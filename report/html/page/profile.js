// SPDX-License-Identifier: GPL-3.0-or-later
// The profile as report/html/payload.c stored it, and its call tree in typed arrays. Node 0 is the
// root, and a node comes after its parent, so one pass in either direction visits the whole tree.

/**
 * @typedef {"user" | "kernel" | "generated" | "unknown" | "truncated" | "stackless" |
 *           "hidden" | "group"} Kind
 * @typedef {{name: string, image: string, kind: Kind, inlined?: boolean}} Func
 * @typedef {{pid: number, tid: number, name: string, idle?: boolean}} Thread
 *   It is idle if it waited throughout, in a pool of similar threads.
 * @typedef {{node: number, event: number, thread: number, samples: number, period: number,
 *            state: number}} Count
 * @typedef {Record<"samples" | "selected" | "lost" | "unmapped" | "unnamed" | "stacks" |
 *                  "truncated" | "stackless" | "nanoseconds", number>} Totals
 *
 * @typedef {object} Payload
 * @property {string} command
 * @property {string} cpu
 * @property {string} [capture] What copied the stacks.
 * @property {boolean} [isComparison] Whether the events are its sides: see difference.js.
 * @property {import("./difference.js").Test} [test] Only in a comparison.
 * @property {number} started Nanoseconds since 1970.
 * @property {Totals} totals
 * @property {string[]} caveats
 * @property {string[]} events
 * @property {Thread[]} threads
 * @property {Func[]} functions
 * @property {import("./source.js").Excerpt[]} [excerpts]
 * @property {number[]} nodes For each but the root: how far back its parent is, and its function.
 * @property {number[]} counts The members of each Count but its state, in order.
 * @property {number[]} [wallEvents] The events that are wall-clock time.
 * @property {number[]} [states] For each count: an index among STATES plus one, or else 0.
 */

export const STATES = ["running", "preempted", "blocked"];

/**
 * @param {string} base64 Deflated JSON.
 * @returns {Promise<Payload | import("./difference.js").Comparison>}
 */
export function unpack(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const deflated = /** @type {ReadableStream} */ (new Response(bytes).body);
  return new Response(deflated.pipeThrough(new DecompressionStream("deflate"))).json();
}

export class Profile {
  /** @param {Payload} stored */
  constructor(stored) {
    const { functions, excerpts, threads, counts, states, totals, isComparison, test } = stored;
    this.wallEvents = stored.wallEvents ?? [];
    this.excerpts = excerpts ?? [];
    this.isComparison = Boolean(isComparison);
    this.test = test;
    /** @type {Func[]} */
    this.functions = functions;
    this.threads = threads;
    this.hasStacks = totals.stacks > 0 || totals.stackless > 0;

    /** @type {Count[]} */
    this.counts = [];
    for (let at = 0; at < counts.length; at += 5) {
      const [node, event, thread, samples, period] = counts.slice(at, at + 5);
      const state = states?.[at / 5] ?? 0;
      this.counts.push({ node, event, thread, samples, period: period || samples, state });
    }

    const nodes = this.hasStacks ? stored.nodes : this.groupByImage(stored.nodes);
    this.size = nodes.length / 2 + 1;
    this.parent = new Uint32Array(this.size);
    this.func = new Int32Array(this.size).fill(-1);
    this.firstChild = new Uint32Array(this.size);
    this.nextSibling = new Uint32Array(this.size);
    for (let node = 1; node < this.size; node++) {
      const parent = node - nodes[2 * node - 2];
      this.parent[node] = parent;
      this.func[node] = nodes[2 * node - 1];
      this.nextSibling[node] = this.firstChild[parent];
      this.firstChild[parent] = node;
    }
    this.isOutermost = this.findOutermostCalls();
  }

  /**
   * Gives a profile without stacks some shape, by putting its functions under their images.
   * @private
   * @param {number[]} nodes
   * @returns {number[]}
   */
  groupByImage(nodes) {
    /** @type {Map<string, number>} */
    const imageNodes = new Map();
    const grouped = [];
    for (const { image } of [...this.functions]) {
      if (imageNodes.has(image)) continue;
      imageNodes.set(image, imageNodes.size + 1);
      grouped.push(imageNodes.size, this.functions.length);
      this.functions.push({ name: image, image: "", kind: "group" });
    }
    for (let node = 1; 2 * node <= nodes.length; node++) {
      const [distance, func] = nodes.slice(2 * node - 2, 2 * node);
      const imageNode = imageNodes.get(this.functions[func].image) ?? 0;
      grouped.push(distance === node ? node + imageNodes.size - imageNode : distance, func);
    }
    for (const count of this.counts) count.node += imageNodes.size;
    return grouped;
  }

  /**
   * Marks the nodes whose function is not also among their callers. Adding up only these counts a
   * recursive function once for each sample.
   * @private
   */
  findOutermostCalls() {
    const marks = new Uint8Array(this.size);
    const active = new Uint32Array(this.functions.length);
    let node = this.firstChild[0];
    while (node) {
      if (active[this.func[node]]++ === 0) marks[node] = 1;
      let next = this.firstChild[node];
      for (; node && !next; node = this.parent[node]) {
        active[this.func[node]]--;
        next = this.nextSibling[node];
      }
      node = next;
    }
    return marks;
  }
}

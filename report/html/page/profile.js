// SPDX-License-Identifier: GPL-3.0-or-later
// The profile as report/html/payload.c stored it.

/**
 * @typedef {"user" | "kernel" | "generated" | "unknown" | "truncated" | "stackless" |
 *           "hidden" | "group"} Kind
 * @typedef {{name: string, short?: string[], returnType?: string, image: string, kind: Kind,
 *            inlined?: boolean}} Func
 *   `short` has ever shorter forms of the name. `returnType` is how a template's name starts.
 * @typedef {{pid: number, tid: number, name: string, idle?: boolean}} Thread
 *   It is idle if it waited throughout, in a pool of similar threads.
 * @typedef {{name: string, isWall: boolean, isTime: boolean}} Event
 *   It is time if its period is in nanoseconds.
 * @typedef {Record<"samples" | "selected" | "lost" | "unmapped" | "unnamed" | "stacks" |
 *                  "truncated" | "stackless" | "nanoseconds", number>} Totals
 *
 * @typedef {object} Count
 * @property {number} node
 * @property {number} event
 * @property {number} thread
 * @property {number} state An index among STATES plus one, or else 0.
 * @property {number} interval Its place on the timeline.
 * @property {number} frame As in the lines of an excerpt, or 0.
 * @property {number} samples
 * @property {number} period
 *
 * @typedef {object} Payload
 * @property {string} command
 * @property {string[]} sessions
 * @property {string} cpu
 * @property {number} [busyPercent]
 * @property {string} [capture] What copied the stacks.
 * @property {boolean} inverted Whether the graph starts inverted. The nodes never are.
 * @property {number} started Nanoseconds since 1970.
 * @property {{interval: number, start: number, wallStart?: number}} [timeline] In nanoseconds. Its
 *   start is counted from the session's first sample, and by the wall clock from 1970.
 * @property {Totals} totals
 * @property {string[]} caveats
 * @property {Event[]} events
 * @property {Thread[]} threads
 * @property {Func[]} functions
 * @property {import("./source.js").Excerpt[]} [excerpts] Absent if the source was left out.
 * @property {number[]} [omittedExcerpts] Functions that have lines in no excerpt.
 * @property {number[]} nodes For each but the root: how far back its parent is, and its function.
 * @property {number[]} counts The members of each Count, in order.
 */

export const STATES = ["running", "preempted", "blocked"];
export const COUNT_MEMBERS = 8;

const NO_EVENT = { name: "no samples", isWall: false, isTime: false };

/**
 * @param {string} base64 Deflated JSON.
 * @returns {Promise<Payload | import("./difference.js").StoredComparison>}
 */
export function decompress(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const deflated = /** @type {ReadableStream} */ (new Response(bytes).body);
  return new Response(deflated.pipeThrough(new DecompressionStream("deflate"))).json();
}

export class Profile {
  /**
   * @param {Payload} stored
   * @param {import("./difference.js").Comparison | null} comparison
   */
  constructor(stored, comparison) {
    const { counts, totals } = stored;
    this.stored = stored;
    this.comparison = comparison;
    this.events = stored.events.length ? stored.events : [NO_EVENT];
    this.threads = stored.threads;
    this.hasStacks = totals.stacks > 0 || totals.stackless > 0;

    /** @type {Count[]} */
    this.counts = [];
    this.intervals = 0;
    for (let at = 0; at < counts.length; at += COUNT_MEMBERS) {
      const members = counts.slice(at, at + COUNT_MEMBERS);
      const [node, event, thread, state, interval, frame, samples] = members;
      const period = members[COUNT_MEMBERS - 1] || samples;
      this.counts.push({ node, event, thread, state, interval, frame, samples, period });
      if (stored.timeline) this.intervals = Math.max(this.intervals, interval + 1);
    }

    this.functions = [...stored.functions];
    /** The function that stands for a stack whose frames are all hidden. */
    this.hiddenStack = this.functions.findIndex(({ kind }) => kind === "hidden");
    if (this.hiddenStack < 0) this.hiddenStack = this.addFunction("[hidden]", "hidden");

    /** @type {Map<string, number>} Without stacks, a made-up caller for each image. */
    this.imageGroups = new Map();
    for (const { image } of this.hasStacks ? [] : stored.functions) {
      if (!this.imageGroups.has(image))
        this.imageGroups.set(image, this.addFunction(image, "group"));
    }
  }

  /** @param {number} interval Its start is given, from the first sample as --time counts. */
  secondsAt(interval) {
    const { start = 0, interval: length = 0 } = this.stored.timeline ?? {};
    return (start + interval * length) / 1e9;
  }

  /** @param {number} seconds The interval that starts nearest is given, or NaN if there is none. */
  intervalAt(seconds) {
    const { start = 0, interval: length = NaN } = this.stored.timeline ?? {};
    return Math.max(0, Math.min(Math.round((seconds * 1e9 - start) / length), this.intervals));
  }

  /**
   * @private
   * @param {string} name
   * @param {Kind} kind
   */
  addFunction(name, kind) {
    return this.functions.push({ name, image: "", kind }) - 1;
  }
}

// SPDX-License-Identifier: GPL-3.0-or-later
// The sets of threads that a reader can choose, for the menu and the timeline.

import { counted } from "./format.js";
import { STATES } from "./profile.js";

/**
 * @typedef {object} ThreadGroup
 * @property {string} key Names it in the address.
 * @property {"" | "Names" | "Processes" | "Threads"} section
 * @property {string} label
 * @property {Set<number>} threads
 * @property {number} period
 * @property {number} busy The period without blocked time, which is much alike for all threads.
 */

/**
 * All threads, each one, and each name and process. Only those with samples, the busiest first.
 * @param {import("./profile.js").Profile} profile
 * @param {number} event
 * @returns {Map<string, ThreadGroup>} By key.
 */
export function threadGroups({ threads, counts, comparison }, event) {
  const sums = threads.map(() => ({ isPresent: false, period: 0, busy: 0 }));
  for (const count of counts) {
    const sum = sums[count.thread];
    if (comparison || count.event === event) sum.isPresent = true;
    if (count.event !== event) continue;
    sum.period += count.period;
    if (STATES[count.state - 1] !== "blocked") sum.busy += count.period;
  }

  /** @type {Map<string, ThreadGroup>} */
  const groups = new Map();
  /** @type {(key: string, section: ThreadGroup["section"], label: string) => ThreadGroup} */
  const groupOf = (key, section, label) => {
    const empty = { key, section, label, threads: new Set(), period: 0, busy: 0 };
    if (!groups.has(key)) groups.set(key, empty);
    return groups.get(key) ?? empty;
  };
  const all = groupOf("all", "", "All threads");
  const idle = threads.filter((thread) => thread.idle).length;
  const idleOnes = counted(idle, comparison ? "idle pool" : "idle thread");

  // A process takes the name of its main thread, and of the program that ran most there.
  /** @type {(index: number) => number} */
  const isMain = (index) => Number(threads[index].pid === threads[index].tid);
  const order = [...threads.keys()].filter((index) => sums[index].isPresent);
  order.sort((a, b) => isMain(b) - isMain(a) || sums[b].period - sums[a].period);

  for (const index of order) {
    const { pid, tid, name } = threads[index];
    const own = [
      all,
      groupOf(`name:${name}`, "Names", `all named ${name}`),
      groupOf(`process:${pid}`, "Processes", `${name}, process ${pid}`),
      groupOf(`thread:${tid}:${name}`, "Threads", tid ? `${name} (${tid})` : name),
    ];
    if (idle && !threads[index].idle) own.push(groupOf("active", "", `All but ${idleOnes}`));
    for (const group of own) {
      group.threads.add(index);
      group.period += sums[index].period;
      group.busy += sums[index].busy;
    }
  }
  return new Map([...groups].sort(([, a], [, b]) => b.busy - a.busy || b.period - a.period));
}

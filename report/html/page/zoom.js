// SPDX-License-Identifier: GPL-3.0-or-later
// A zoom chooses samples by their stacks, so it outlasts a change of the graph's direction. It has
// a path of callees, made in the upright graph, and a path of callers, made in the inverted one.
// Both lead away from the focus if there is one, and otherwise from the ends of the stack.

import { BoxTree } from "./boxes.js";

/**
 * @typedef {import("./selection.js").SampleSelection} SampleSelection
 * @typedef {{focus: number | null, callees: number[], callers: number[]}} Zoom
 */

/**
 * @param {SampleSelection} selection
 * @param {Pick<Zoom, "focus" | "callees">} zoom
 */
export function withinCallees(selection, { focus, callees }) {
  const path = focus === null ? callees : [focus, ...callees];
  if (!path.length) return selection;

  const { size, parent, func } = selection.tree;
  /** By node: how much of the path leads to it, or -1 if it has left the path. */
  const progress = new Int32Array(size);
  const marks = new Uint8Array(size);
  for (let node = 1; node < size; node++) {
    const above = progress[parent[node]];
    if (marks[parent[node]]) marks[node] = 1;
    else if (above >= 0 && func[node] === path[above]) progress[node] = above + 1;
    else progress[node] = above === 0 && focus !== null ? 0 : -1;
    if (progress[node] === path.length) marks[node] = 1;
  }
  return selection.within(marks);
}

/**
 * @param {SampleSelection} selection
 * @param {Pick<Zoom, "focus" | "callers">} zoom
 */
export function withinCallers(selection, { focus, callers }) {
  if (!callers.length) return selection;

  const path = focus === null ? callers : [focus, ...callers];
  const { size, parent, func, isOutermost } = selection.tree;
  const marks = new Uint8Array(size);
  for (let node = 1; node < size; node++) {
    let length = 0;
    for (let at = node; func[at] === path[length]; at = parent[at]) length++;
    const starts = length === path.length;
    marks[node] = Number(
      focus === null ? starts : (starts && isOutermost[node]) || marks[parent[node]],
    );
  }
  return selection.within(marks);
}

/**
 * Finds the frame that a path from the root meant, though the threads or the filters have changed.
 * The path itself is best, then one with frames in between, then any other to its last function.
 * @param {SampleSelection} selection
 * @param {number[]} wanted
 */
function relocate({ tree: { size, parent, func }, total, functionTotal }, wanted) {
  const path = [...wanted];
  while (path.length && !functionTotal.samples[path[path.length - 1]]) path.pop();
  if (!path.length) return path;

  const depth = new Uint32Array(size);
  const passed = new Uint32Array(size);
  let best = { node: 0, rank: -1 };
  for (let node = 1; node < size; node++) {
    const above = passed[parent[node]];
    depth[node] = depth[parent[node]] + 1;
    passed[node] = above + Number(above < path.length && func[node] === path[above]);
    if (func[node] !== path[path.length - 1] || !total.samples[node]) continue;

    const rank = passed[node] < path.length ? 0 : depth[node] > path.length ? 1 : 2;
    if ((rank - best.rank || total.period[node] - total.period[best.node]) > 0)
      best = { node, rank };
  }
  const found = [];
  for (let { node } = best; node; node = parent[node]) found.push(func[node]);
  return found.reverse();
}

/**
 * As much of a zoom as the selection still has samples for.
 * @param {SampleSelection} selection
 * @param {Zoom} wanted
 * @returns {Zoom}
 */
export function fitZoom(selection, wanted) {
  const { focus } = wanted;
  if (focus !== null && !selection.functionTotal.samples[focus])
    return { focus: null, callees: [], callers: [] };

  /** @type {(path: number[]) => number[]} */
  const shown = (path) => path.filter((func) => selection.tree.isShown[func]);
  /** @type {(part: SampleSelection, inverted: boolean, path: number[]) => number[]} */
  const existing = (part, inverted, path) => {
    const boxes = new BoxTree(part, inverted, focus);
    return boxes.pathTo(boxes.follow(shown(path)));
  };
  const callees =
    focus === null
      ? relocate(selection, shown(wanted.callees))
      : existing(selection, false, wanted.callees);
  const callers = wanted.callers.length
    ? existing(withinCallees(selection, { focus, callees }), true, wanted.callers)
    : [];
  return { focus, callees, callers };
}

/**
 * Where frames are about to be shown again, a function that samples fell in may become a caller of
 * them. A zoom that starts at such a function becomes a focus on it, which has those samples still.
 * @param {Zoom} zoom
 * @returns {Partial<Zoom>}
 */
export function allowForMoreFrames({ focus, callers: [leaf, ...callers] }) {
  return focus === null && leaf !== undefined ? { focus: leaf, callees: [], callers } : {};
}

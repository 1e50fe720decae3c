// SPDX-License-Identifier: GPL-3.0-or-later
// The call tree after the frame filters, in typed arrays. Node 0 is the root, and a node comes
// after its parent, so one pass in either direction visits the whole tree.

/** @typedef {import("./profile.js").Func} Func */

/**
 * The classes of frames that can be switched off.
 * @type {Record<string, (func: Func) => boolean>}
 */
export const FRAME_CLASSES = {
  inlined: ({ inlined }) => Boolean(inlined),
  kernel: ({ kind }) => kind === "kernel",
  native: ({ kind }) => kind === "user" || kind === "unknown",
  interpreter: ({ kind }) => kind === "generated",
};

const MAX_CYCLE_LENGTH = 16;

/** Collects nodes, each pair of a parent and a function once. */
export class NodeSet {
  /** @param {number} capacity The most nodes that will be added. */
  constructor(capacity) {
    this.size = 1;
    this.parent = new Uint32Array(capacity + 1);
    this.func = new Int32Array(capacity + 1);
    this.func[0] = -1;
    // Most nodes have one child, which is found here with no hashing. The others are in `slots`.
    this.firstAdded = new Uint32Array(capacity + 1);
    // A Map takes ten times as long for a million nodes.
    this.slots = new Uint32Array(2 ** Math.ceil(Math.log2(2 * capacity + 2)));
  }

  /**
   * @param {number} parent
   * @param {number} func
   */
  add(parent, func) {
    this.parent[this.size] = parent;
    this.func[this.size] = func;
    return this.size++;
  }

  /**
   * @param {number} parent
   * @param {number} func
   */
  findOrAdd(parent, func) {
    const { firstAdded, slots } = this;
    const first = firstAdded[parent];
    if (!first) return (firstAdded[parent] = this.add(parent, func));
    if (this.func[first] === func) return first;

    const mask = slots.length - 1;
    const hash = Math.imul(Math.imul(func, 0x85ebca6b) + parent, 0x9e3779b1);
    for (let slot = hash >>> Math.clz32(mask); ; slot = (slot + 1) & mask) {
      const node = slots[slot];
      if (!node) return (slots[slot] = this.add(parent, func));
      if (this.parent[node] === parent && this.func[node] === func) return node;
    }
  }

  /**
   * If a call would complete a cycle for the second time running, as in a b a b, finds the node
   * that ended the first. Going back there changes no function's self or total samples.
   * @param {number} caller
   * @param {number} callee A function.
   * @returns {number} That node, or 0.
   */
  findRepetition(caller, callee) {
    const { parent, func } = this;
    for (let end = caller, length = 1; end && length <= MAX_CYCLE_LENGTH; length++) {
      if (func[end] === callee) {
        let second = caller;
        for (let first = parent[end]; second !== end && func[first] === func[second]; ) {
          first = parent[first];
          second = parent[second];
        }
        if (second === end) return end;
      }
      end = parent[end];
    }
    return 0;
  }
}

export class CallTree {
  /**
   * @param {import("./profile.js").Profile} profile
   * @param {Pick<import("./view.js").View, "without" | "hidden" | "folds">} filters
   */
  constructor(profile, { without, hidden, folds }) {
    this.profile = profile;
    /** By function. */
    this.isShown = profile.functions.map(
      (func, id) => !hidden.includes(id) && !without.some((name) => FRAME_CLASSES[name](func)),
    );
    /** By stored node: the node that has its samples. */
    this.nodeOf = new Uint32Array(profile.stored.nodes.length / 2 + 1);

    const { size, parent, func } = this.filterNodes(folds);
    this.size = size;
    this.parent = parent;
    this.func = func;
    this.firstChild = new Uint32Array(size);
    this.nextSibling = new Uint32Array(size);
    for (let node = 1; node < size; node++) {
      this.nextSibling[node] = this.firstChild[parent[node]];
      this.firstChild[parent[node]] = node;
    }
    this.isOutermost = this.findOutermostCalls();
  }

  /**
   * Marks the nodes whose function is not also among their callers. Adding up only these counts a
   * recursive function once for each sample.
   * @private
   */
  findOutermostCalls() {
    const { parent, func, firstChild, nextSibling } = this;
    const marks = new Uint8Array(this.size);
    const open = new Uint32Array(this.profile.functions.length);
    for (let node = firstChild[0]; node; ) {
      if (open[func[node]]++ === 0) marks[node] = 1;
      let next = firstChild[node];
      for (; node && !next; node = parent[node]) {
        open[func[node]]--;
        next = nextSibling[node];
      }
      node = next;
    }
    return marks;
  }

  /**
   * @private
   * @param {boolean} folds
   */
  filterNodes(folds) {
    const { stored, functions, imageGroups, hiddenStack } = this.profile;
    const { nodeOf, isShown } = this;
    const nodes = new NodeSet(nodeOf.length + imageGroups.size);
    const mayMerge = folds || isShown.includes(false);

    for (let old = 1; old < nodeOf.length; old++) {
      const func = stored.nodes[2 * old - 1];
      let caller = nodeOf[old - stored.nodes[2 * old - 2]];
      const group = !caller && isShown[func] && imageGroups.get(functions[func].image);
      if (group) caller = nodes.findOrAdd(0, group);

      const earlier = folds && nodes.findRepetition(caller, func);
      if (!isShown[func]) nodeOf[old] = caller;
      else if (earlier) nodeOf[old] = earlier;
      else nodeOf[old] = mayMerge ? nodes.findOrAdd(caller, func) : nodes.add(caller, func);
    }
    for (let old = 1; old < nodeOf.length; old++)
      if (!nodeOf[old]) nodeOf[old] = nodes.findOrAdd(0, hiddenStack);
    return nodes;
  }
}

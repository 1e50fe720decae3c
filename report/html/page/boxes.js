// SPDX-License-Identifier: GPL-3.0-or-later
// The tree that the graph shows. A box merges the nodes of the call tree that the view reaches by
// one path. Its children are worked out when first asked for, so what is never seen costs nothing.

export class Box {
  /**
   * @param {Box | null} parent
   * @param {number} func Negative for the root.
   */
  constructor(parent, func) {
    this.parent = parent;
    this.func = func;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.samples = 0;
    this.period = 0;
    /** Its weight on the other side of a comparison. */
    this.other = { samples: 0, period: 0 };
    /** @type {number[]} Pairs: a node, and the node that weighs it. */
    this.members = [];
    /** @type {Box[] | null} */
    this.children = null;
  }
}

export class BoxTree {
  /**
   * @param {import("./slice.js").Slice} slice
   * @param {boolean} inverted Whether a box's children are its callers.
   * @param {number | null} focus A function whose calls are merged, to stand first.
   */
  constructor(slice, inverted, focus) {
    const { size, parent, func, isOutermost } = slice.profile;
    this.slice = slice;
    this.inverted = inverted;
    const weigher = inverted && focus === null ? "self" : "total";
    this.weights = slice[weigher];
    this.otherWeights = slice.other?.[weigher];
    this.root = Object.assign(new Box(null, -1), slice.whole);
    if (slice.other) this.root.other = slice.other.whole;

    /** @type {Map<number, Box>} */
    const first = new Map();
    for (let node = 1; node < size; node++) {
      if (focus === null) {
        if (inverted || parent[node] === 0) this.place(first, this.root, func[node], node, node);
      } else if (isOutermost[node] && func[node] === focus) {
        this.place(first, this.root, focus, node, node);
      }
    }
    this.adopt(this.root, first);
  }

  /**
   * @param {Box} box
   * @returns {Box[]} The heaviest first.
   */
  childrenOf(box) {
    if (box.children) return box.children;
    const { parent, func, firstChild, nextSibling } = this.slice.profile;
    /** @type {Map<number, Box>} */
    const children = new Map();
    for (let at = 0; at < box.members.length; at += 2) {
      const node = box.members[at];
      if (!this.inverted) {
        for (let callee = firstChild[node]; callee; callee = nextSibling[callee])
          this.place(children, box, func[callee], callee, callee);
      } else if (parent[node]) {
        this.place(children, box, func[parent[node]], parent[node], box.members[at + 1]);
      }
    }
    return this.adopt(box, children);
  }

  /**
   * @private
   * @param {Map<number, Box>} siblings By function.
   * @param {Box} parent
   * @param {number} func
   * @param {number} node
   * @param {number} weigher
   */
  place(siblings, parent, func, node, weigher) {
    if (!this.weights.samples[weigher] && !this.otherWeights?.samples[weigher]) return;
    let box = siblings.get(func);
    if (!box) siblings.set(func, (box = new Box(parent, func)));
    box.samples += this.weights.samples[weigher];
    box.period += this.weights.period[weigher];
    box.other.samples += this.otherWeights?.samples[weigher] ?? 0;
    box.other.period += this.otherWeights?.period[weigher] ?? 0;
    box.members.push(node, weigher);
  }

  /**
   * @private
   * @param {Box} box
   * @param {Map<number, Box>} children
   */
  adopt(box, children) {
    box.children = [...children.values()]
      .filter(({ samples }) => samples)
      .sort((a, b) => b.period - a.period || a.func - b.func);
    return box.children;
  }
}

// SPDX-License-Identifier: GPL-3.0-or-later
// The tree that the graph shows. A box merges the nodes of the call tree that the view reaches by
// one path. Its children are worked out when first asked for, so what is never seen costs nothing.

export class FlameNode {
  /**
   * @param {FlameNode | null} parent
   * @param {number} func Negative for the root.
   */
  constructor(parent, func) {
    this.parent = parent;
    this.func = func;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.samples = 0;
    this.period = 0;
    /** @type {number[]} Its period in each state, if it is wall-clock time. */
    this.byState = [];
    /** Its weight on the other side of a comparison. */
    this.other = { samples: 0, period: 0 };
    /** @type {number[]} Pairs: a node, and the node that weighs it. */
    this.members = [];
    /** @type {FlameNode[] | null} */
    this.children = null;
  }
}

export class BoxTree {
  /**
   * @param {import("./selection.js").SampleSelection} selection
   * @param {boolean} inverted Whether a box's children are its callers.
   * @param {number | null} focus A function whose calls are merged, to stand first.
   */
  constructor(selection, inverted, focus) {
    const { size, parent, func, isOutermost } = selection.tree;
    this.selection = selection;
    this.inverted = inverted;
    this.focus = focus;
    const column = inverted && focus === null ? "self" : "total";
    this.weights = selection[column];
    this.otherWeights = selection.other?.[column];
    this.root = Object.assign(new FlameNode(null, -1), selection.total.at(0));
    this.root.byState = selection.total.byState.map((periods) => periods[0]);
    if (selection.other) this.root.other = selection.other.total.at(0);

    /** @type {Map<number, FlameNode>} */
    const first = new Map();
    for (let node = 1; node < size; node++) {
      if (focus === null) {
        if (inverted || parent[node] === 0) this.place(first, this.root, func[node], node, node);
      } else if (isOutermost[node] && func[node] === focus) {
        this.place(first, this.root, focus, node, node);
      }
    }
    this.adopt(this.root, first);
    /** Where a zoom's path starts. */
    this.origin = (focus !== null && this.childrenOf(this.root)[0]) || this.root;
  }

  /**
   * @param {number[]} path Functions.
   * @returns {FlameNode} The last box on it that exists.
   */
  follow(path) {
    let box = this.origin;
    for (const func of path) {
      const next = this.childrenOf(box).find((child) => child.func === func);
      if (!next) break;
      box = next;
    }
    return box;
  }

  /** @param {FlameNode} last */
  pathTo(last) {
    const path = [];
    for (let box = last; box.parent && box !== this.origin; box = box.parent) path.push(box.func);
    return path.reverse();
  }

  /**
   * @param {FlameNode} box
   * @returns {FlameNode[]} The heaviest first.
   */
  childrenOf(box) {
    if (box.children) return box.children;
    const { parent, func, firstChild, nextSibling } = this.selection.tree;
    /** @type {Map<number, FlameNode>} */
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
   * @param {Map<number, FlameNode>} siblings By function.
   * @param {FlameNode} parent
   * @param {number} func
   * @param {number} node
   * @param {number} weightNode
   */
  place(siblings, parent, func, node, weightNode) {
    if (!this.weights.samples[weightNode] && !this.otherWeights?.samples[weightNode]) return;
    let box = siblings.get(func);
    if (!box) siblings.set(func, (box = new FlameNode(parent, func)));
    box.samples += this.weights.samples[weightNode];
    box.period += this.weights.period[weightNode];
    for (const [state, periods] of this.weights.byState.entries())
      box.byState[state] = (box.byState[state] ?? 0) + periods[weightNode];
    box.other.samples += this.otherWeights?.samples[weightNode] ?? 0;
    box.other.period += this.otherWeights?.period[weightNode] ?? 0;
    box.members.push(node, weightNode);
  }

  /**
   * @private
   * @param {FlameNode} box
   * @param {Map<number, FlameNode>} children
   */
  adopt(box, children) {
    box.children = [...children.values()]
      .filter(({ samples }) => samples)
      .sort((a, b) => b.period - a.period || a.func - b.func);
    return box.children;
  }
}

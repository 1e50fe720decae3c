// SPDX-License-Identifier: GPL-3.0-or-later
// The flame graph: layout, zoom, pointer and keyboard. The canvas is only as tall as its viewport,
// and boxes too narrow to see are never laid out.

import { byId, share } from "./dom.js";
import { changeOf } from "./difference.js";
import { Painter, ROW_HEIGHT } from "./paint.js";
import { Tooltip } from "./tooltip.js";

/**
 * @typedef {import("./boxes.js").FlameNode} FlameNode
 * @typedef {import("./boxes.js").BoxTree} BoxTree
 * @typedef {import("./matches.js").Matches} Matches
 * @typedef {{box: FlameNode, x: number, width: number}} Placed
 * @typedef {{count: number, x: number, width: number}} Crowd Siblings too narrow to tell apart.
 */

const NARROWEST_BOX = 0.75;
const ROWS_ABOVE_ZOOM = 3;

export class Graph {
  /**
   * @param {BoxTree} tree
   * @param {(func: number | null) => void} onZoom Learns which function the user zoomed to.
   */
  constructor(tree, onZoom) {
    this.viewport = byId("graph", HTMLElement);
    this.extent = byId("extent", HTMLElement);
    this.canvas = byId("canvas", HTMLCanvasElement);
    this.painter = new Painter(this.canvas, tree.selection);
    this.tooltip = new Tooltip();
    this.onZoom = onZoom;

    this.tree = tree;
    this.zoomed = tree.root;
    /** @type {FlameNode[]} Earlier zooms, the latest last. */
    this.history = [];
    /** @type {FlameNode | null} */
    this.cursor = null;
    /** @type {Matches | null} */
    this.matches = null;
    /** @type {Placed[][]} By depth, from left to right. */
    this.rows = [];
    /** @type {Crowd[][]} By the depth of their parent. */
    this.crowds = [];
    this.listen();
  }

  /**
   * @param {BoxTree} tree
   * @param {FlameNode} zoomed
   */
  show(tree, zoomed) {
    this.tree = tree;
    this.history = [];
    this.zoom(zoomed);
  }

  /** @param {Matches | null} matches */
  highlight(matches) {
    this.matches = matches;
    this.draw();
  }

  /** @returns {boolean} Whether there was a zoom to undo. */
  back() {
    const earlier = this.history.pop();
    if (earlier) this.visit(earlier);
    return Boolean(earlier);
  }

  /** @private */
  listen() {
    const { canvas, viewport } = this;
    canvas.addEventListener("mousemove", (event) => {
      this.point(this.boxAt(event), event.clientX, event.clientY);
    });
    canvas.addEventListener("click", (event) => this.enter(this.boxAt(event)));
    canvas.addEventListener("mouseleave", () => this.point(null, 0, 0));
    viewport.addEventListener("blur", () => this.point(null, 0, 0));
    viewport.addEventListener("keydown", (event) => this.press(event));
    viewport.addEventListener("wheel", () => this.point(null, 0, 0), { passive: true });
    viewport.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.layOut()).observe(viewport);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
    this.watchResolution();
  }

  /**
   * A move to another screen changes the resolution, and no size.
   * @private
   */
  watchResolution() {
    const changed = () => {
      this.draw();
      this.watchResolution();
    };
    const current = matchMedia(`(resolution: ${devicePixelRatio}dppx)`);
    current.addEventListener("change", changed, { once: true });
  }

  /**
   * @private
   * @param {FlameNode | null} box
   */
  enter(box) {
    if (!box || box === this.zoomed) return;
    this.history.push(this.zoomed);
    this.visit(box);
  }

  /**
   * @private
   * @param {FlameNode} box
   */
  visit(box) {
    this.zoom(box);
    this.onZoom(box.parent ? box.func : null);
  }

  /**
   * @private
   * @param {FlameNode} box
   */
  zoom(box) {
    this.zoomed = box;
    this.cursor = null;
    this.tooltip.hide();
    this.layOut();
    this.viewport.scrollTop = (box.depth - ROWS_ABOVE_ZOOM) * ROW_HEIGHT;

    const { profile } = this.tree.selection;
    const name = box.parent ? profile.functions[box.func].name : "all";
    byId("zoom-name", HTMLElement).textContent = name;
    byId("zoom-share", HTMLElement).textContent = share(box, this.tree.selection);
    for (const id of ["back", "reset"]) byId(id, HTMLButtonElement).disabled = !box.parent;
    if (this.history.length) byId("back", HTMLButtonElement).disabled = false;
  }

  /** @private */
  layOut() {
    const width = this.viewport.clientWidth;
    const scale = width / (this.zoomed.period || 1);
    this.rows = [];
    this.crowds = [];
    for (let box = this.zoomed.parent; box; box = box.parent)
      this.rows.push([{ box, x: 0, width }]);
    this.rows.reverse();

    let row = [{ box: this.zoomed, x: 0, width }];
    while (row.length) {
      this.rows.push(row);
      const below = [];
      const crowds = [];
      for (const placed of row) {
        const crowd = { count: 0, x: placed.x, width: 0 };
        for (const box of this.tree.childrenOf(placed.box)) {
          if (box.period * scale >= NARROWEST_BOX) {
            below.push({ box, x: crowd.x, width: box.period * scale });
            crowd.x += box.period * scale;
          } else {
            crowd.count++;
            crowd.width += box.period * scale;
          }
        }
        if (crowd.width >= NARROWEST_BOX) crowds.push(crowd);
      }
      this.crowds[this.rows.length - 1] = crowds;
      row = below;
    }
    this.extent.style.height = `${(this.rows.length + 1) * ROW_HEIGHT}px`;
    this.draw();
  }

  /** @private */
  draw() {
    const { clientWidth, clientHeight, scrollTop } = this.viewport;
    const end = Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT);
    this.painter.begin(clientWidth, clientHeight);
    for (let depth = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT)); depth < end; depth++) {
      const y = depth * ROW_HEIGHT - scrollTop;
      const faded = depth < this.zoomed.depth;
      for (const { count, x, width } of this.crowds[depth - 1] ?? [])
        this.painter.crowd(count, x, y, width);
      for (const { box, x, width } of this.rows[depth] ?? []) {
        const matched = Boolean(box.parent && this.matches?.marks[box.func]);
        const change = changeOf(this.tree.selection, box);
        this.painter.box(box, x, y, width, { matched, faded, change });
        if (this.matches && !matched && !faded)
          this.painter.underline(x, y, width * this.matches.fractionOf(this.tree, box));
        if (box === this.cursor) this.painter.outline(x, y, width);
      }
    }
  }

  /**
   * @private
   * @param {MouseEvent} event
   */
  boxAt({ offsetX, offsetY }) {
    const row = this.rows[Math.floor((offsetY + this.viewport.scrollTop) / ROW_HEIGHT)];
    return row?.find(({ x, width }) => offsetX >= x && offsetX < x + width)?.box ?? null;
  }

  /**
   * @private
   * @param {FlameNode | null} box
   * @param {number} x Where its tooltip goes.
   * @param {number} y
   */
  point(box, x, y) {
    if (box) this.tooltip.show(this.tree, box, x, y);
    else this.tooltip.hide();
    if (box === this.cursor) return;
    this.cursor = box;
    this.canvas.style.cursor = box ? "pointer" : "";
    this.draw();
  }

  /**
   * @private
   * @param {KeyboardEvent} event
   */
  press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Enter") return this.enter(this.cursor);

    const from = this.cursor ?? this.zoomed;
    const row = this.rows[from.depth] ?? [];
    const index = row.findIndex(({ box }) => box === from);
    /** @type {Record<string, Placed | undefined>} */
    const neighbours = {
      ArrowLeft: row[index - 1],
      ArrowRight: row[index + 1],
      ArrowUp: this.rows[from.depth - 1]?.find(({ box }) => box === from.parent),
      ArrowDown: this.rows[from.depth + 1]?.find(({ box }) => box.parent === from),
    };
    if (event.key in neighbours) event.preventDefault();
    const next = neighbours[event.key];
    if (next) this.reveal(next);
  }

  /**
   * @private
   * @param {Placed} placed
   */
  reveal({ box, x }) {
    const { viewport } = this;
    const top = box.depth * ROW_HEIGHT;
    const minTop = top + ROW_HEIGHT - viewport.clientHeight;
    viewport.scrollTop = Math.min(top, Math.max(minTop, viewport.scrollTop));
    const origin = viewport.getBoundingClientRect();
    this.point(box, origin.left + x, origin.top + top - viewport.scrollTop + ROW_HEIGHT / 2);
  }
}

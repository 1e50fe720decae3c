// SPDX-License-Identifier: GPL-3.0-or-later
// The flame graph: layout, zoom, pointer and keyboard. The canvas is only as tall as its viewport,
// and boxes too narrow to see are never laid out.

import { byId, hasModifier, watchScreen } from "./dom.js";
import { chooseForm } from "./names.js";
import { Painter, ROW_HEIGHT } from "./paint.js";
import { describeBox, hideTooltip, showTooltip } from "./tooltip.js";
import { isMarked } from "./verdict.js";

/**
 * @typedef {import("./boxes.js").FlameNode} FlameNode
 * @typedef {import("./model.js").Model} Model
 * @typedef {{box: FlameNode, x: number, width: number}} Placed
 * @typedef {{count: number, x: number, width: number}} Crowd Siblings too narrow to tell apart.
 */

const NARROWEST_BOX = 0.75;
const ROWS_ABOVE_ZOOM = 3;
const MAX_ROOT_LENGTH = 80;
const FUNCTION_TINT = 0.35;

/**
 * A box's colour in a comparison. A function with many callers may change beyond doubt though no
 * one of its boxes does, so those that moved with it get a tint.
 * @param {Model} model
 * @param {FlameNode} box
 */
function degreeOfChange({ tester, boxes, selection }, box) {
  if (!tester) return null;
  const own = tester.ofBox(boxes, box);
  const sign = Math.sign(own.cost);
  if (isMarked(own)) return sign * Math.min(1, 0.5 + Math.abs(Math.log2(own.ratio)) / 2);
  if (!box.parent || own.verdict === "unmatched") return 0;

  const everywhere = tester.ofFunction(selection, box.func, true);
  return isMarked(everywhere) && Math.sign(everywhere.cost) === sign ? sign * FUNCTION_TINT : 0;
}

/** @param {Model} model */
function nameRoot({ crossFunction, profile, view, zoom }) {
  if (crossFunction === null) return "all";
  const name = chooseForm(profile.functions[crossFunction], (it) => it.length <= MAX_ROOT_LENGTH);
  if (view.inverted) return `all within ${name}`;
  return zoom.focus === null && zoom.callers.length === 1 ? `all in ${name}` : `all from ${name}`;
}

export class Graph {
  /**
   * @param {Model} model
   * @param {import("./view.js").ChangeView} change
   */
  constructor(model, change) {
    this.viewport = byId("graph", HTMLElement);
    this.extent = byId("extent", HTMLElement);
    this.canvas = byId("canvas", HTMLCanvasElement);
    this.painter = new Painter(this.canvas, model.selection);
    this.change = change;
    this.model = model;
    /** @type {FlameNode | null} */
    this.cursor = null;
    /** @type {Placed[][]} By depth, from left to right. */
    this.rows = [];
    /** @type {Crowd[][]} By the depth of their parent. */
    this.crowds = [];
    this.listen();
  }

  /** @param {Model} model */
  show(model) {
    const hasMoved = model.box !== this.model.box || !this.rows.length;
    this.model = model;
    this.painter.rootName = nameRoot(model);
    if (!hasMoved) return this.draw();

    this.cursor = null;
    hideTooltip();
    this.layOut();
    this.viewport.scrollTop = (model.box.depth - ROWS_ABOVE_ZOOM) * ROW_HEIGHT;
  }

  /** @param {FlameNode | null} box */
  zoomTo(box) {
    const { boxes, zoom } = this.model;
    if (!box || box === this.model.box) return;
    if (box.depth < boxes.origin.depth)
      return this.change({ focus: null, callees: [], callers: [] });
    this.change({ ...zoom, [boxes.inverted ? "callers" : "callees"]: boxes.pathTo(box) });
  }

  /** @param {1 | -1} direction */
  zoomToMatch(direction) {
    const { matches, boxes, box } = this.model;
    if (matches) this.zoomTo(matches.nextBox(boxes, box, direction));
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (hasModifier(event)) return;
    if (event.key === "Enter") return this.zoomTo(this.cursor);

    const from = this.cursor ?? this.model.box;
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

  /** @private */
  listen() {
    const { canvas, viewport } = this;
    canvas.addEventListener("mousemove", (event) => {
      this.point(this.boxAt(event), event.clientX, event.clientY);
    });
    canvas.addEventListener("click", (event) => this.zoomTo(this.boxAt(event)));
    canvas.addEventListener("mouseleave", () => this.point(null, 0, 0));
    viewport.addEventListener("blur", () => this.point(null, 0, 0));
    viewport.addEventListener("keydown", (event) => this.press(event));
    viewport.addEventListener("wheel", () => this.point(null, 0, 0), { passive: true });
    viewport.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.layOut()).observe(viewport);
    watchScreen(() => this.draw());
  }

  /** @private */
  layOut() {
    const { boxes, box: zoomed } = this.model;
    const width = this.viewport.clientWidth;
    const scale = width / (zoomed.period || 1);
    this.rows = [];
    this.crowds = [];
    for (let box = zoomed.parent; box; box = box.parent)
      this.rows.push([{ box, x: 0, width }]);
    this.rows.reverse();

    let row = [{ box: zoomed, x: 0, width }];
    while (row.length) {
      this.rows.push(row);
      const below = [];
      const crowds = [];
      for (const placed of row) {
        const crowd = { count: 0, x: placed.x, width: 0 };
        for (const box of boxes.childrenOf(placed.box)) {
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
    const { boxes, box: zoomed, matches } = this.model;
    const { clientWidth, clientHeight, scrollTop } = this.viewport;
    const end = Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT);
    this.painter.begin(clientWidth, clientHeight);
    for (let depth = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT)); depth < end; depth++) {
      const y = depth * ROW_HEIGHT - scrollTop;
      const faded = depth < zoomed.depth;
      for (const { count, x, width } of this.crowds[depth - 1] ?? [])
        this.painter.crowd(count, x, y, width);
      for (const { box, x, width } of this.rows[depth] ?? []) {
        const matched = Boolean(box.parent && matches?.marks[box.func]);
        const change = degreeOfChange(this.model, box);
        this.painter.box(box, x, y, width, { matched, faded, change });
        if (matches && !matched && !faded)
          this.painter.underline(x, y, width * matches.fractionOf(boxes, box));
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
    if (box) showTooltip(describeBox(this.model, box, this.painter.rootName), x, y);
    else hideTooltip();
    if (box === this.cursor) return;
    this.cursor = box;
    this.canvas.style.cursor = box ? "pointer" : "";
    this.draw();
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
    // The tooltip goes outside the graph, where it hides no box that the next key may move to.
    const { left, bottom } = viewport.getBoundingClientRect();
    this.point(box, left + x, bottom);
  }
}

// SPDX-License-Identifier: GPL-3.0-or-later
// The table of the functions in the zoom. It makes rows for the first few, and for more as the
// reader scrolls.

import { makeColumns } from "./columns.js";
import { byId, element, listButton, refill, useArrowKeys } from "./dom.js";
import { counted } from "./format.js";
import { fitNames } from "./names.js";

/**
 * @typedef {import("./model.js").Model} Model
 * @typedef {import("./columns.js").Column} Column
 */

const BATCH = 100;
const ALPHABET = new Intl.Collator("en", { numeric: true });

/**
 * @param {Model} model
 * @param {Column} column
 * @param {boolean} reversed
 */
function listFunctions({ zoomed, found, profile }, column, reversed) {
  const { functionTotal, other } = zoomed;
  const rows = [...profile.functions.keys()]
    .filter((func) => profile.functions[func].kind !== "group" && (!found || found.marks[func]))
    .filter((func) => functionTotal.samples[func] || other?.functionTotal.samples[func])
    .map((func) => ({ func, value: column.value(func) }));

  /** @type {(a: number | string, b: number | string) => number} */
  const compare = (a, b) =>
    typeof a === "number" ? Number(b) - a : ALPHABET.compare(a, String(b));
  rows.sort(
    (a, b) =>
      (reversed ? -1 : 1) * compare(a.value, b.value) ||
      functionTotal.period[b.func] - functionTotal.period[a.func],
  );
  return rows.map(({ func }) => func);
}

export class FunctionTable {
  /** @param {import("./view.js").ChangeView} change */
  constructor(change) {
    this.viewport = byId("functions", HTMLElement);
    this.body = byId("rows", HTMLTableSectionElement);
    this.change = change;
    /** @type {unknown[]} What the rows were made from. */
    this.inputs = [];
    /** @type {Column[]} */
    this.columns = [];
    /** @type {number[]} Functions, in the order of their rows. */
    this.listed = [];
    /** @type {number | null} */
    this.picked = null;

    useArrowKeys(this.viewport, "tr");
    this.viewport.addEventListener("scroll", () => {
      const { scrollTop, scrollHeight, clientHeight } = this.viewport;
      if (scrollTop + 2 * clientHeight > scrollHeight) this.extend();
    });
  }

  /** @param {Model} model */
  show(model) {
    const { zoomed, found, view } = model;
    const inputs = [zoomed, found, view.sort, view.inclusive];
    if (inputs.some((input, at) => input !== this.inputs[at])) this.fill(model);
    this.inputs = inputs;
    this.mark(view.picked);
  }

  rewind() {
    this.viewport.scrollTop = 0;
  }

  /**
   * @private
   * @param {Model} model
   */
  fill(model) {
    const { sort } = model.view;
    this.columns = makeColumns(model, (func) => this.pick(func));
    const usual = this.columns.find(({ key }) => key === "change") ?? this.columns[0];
    const sorted = this.columns.find(({ key }) => key === sort.replace(/^-/, "")) ?? usual;
    const reversed = sort.startsWith("-");
    this.listed = listFunctions(model, sorted, reversed);

    const headings = this.columns.map((column) => {
      const next = column === sorted && !reversed ? `-${column.key}` : column.key;
      const sortBy = () => this.change({ sort: next === usual.key ? "" : next });
      const heading = element("th", column.style, listButton("", sortBy, column.title));
      const descends = ["number", "mark"].includes(column.style) !== reversed;
      if (column === sorted) heading.setAttribute("aria-sort", `${descends ? "de" : "a"}scending`);
      heading.dataset.column = column.key;
      heading.title = column.help ?? "";
      return heading;
    });
    refill(this.viewport, byId("headings", HTMLElement), headings);
    refill(this.viewport, this.body, []);
    this.rewind();
    this.extend();

    const { functionSelf } = model.zoomed;
    const { functions } = model.profile;
    const scope = model.zoomFunction === null ? "" : " in the zoom";
    byId("listed", HTMLElement).textContent = counted(this.listed.length, "function") + scope;
    byId("inlined-note", HTMLElement).hidden = !functions.some(
      ({ inlined }, func) => inlined && functionSelf.samples[func],
    );
  }

  /**
   * @private
   * @param {number} func
   */
  pick(func) {
    this.change({ picked: func === this.picked ? null : func });
  }

  /**
   * Marks a function's row and scrolls to it. A row that is not made yet is put first.
   * @private
   * @param {number | null} func
   */
  mark(func) {
    this.picked = func;
    this.body.querySelector(".borrowed")?.remove();
    const index = func === null ? -1 : this.listed.indexOf(func);
    [...this.body.rows].forEach((row, at) => row.classList.toggle("picked", at === index));
    if (func !== null && index >= this.body.rows.length) {
      this.body.prepend(this.makeRow(func));
      this.body.rows[0].classList.add("borrowed", "picked");
      fitNames(this.body.rows[0]);
    }
    this.body.querySelector(".picked")?.scrollIntoView({ block: "nearest" });
  }

  /** @private */
  extend() {
    const made = this.body.querySelectorAll("tr:not(.borrowed)").length;
    const rows = this.listed.slice(made, made + BATCH).map((func) => this.makeRow(func));
    this.body.append(...rows);
    fitNames(...rows);
  }

  /**
   * @private
   * @param {number} func
   */
  makeRow(func) {
    const cells = this.columns.map(({ key, style, content }) => {
      const cell = element("td", style, ...content(func));
      cell.dataset.column = key;
      return cell;
    });
    const row = element("tr", "", ...cells);
    row.addEventListener("click", () => this.pick(func));
    return row;
  }
}

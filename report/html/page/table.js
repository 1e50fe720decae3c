// SPDX-License-Identifier: GPL-3.0-or-later
// The table of functions. It makes rows for the first few, and for more as the user scrolls.

import { byId, counted, formatCount, formatTime, element, percent } from "./dom.js";
import { offerSource } from "./source.js";

/** @typedef {import("./selection.js").SampleSelection} SampleSelection */

const BATCH = 100;

/** @type {(a: string, b: string) => number} */
const compareText = (a, b) => Number(a > b) - Number(a < b);

/**
 * By column: the order that a first click on its heading gives.
 * @type {Record<string, (selection: SampleSelection, a: number, b: number) => number>}
 */
const ORDERS = {
  self: ({ functionSelf }, a, b) => functionSelf.period[b] - functionSelf.period[a],
  total: ({ functionTotal }, a, b) => functionTotal.period[b] - functionTotal.period[a],
  name: ({ profile }, a, b) => compareText(profile.functions[a].name, profile.functions[b].name),
  image: ({ profile }, a, b) => compareText(profile.functions[a].image, profile.functions[b].image),
};

export class FunctionTable {
  /**
   * @param {SampleSelection} selection
   * @param {object} actions
   * @param {(func: number) => void} actions.pick
   * @param {(func: number, callers: boolean) => void} actions.focus
   */
  constructor(selection, actions) {
    this.viewport = byId("functions", HTMLElement);
    this.body = byId("rows", HTMLTableSectionElement);
    this.headings = this.viewport.querySelectorAll("th");
    this.actions = actions;
    this.selection = selection;
    this.column = "self";
    this.reversed = false;
    /** @type {number[]} Functions, in the order of their rows. */
    this.listed = [];
    /** @type {number | null} */
    this.picked = null;

    for (const heading of this.headings) {
      const { column } = heading.dataset;
      if (column) heading.addEventListener("click", () => this.sortBy(column));
    }
    this.viewport.addEventListener("scroll", () => {
      const { scrollTop, scrollHeight, clientHeight } = this.viewport;
      if (scrollTop + 2 * clientHeight > scrollHeight) this.extend();
    });
  }

  /**
   * @param {SampleSelection} selection
   * @param {Uint8Array | null} marks The functions to list, or null for all.
   */
  show(selection, marks) {
    this.selection = selection;
    this.listed = [];
    selection.profile.functions.forEach(({ kind }, func) => {
      if (kind !== "group" && selection.functionTotal.samples[func] && (!marks || marks[func]))
        this.listed.push(func);
    });
    byId("listed", HTMLElement).textContent = counted(this.listed.length, "function");
    this.sort();
  }

  /**
   * Marks a function's row and scrolls to it. A row that is not made yet is put first.
   * @param {number | null} func
   */
  select(func) {
    this.picked = func;
    this.body.querySelector(".borrowed")?.remove();
    const index = func === null ? -1 : this.listed.indexOf(func);
    [...this.body.rows].forEach((row, at) => row.classList.toggle("picked", at === index));
    if (func !== null && index >= this.body.rows.length) {
      this.body.prepend(this.makeRow(func));
      this.body.rows[0].classList.add("borrowed");
    }
    this.body.querySelector(".picked")?.scrollIntoView({ block: "nearest" });
  }

  /**
   * @private
   * @param {string} column
   */
  sortBy(column) {
    this.reversed = column === this.column && !this.reversed;
    this.column = column;
    this.sort();
  }

  /** @private */
  sort() {
    const { selection, column, reversed } = this;
    const [order, sign] = [ORDERS[column], reversed ? -1 : 1];
    this.listed.sort(
      (a, b) => sign * order(selection, a, b) || ORDERS.total(selection, a, b) || a - b,
    );
    for (const heading of this.headings) {
      const descends = heading.classList.contains("number") !== reversed;
      const direction = descends ? "descending" : "ascending";
      heading.setAttribute("aria-sort", heading.dataset.column === column ? direction : "none");
    }
    this.body.replaceChildren();
    this.viewport.scrollTop = 0;
    this.extend();
  }

  /** @private */
  extend() {
    const made = this.body.querySelectorAll("tr:not(.borrowed)").length;
    this.body.append(...this.listed.slice(made, made + BATCH).map((func) => this.makeRow(func)));
  }

  /**
   * @private
   * @param {number} func
   */
  makeRow(func) {
    const { profile, functionSelf, functionTotal } = this.selection;
    const { name, image, kind, inlined } = profile.functions[func];
    const label = element("button", "name", element("i", `swatch ${kind}`), name);
    label.classList.toggle("inlined", Boolean(inlined));
    label.title = name;

    const links = ["callers", "callees"].map((side) => {
      const link = element("button", side, side);
      link.addEventListener("click", (event) => {
        event.stopPropagation();
        this.actions.focus(func, side === "callers");
      });
      return link;
    });
    const row = element(
      "tr",
      func === this.picked ? "picked" : "",
      this.makeFigure(functionSelf.at(func), "number"),
      this.makeFigure(functionTotal.at(func), "number needs-stacks"),
      element("td", "", element("div", "named", label, ...offerSource(this.selection, func))),
      element("td", "muted", image),
      element("td", "links needs-stacks", ...links),
    );
    row.addEventListener("click", () => this.actions.pick(func));
    return row;
  }

  /**
   * @private
   * @param {import("./selection.js").Weight} weight
   * @param {string} className
   */
  makeFigure({ samples, period }, className) {
    const part = percent(period, this.selection.whole.period);
    const amount = this.selection.isWall ? formatTime(period) : formatCount(samples);
    const count = element("span", "muted", amount);
    const cell = element("td", className, count, element("span", "percent", part));
    cell.style.setProperty("--share", `${(100 * period) / this.selection.whole.period}%`);
    return cell;
  }
}

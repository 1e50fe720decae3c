// SPDX-License-Identifier: GPL-3.0-or-later
// Holds what the user has chosen, and keeps the graph and the table in step with it.

import { BoxTree } from "./boxes.js";
import { BEFORE, overlay } from "./difference.js";
import { byId, share } from "./dom.js";
import { Graph } from "./graph.js";
import { Matches } from "./matches.js";
import { Profile, unpack } from "./profile.js";
import { SampleSelection } from "./selection.js";
import { offerStates, offerThreads, showSummary } from "./summary.js";
import { FunctionTable } from "./table.js";

/**
 * Plain text matches whatever its case. Between slashes, it is a regular expression.
 * @param {string} query
 * @returns {(name: string) => boolean}
 * @throws {SyntaxError}
 */
function matcher(query) {
  if (/^\/.+\/$/.test(query)) {
    const pattern = new RegExp(query.slice(1, -1));
    return (name) => pattern.test(name);
  }
  const text = query.toLowerCase();
  return (name) => name.toLowerCase().includes(text);
}

class Page {
  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.event = byId("event", HTMLSelectElement);
    this.thread = byId("thread", HTMLSelectElement);
    this.inverted = byId("inverted", HTMLInputElement);
    this.query = byId("search", HTMLInputElement);
    /** @type {number | null} The function whose calls the graph merges. */
    this.focus = null;
    /** @type {number | null} The function that was picked in the table. */
    this.picked = null;
    /** @type {Uint8Array | null} By function: whether the search finds it. */
    this.found = null;

    // In a comparison, the selection may have matched only before.
    const isGone = profile.isComparison && profile.counts.every(({ event }) => event === BEFORE);
    const first = isGone ? BEFORE : 0;
    this.event.selectedIndex = first;
    this.threadChoices = offerThreads(profile, first);
    // Idle pools would take nearly all of the graph's width.
    const active = this.threadChoices.get("active") ?? null;
    if (active) this.thread.value = "active";
    const state = offerStates(profile, first, active);
    this.selection = new SampleSelection(profile, first, active, state);
    this.table = new FunctionTable(this.selection, {
      pick: (func) => this.pick(func === this.picked ? null : func),
      focus: (func, callers) => this.focusOn(func, callers),
    });
    const tree = new BoxTree(this.selection, false, null);
    this.graph = new Graph(tree, (func) => this.table.select(func));
  }

  start() {
    this.event.addEventListener("change", () => {
      this.threadChoices = offerThreads(this.profile, this.event.selectedIndex);
      this.reselect();
    });
    this.thread.addEventListener("change", () => this.reselect());
    byId("state", HTMLElement).addEventListener("change", () => this.reselect());
    this.inverted.addEventListener("change", () => this.regraph());
    this.query.addEventListener("input", () => this.search());
    byId("back", HTMLElement).addEventListener("click", () => this.back());
    byId("reset", HTMLElement).addEventListener("click", () => this.reset());
    document.addEventListener("keydown", (event) => this.press(event));
    this.regraph();
    this.search();
  }

  reselect() {
    const threads = this.threadChoices.get(this.thread.value) ?? null;
    const state = offerStates(this.profile, this.event.selectedIndex, threads);
    this.selection = new SampleSelection(this.profile, this.event.selectedIndex, threads, state);
    this.regraph();
    this.table.show(this.selection, this.found);
    this.highlight();
  }

  regraph() {
    if (this.focus !== null && !this.selection.functionTotal.samples[this.focus]) this.focus = null;
    const tree = new BoxTree(this.selection, this.inverted.checked, this.focus);
    this.graph.show(tree, this.focus === null ? tree.root : tree.childrenOf(tree.root)[0]);
    const side = this.inverted.checked ? "Callers of" : "Callees of";
    const name = this.focus === null ? "" : `${side} ${this.profile.functions[this.focus].name}`;
    Object.assign(byId("focus", HTMLElement), { textContent: name, title: name, hidden: !name });
  }

  /**
   * @param {number} func
   * @param {boolean} callers
   */
  focusOn(func, callers) {
    this.focus = func;
    this.inverted.checked = callers;
    this.regraph();
    this.table.select(func);
  }

  back() {
    if (!this.graph.back()) this.reset();
  }

  reset() {
    if (this.focus !== null) this.inverted.checked = false;
    this.focus = null;
    this.regraph();
    this.pick(null);
  }

  /** @param {number | null} func */
  pick(func) {
    this.picked = func;
    this.table.select(func);
    this.highlight();
  }

  search() {
    try {
      const matches = matcher(this.query.value);
      this.found = this.query.value
        ? Uint8Array.from(this.profile.functions, ({ name }) => Number(matches(name)))
        : null;
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      byId("matched", HTMLElement).textContent = "Not a regular expression";
      return;
    }
    this.table.show(this.selection, this.found);
    this.pick(null);
  }

  highlight() {
    let marks = this.found;
    if (this.picked !== null) {
      marks = new Uint8Array(this.profile.functions.length);
      marks[this.picked] = 1;
    }
    const matches = marks && new Matches(this.selection, marks);
    this.graph.highlight(matches);
    byId("matched", HTMLElement).textContent = matches
      ? `Matched ${share(matches.weight, this.selection)}`
      : "";
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.target === this.query) {
      if (event.key === "Enter" || (event.key === "Escape" && !this.query.value))
        this.graph.viewport.focus();
      return;
    }
    /** @type {Record<string, (() => void) | undefined>} */
    const shortcuts = {
      "/": () => this.query.select(),
      i: () => this.inverted.click(),
      Backspace: () => this.back(),
      Escape: () => this.reset(),
    };
    const action = shortcuts[event.key];
    if (!action || event.target instanceof HTMLSelectElement) return;
    event.preventDefault();
    action();
  }
}

async function main() {
  const status = byId("status", HTMLElement);
  try {
    const unpacked = await unpack(byId("profile", HTMLScriptElement).text);
    const stored = "sides" in unpacked ? overlay(unpacked) : unpacked;
    const profile = new Profile(stored);
    const hasCalls = profile.hasStacks || profile.functions.some(({ inlined }) => inlined);
    document.body.classList.toggle("flat", !hasCalls);
    document.body.classList.toggle("comparison", profile.isComparison);
    showSummary(stored);
    new Page(profile).start();
    status.hidden = true;
  } catch (error) {
    status.textContent = `This file is damaged, or the browser is too old for it: ${error}`;
    throw error;
  }
}

main();

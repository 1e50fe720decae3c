// SPDX-License-Identifier: GPL-3.0-or-later
// Opens the profile, and keeps each part of the page in step with the view.

import { Controls } from "./controls.js";
import { overlay } from "./difference.js";
import { byId, hasModifier } from "./dom.js";
import { Graph } from "./graph.js";
import { ModelCache } from "./model.js";
import { fitNames } from "./names.js";
import { Neighbours } from "./neighbours.js";
import { Profile, decompress } from "./profile.js";
import { showSummary } from "./summary.js";
import { FunctionTable } from "./table.js";
import { Timeline } from "./timeline.js";
import { ViewHistory } from "./view.js";

class Page {
  /** @param {Profile} profile */
  constructor(profile) {
    this.history = new ViewHistory(profile, () => this.show());
    this.models = new ModelCache(profile);
    const model = this.models.derive(this.history.view);
    const change = this.history.change.bind(this.history);
    this.controls = new Controls(model, change);
    this.timeline = new Timeline(model, change);
    this.graph = new Graph(model, change);
    this.table = new FunctionTable(change);
    this.neighbours = new Neighbours(change);
    this.listen();
  }

  show() {
    const model = this.models.derive(this.history.view);
    const { classList } = document.body;
    classList.toggle("wall", model.selection.event.isWall);
    classList.toggle("timed", model.selection.event.isTime);
    byId("back", HTMLButtonElement).disabled = !this.history.steps;
    byId("reset", HTMLButtonElement).disabled = this.history.isFirstView;

    this.controls.show(model);
    this.timeline.show(model);
    this.graph.show(model);
    this.table.show(model);
    this.neighbours.show(model, this.table.listed[0]);
  }

  /** @private */
  reset() {
    this.history.reset();
    this.table.rewind();
  }

  /** @private */
  listen() {
    byId("back", HTMLElement).onclick = () => this.history.back();
    byId("reset", HTMLElement).onclick = () => this.reset();
    byId("next", HTMLElement).onclick = () => this.graph.zoomToMatch(1);
    byId("previous", HTMLElement).onclick = () => this.graph.zoomToMatch(-1);
    document.addEventListener("keydown", (event) => this.press(event));
    new ResizeObserver(() => fitNames(document)).observe(this.table.viewport);

    // The first click of two has put something else under the pointer.
    const ignoreRepeat = (/** @type {MouseEvent} */ event) => {
      if (event.detail > 1) event.stopPropagation();
    };
    for (const id of ["graph", "rows", "neighbours", "chips"])
      byId(id, HTMLElement).addEventListener("click", ignoreRepeat, { capture: true });
  }

  /**
   * @private
   * @param {KeyboardEvent} event
   */
  press(event) {
    const { key, target } = event;
    const { search } = this.controls;
    if (hasModifier(event) || event.defaultPrevented) return;

    /** @type {Record<string, (() => void) | undefined>} */
    let shortcuts = { Escape: () => this.reset() };
    if (target === search) {
      if (search.value) shortcuts.Escape = () => this.history.change({ search: "" });
      shortcuts.Enter = () => this.graph.zoomToMatch(event.shiftKey ? -1 : 1);
      shortcuts.ArrowDown = () => this.graph.viewport.focus();
    } else if (!(target instanceof HTMLSelectElement && key.startsWith("Arrow"))) {
      shortcuts = {
        ...shortcuts,
        "/": () => search.select(),
        n: () => this.graph.zoomToMatch(1),
        N: () => this.graph.zoomToMatch(-1),
        i: () => this.history.change({ inverted: !this.history.view.inverted }),
        g: () => this.graph.viewport.focus(),
        t: () => this.table.viewport.focus(),
        Backspace: () => this.history.back(),
      };
      // Arrow keys that nothing else has a use for go to the graph.
      if (key.startsWith("Arrow") && target !== this.timeline.section) {
        this.graph.viewport.focus();
        this.graph.press(event);
      }
    }
    if (shortcuts[key]) event.preventDefault();
    shortcuts[key]?.();
  }
}

/** @param {string} text Covers the page, unless it is empty. */
function setStatus(text) {
  Object.assign(byId("status", HTMLElement), { textContent: text, hidden: !text });
}

async function readProfile() {
  const stored = await decompress(byId("profile", HTMLScriptElement).text);
  return "sides" in stored ? overlay(stored) : new Profile(stored, null);
}

/** @param {Profile} profile */
function start(profile) {
  const { classList } = document.body;
  classList.toggle("flat", !profile.hasStacks && !profile.functions.some((it) => it.inlined));
  classList.toggle("comparison", Boolean(profile.comparison));
  showSummary(profile);
  new Page(profile).show();
  setStatus("");

  // Otherwise the page would go on showing figures of an earlier view.
  addEventListener("error", ({ error }) => error && setStatus(`This page has failed: ${error}`));
}

setStatus("Loading the profile.");
readProfile()
  .then(start)
  .catch((error) => {
    setStatus(
      document.getElementById("end")
        ? `This file is damaged, or the browser is too old for it: ${error}`
        : "This file is cut off. Copy or export it again.",
    );
    throw error;
  });

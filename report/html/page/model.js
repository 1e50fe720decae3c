// SPDX-License-Identifier: GPL-3.0-or-later
// Works out what a view shows. Each stage is redone only if what it depends on has changed, so a
// part of the page can tell by identity whether it has to draw again.

import { BoxTree } from "./boxes.js";
import { Matches, search } from "./matches.js";
import { selectSamples } from "./selection.js";
import { threadGroups } from "./threads.js";
import { CallTree } from "./tree.js";
import { SignificanceTest } from "./verdict.js";
import { fitZoom, withinCallees, withinCallers } from "./zoom.js";

/** @typedef {ReturnType<ModelCache["derive"]>} Model */

export class ModelCache {
  /** @param {import("./profile.js").Profile} profile */
  constructor(profile) {
    this.profile = profile;
    /** @type {Map<string, {inputs: unknown[], result: unknown}>} */
    this.stages = new Map();
  }

  /**
   * @private
   * @template T
   * @param {string} name
   * @param {unknown[]} inputs Arrays among them are compared by their items.
   * @param {() => T} compute
   * @returns {T}
   */
  stage(name, inputs, compute) {
    const keys = inputs.map((input) => (Array.isArray(input) ? input.join() : input));
    let known = this.stages.get(name);
    if (!known || known.inputs.some((key, at) => key !== keys[at]))
      this.stages.set(name, (known = { inputs: keys, result: compute() }));
    return /** @type {T} */ (known.result);
  }

  /**
   * @private
   * @param {import("./view.js").View} view
   */
  select(view) {
    const { profile } = this;
    const { event, range, without, hidden, folds } = view;
    const tree = this.stage("tree", [without, hidden, folds], () => new CallTree(profile, view));
    const groups = this.stage("groups", [event], () => threadGroups(profile, event));
    const group = /** @type {import("./threads.js").ThreadGroup} */ (
      groups.get(view.threads) ?? groups.get("all")
    );
    const state = profile.events[event].isWall ? view.state : 0;
    const [from, to] = range ?? [0, Infinity];

    /** @type {(count: import("./profile.js").Count) => boolean} */
    const isInScope = ({ thread, interval }) =>
      group.threads.has(thread) && interval >= from && interval < to;
    const selection = this.stage("selection", [tree, group, state, range], () =>
      selectSamples(tree, event, (count) => isInScope(count) && (!state || count.state === state)),
    );
    return { groups, group, state, isInScope, selection };
  }

  /** @param {import("./view.js").View} view */
  derive(view) {
    const { profile } = this;
    const { inverted, picked } = view;
    const chosen = this.select(view);
    const { selection } = chosen;

    const zoom = this.stage("zoom", [selection, view.focus, view.callees, view.callers], () =>
      fitZoom(selection, view),
    );
    const [path, crossPath] = inverted
      ? [zoom.callers, zoom.callees]
      : [zoom.callees, zoom.callers];
    const boxes = this.stage("boxes", [selection, inverted, zoom.focus, crossPath], () => {
      const part = !crossPath.length
        ? selection
        : (inverted ? withinCallees : withinCallers)(selection, zoom);
      return new BoxTree(part, inverted, zoom.focus);
    });
    const zoomed = this.stage("zoomed", [zoom], () =>
      withinCallers(withinCallees(selection, zoom), zoom),
    );

    const found = this.stage("found", [view.search], () => search(profile.functions, view.search));
    const matches = this.stage("matches", [boxes.selection, found, picked], () => {
      const marks =
        picked === null
          ? found?.marks
          : Uint8Array.from(profile.functions, (_, func) => Number(func === picked));
      return marks ? new Matches(boxes.selection, marks) : null;
    });
    const { comparison } = profile;
    const tester = this.stage("tester", [selection], () =>
      comparison ? new SignificanceTest(comparison, selection) : null,
    );
    /** @type {(functions: number[]) => number | undefined} */
    const last = (functions) => functions[functions.length - 1];

    return {
      ...chosen,
      profile,
      view,
      zoom,
      boxes,
      box: boxes.follow(path),
      /** The samples in the zoom. */
      zoomed,
      /** The function that the zoom leads to, in this direction or else in the other. */
      zoomFunction: last(path) ?? last(crossPath) ?? zoom.focus,
      /** The function of a zoom that was made in the other direction. */
      crossFunction: last(crossPath) ?? null,
      found,
      matches,
      tester,
    };
  }
}

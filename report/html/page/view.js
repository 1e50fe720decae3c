// SPDX-License-Identifier: GPL-3.0-or-later
// Everything that the reader has chosen. It is kept in the address, so a link or a reload shows the
// same, and the browser's history is the list of steps to undo.

import { STATES } from "./profile.js";
import { FRAME_CLASSES } from "./tree.js";

/**
 * @typedef {object} Choices
 * @property {number} event
 * @property {string} threads A key of threadGroups().
 * @property {number} state As in a count, or 0 for all.
 * @property {[number, number] | null} range Its first interval, and the one after its last.
 * @property {string[]} without Keys of FRAME_CLASSES.
 * @property {number[]} hidden Functions.
 * @property {boolean} folds Whether recursion is folded.
 * @property {boolean} inverted
 * @property {string} search
 * @property {number | null} picked The function that was chosen in the table.
 * @property {string} sort A column's key, after "-" if reversed. Empty for the usual order.
 * @property {boolean} inclusive Whether a comparison's table counts callees.
 *
 * @typedef {Choices & import("./zoom.js").Zoom} View
 * @typedef {(changes: Partial<View>, gesture?: string) => void} ChangeView
 * @typedef {import("./profile.js").Profile} Profile
 */

/**
 * @param {View} view
 * @param {Profile} profile
 * @returns {Record<string, string>}
 */
function encode(view, profile) {
  return {
    event: String(view.event),
    threads: view.threads,
    state: STATES[view.state - 1] ?? "",
    time: view.range?.map((interval) => profile.secondsAt(interval)).join("-") ?? "",
    without: view.without.join("."),
    hidden: view.hidden.join("."),
    fold: String(view.folds),
    invert: String(view.inverted),
    focus: String(view.focus ?? ""),
    callees: view.callees.join("."),
    callers: view.callers.join("."),
    search: view.search,
    pick: String(view.picked ?? ""),
    sort: view.sort,
    inclusive: String(view.inclusive),
  };
}

/**
 * An address can be edited or cut, so whatever this profile lacks is dropped.
 * @param {Record<string, string>} text
 * @param {Profile} profile
 * @returns {View}
 */
function decode(text, profile) {
  const { functions, events } = profile;
  /** @type {(list: string, among: unknown[]) => number[]} */
  const indexes = (list, among) =>
    list
      .split(".")
      .filter((item) => /^\d+$/.test(item) && Number(item) < among.length)
      .map(Number);
  const [from, to] = text.time.split("-").map((seconds) => profile.intervalAt(Number(seconds)));
  return {
    event: indexes(text.event, events)[0] ?? 0,
    threads: text.threads,
    state: STATES.indexOf(text.state) + 1,
    range: from < to ? [from, to] : null,
    without: Object.keys(FRAME_CLASSES).filter((name) => text.without.split(".").includes(name)),
    hidden: indexes(text.hidden, functions),
    folds: text.fold === "true",
    inverted: text.invert === "true",
    focus: indexes(text.focus, functions)[0] ?? null,
    callees: indexes(text.callees, functions),
    callers: indexes(text.callers, functions),
    search: text.search,
    picked: indexes(text.pick, functions)[0] ?? null,
    sort: text.sort,
    inclusive: text.inclusive === "true",
  };
}

/**
 * @param {Profile} profile
 * @returns {View}
 */
function firstView({ counts, threads, events, stored }) {
  // In a comparison, the selection may have matched on one side only.
  const event = counts.reduce((first, count) => Math.min(first, count.event), events.length - 1);
  // Idle pools would take nearly all of the graph's width.
  const hasIdlePools = threads.some(({ idle }) => idle) && threads.some(({ idle }) => !idle);
  return {
    event,
    threads: hasIdlePools ? "active" : "all",
    state: 0,
    range: null,
    without: [],
    hidden: [],
    folds: false,
    inverted: stored.inverted,
    focus: null,
    callees: [],
    callers: [],
    search: "",
    picked: null,
    sort: "",
    inclusive: false,
  };
}

export class ViewHistory {
  /**
   * @param {Profile} profile
   * @param {() => void} onChange
   */
  constructor(profile, onChange) {
    this.profile = profile;
    this.onChange = onChange;
    this.first = firstView(profile);
    this.view = this.read();
    this.gesture = "";
    addEventListener("popstate", () => {
      this.view = this.read();
      this.gesture = "";
      onChange();
    });
  }

  /** @returns {number} How many steps can be undone without leaving the page. */
  get steps() {
    return history.state?.steps ?? 0;
  }

  get isFirstView() {
    return !this.address(this.view);
  }

  /**
   * @param {Partial<View>} changes
   * @param {string} gesture Changes in a row with the same one, such as typing, are one step.
   */
  change(changes, gesture = "") {
    const view = { ...this.view, ...changes };
    const address = this.address(view);
    if (address === this.address(this.view)) return;

    if (gesture && gesture === this.gesture) history.replaceState(history.state, "", `#${address}`);
    else history.pushState({ steps: this.steps + 1 }, "", `#${address}`);
    this.view = view;
    this.gesture = gesture;
    this.onChange();
  }

  back() {
    if (this.steps) history.back();
  }

  reset() {
    this.change(this.first);
  }

  /**
   * @private
   * @param {View} view
   */
  address(view) {
    const usual = encode(this.first, this.profile);
    const all = Object.entries(encode(view, this.profile));
    return String(new URLSearchParams(all.filter(([key, value]) => value !== usual[key])));
  }

  /** @private */
  read() {
    const given = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
    return decode({ ...encode(this.first, this.profile), ...given }, this.profile);
  }
}

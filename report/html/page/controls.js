// SPDX-License-Identifier: GPL-3.0-or-later
// The menus, switches and buttons above the graph. Each shows a part of the view, and changes it.

import { byId, element } from "./dom.js";
import { counted, formatTime, percent, share } from "./format.js";
import { chooseForm, fitNames, nameElement } from "./names.js";
import { STATES } from "./profile.js";
import { formatRange } from "./timeline.js";
import { FRAME_CLASSES } from "./tree.js";
import { formatCost, formatGrowth, isMarked } from "./verdict.js";
import { allowForMoreFrames } from "./zoom.js";

/**
 * @typedef {import("./model.js").Model} Model
 * @typedef {import("./view.js").View} View
 */

const MAX_CHIP_LENGTH = 40;
const MAX_HEADLINES = 3;
const SWITCHES = /** @type {const} */ (["inverted", "folds", "inclusive"]);

/** @type {(model: Model, func: number) => string} */
const shortName = ({ profile }, func) =>
  chooseForm(profile.functions[func], (form) => form.length <= MAX_CHIP_LENGTH);

/** @param {Model} model */
function listThreads({ groups, group: chosen }) {
  const whole = groups.get("all")?.period ?? 0;
  return ["", "Names", "Processes", "Threads"].flatMap((label) => {
    const minSize = label === "Names" || label === "Processes" ? 2 : 0;
    const options = [...groups.values()]
      .filter((group) => group.section === label)
      .filter((group) => group.threads.size >= minSize || group === chosen)
      .map((group) => {
        const part = label ? ` – ${percent(group.period, whole)}` : "";
        return new Option(group.label + part, group.key);
      });
    if (!label || !options.length) return /** @type {HTMLElement[]} */ (options);
    return [Object.assign(element("optgroup", "", ...options), { label })];
  });
}

/** @param {Model} model */
function listStates({ profile, view, isInScope }) {
  const periods = STATES.map(() => 0);
  for (const count of profile.counts) {
    if (count.event === view.event && count.state && isInScope(count))
      periods[count.state - 1] += count.period;
  }
  const labels = STATES.map((name, state) => `${name} – ${formatTime(periods[state])}`);
  return ["All states", ...labels].map((label) => new Option(label));
}

/** @param {Model} model */
function describeMatches({ matches, found, view, selection }) {
  if (!matches) return "";
  if (view.picked === null && !found?.isValid) return "Not a regular expression";
  if (!matches.functions) {
    const elsewhere = selection.other?.functionTotal.samples;
    if (matches.marks.some((mark, func) => mark && elsewhere?.[func]))
      return "Only on the other side: choose its widths in the first menu";
    return view.picked === null ? "No function matches" : "The marked function is not in this view";
  }
  const subject = view.picked === null ? counted(matches.functions, "matching function") : "Marked";
  return `${subject}: on the stack in ${share(matches.weight, selection)}`;
}

/**
 * The choices that no menu or switch shows.
 * @param {Model} model
 * @returns {[string, Partial<View>][]} The text of each, and what undoes it.
 */
function listChips(model) {
  const { view, zoom, crossFunction, profile } = model;
  /** @type {[string, Partial<View>][]} */
  const chips = [];
  if (view.range) chips.push([formatRange(profile, view.range), { range: null }]);
  if (zoom.focus !== null) {
    const text = `${view.inverted ? "Callers" : "Callees"} of ${shortName(model, zoom.focus)}`;
    chips.push([text, { focus: null, callees: [], callers: [] }]);
  }
  if (crossFunction !== null) {
    const text = `Zoomed to ${shortName(model, crossFunction)}`;
    chips.push([text, view.inverted ? { callees: [] } : { callers: [] }]);
  }
  for (const func of view.hidden) {
    const hidden = view.hidden.filter((other) => other !== func);
    chips.push([`Without ${shortName(model, func)}`, { hidden, ...allowForMoreFrames(zoom) }]);
  }
  return chips;
}

export class Controls {
  /**
   * @param {Model} model
   * @param {import("./view.js").ChangeView} change
   */
  constructor(model, change) {
    const { events, functions, comparison, hasStacks } = model.profile;
    this.change = change;
    /** @type {Model | null} */
    this.model = null;
    this.event = byId("event", HTMLSelectElement);
    this.thread = byId("thread", HTMLSelectElement);
    this.state = byId("state", HTMLSelectElement);
    this.search = byId("search", HTMLInputElement);

    this.event.append(...events.map(({ name }) => new Option(name)));
    this.event.disabled = events.length < 2;
    this.event.onchange = () => change({ event: this.event.selectedIndex });
    this.thread.onchange = () => change({ threads: this.thread.value });
    this.state.onchange = () => change({ state: this.state.selectedIndex });
    this.search.oninput = () => change({ search: this.search.value, picked: null }, "typing");
    for (const name of SWITCHES) {
      const box = byId(name, HTMLInputElement);
      box.onchange = () => change({ [name]: box.checked });
    }

    const classes = Object.keys(FRAME_CLASSES);
    /** @type {(name: string) => HTMLInputElement} */
    const boxOf = (name) => byId(`show-${name}`, HTMLInputElement);
    for (const name of classes) {
      boxOf(name).onchange = () => {
        const zoom = boxOf(name).checked && this.model ? allowForMoreFrames(this.model.zoom) : {};
        change({ without: classes.filter((it) => !boxOf(it).checked), ...zoom });
      };
      boxOf(name).closest("label")?.toggleAttribute("hidden", !functions.some(FRAME_CLASSES[name]));
    }
    byId("folds", HTMLElement).closest("label")?.toggleAttribute("hidden", !hasStacks);
    byId("frames", HTMLElement).hidden = !model.profile.counts.length;
    byId("headline", HTMLElement).hidden = !comparison;
  }

  /** @param {Model} model */
  show(model) {
    const { view, selection, zoomed, zoomFunction, profile } = model;
    const earlier = this.model;
    this.model = model;

    this.event.selectedIndex = view.event;
    const isOffered = [...this.thread.options].some(({ value }) => value === model.group.key);
    if (model.groups !== earlier?.groups || !isOffered)
      this.thread.replaceChildren(...listThreads(model));
    this.thread.value = model.group.key;
    this.state.hidden = !selection.event.isWall;
    if (selection !== earlier?.selection) this.state.replaceChildren(...listStates(model));
    this.state.selectedIndex = model.state;

    for (const name of SWITCHES) byId(name, HTMLInputElement).checked = view[name];
    for (const name of Object.keys(FRAME_CLASSES))
      byId(`show-${name}`, HTMLInputElement).checked = !view.without.includes(name);
    if (this.search.value !== view.search) this.search.value = view.search;
    byId("matched", HTMLElement).textContent = describeMatches(model);
    byId("match-steps", HTMLElement).hidden = !model.matches?.functions;

    const chips = listChips(model).map(([text, undo]) => this.makeButton("chip", undo, text));
    byId("chips", HTMLElement).replaceChildren(...chips);
    const named = zoomFunction === null ? { name: "all" } : profile.functions[zoomFunction];
    byId("zoom-name", HTMLElement).replaceChildren(nameElement(named));
    byId("zoom-share", HTMLElement).textContent = share(zoomed.total.at(0), selection);
    fitNames(byId("zoom", HTMLElement));
    if (model.tester && model.tester !== earlier?.tester) this.showHeadline(model, model.tester);
  }

  /**
   * Names the largest changes, which may be spread over many narrow boxes.
   * @private
   * @param {Model} model
   * @param {import("./verdict.js").SignificanceTest} tester
   */
  showHeadline(model, tester) {
    const { profile, selection } = model;
    const marked = profile.functions
      .map((_, func) => ({ func, change: tester.ofFunction(selection, func, false) }))
      .filter(({ change }) => isMarked(change))
      .sort((a, b) => Math.abs(b.change.cost) - Math.abs(a.change.cost));

    const buttons = marked.slice(0, MAX_HEADLINES).map(({ func, change }) => {
      const figures = `${formatGrowth(change)} (${formatCost(change, selection.event)})`;
      const text = `${shortName(model, func)} ${figures}`;
      return this.makeButton(`verdict ${change.verdict}`, { picked: func }, text);
    });
    const subject = marked.length ? counted(marked.length, "function") : "No function";
    const lead = `${subject} changed beyond noise${marked.length ? ":" : "."}`;
    const total = tester.ofTotal();
    const mark = total.verdict ? ` (${total.verdict})` : "";
    byId("changed", HTMLElement).replaceChildren(
      element("strong", "", lead),
      ...buttons,
      element("span", "", `Total cost ${formatGrowth(total.change)}${mark}`),
    );
  }

  /**
   * @private
   * @param {string} className
   * @param {Partial<View>} changes
   * @param {string} text
   */
  makeButton(className, changes, text) {
    const button = element("button", `${className} clipped`, text);
    button.onclick = () => this.change(changes);
    return button;
  }
}

// SPDX-License-Identifier: GPL-3.0-or-later
// Activity over time, by process and thread. Dragging across it selects a range.

import { byId, element, hasModifier, listButton, prepareCanvas, watchScreen } from "./dom.js";
import { amount, counted, formatDate } from "./format.js";
import { STATES } from "./profile.js";
import { Weights } from "./selection.js";
import { describeStates, hideTooltip, showTooltip } from "./tooltip.js";

/**
 * @typedef {import("./model.js").Model} Model
 * @typedef {import("./threads.js").ThreadGroup} ThreadGroup
 * @typedef {{group: ThreadGroup, level: number}} Place
 * @typedef {Place & {all: Weights, canvas: HTMLCanvasElement, row: HTMLElement}} Track
 */

const TRACK_HEIGHT = 16;
const MAX_TRACKS = 60;
const MAX_THREADS = 24;
const TICK_SPACING = 90;
const MIN_CLICK_WIDTH = 10;

/**
 * @param {import("./profile.js").Profile} profile
 * @param {[number, number]} range
 */
export const formatRange = (profile, range) =>
  range.map((interval) => `${profile.secondsAt(interval)} s`).join(" to ");

/**
 * The timeline's length in intervals. The recording may have ended early in the last one.
 * @param {import("./profile.js").Profile} profile
 */
function measureExtent({ intervals, stored: { timeline, totals } }) {
  const end = timeline ? (totals.nanoseconds - timeline.start) / timeline.interval : 0;
  return end > intervals - 1 && end < intervals ? Math.max(end, intervals - 0.9) : intervals;
}

/**
 * A short interval gets a taller bar, so that a steady load looks steady.
 * @param {Float64Array} periods
 * @param {number} extent
 */
const toRates = (periods, extent) => periods.map((it, at) => it / Math.min(1, extent - at));

/**
 * The busiest processes, each followed by its busiest threads. Nothing is shown twice.
 * @param {Model} model
 * @returns {Place[]}
 */
function choosePlaces({ groups, profile }) {
  /** @type {Map<number, ThreadGroup[]>} */
  const threadsOf = new Map();
  /** @type {(group: ThreadGroup) => number} */
  const pidOf = ({ threads: [first] }) => profile.threads[first].pid;
  for (const group of groups.values()) {
    if (group.section !== "Threads") continue;
    const siblings = threadsOf.get(pidOf(group)) ?? [];
    threadsOf.set(pidOf(group), siblings);
    siblings.push(group);
  }

  const processes = [...groups.values()].filter(({ section }) => section === "Processes");
  const all = groups.get("all");
  const places = all && processes.length > 1 ? [{ group: all, level: 0 }] : [];
  for (const process of processes) {
    const threads = threadsOf.get(pidOf(process)) ?? [];
    if (threads.length > 1) places.push({ group: process, level: 1 });
    const level = threads.length > 1 ? 2 : 1;
    places.push(...threads.slice(0, MAX_THREADS).map((group) => ({ group, level })));
  }
  return places.slice(0, MAX_TRACKS);
}

/**
 * @param {Model} model
 * @param {Place[]} places
 * @param {(count: import("./profile.js").Count) => boolean} isWanted
 * @returns {Weights[]} For each place, by interval.
 */
function sumByInterval({ profile, selection }, places, isWanted) {
  const sums = places.map(() => new Weights(profile.intervals, selection.event.isWall));
  const sumsOf = profile.threads.map((_, thread) =>
    sums.filter((__, at) => places[at].group.threads.has(thread)),
  );
  for (const count of profile.counts) {
    if (count.event !== selection.eventIndex || !isWanted(count)) continue;
    for (const sum of sumsOf[count.thread]) sum.addCount(count.interval, count);
  }
  return sums;
}

/**
 * Stacks the states from the bottom, or draws the period where there are none.
 * @param {CanvasRenderingContext2D} context Scaled to intervals across and periods upwards.
 * @param {Weights} weights
 * @param {number} extent
 * @param {CSSStyleDeclaration} style
 */
function drawBars(context, { period, byState }, extent, style) {
  const floor = new Float64Array(period.length);
  (byState.length ? byState : [period]).forEach((periods, state) => {
    context.beginPath();
    toRates(periods, extent).forEach((height, interval) => {
      context.rect(interval, floor[interval], 1, height);
      floor[interval] += height;
    });
    context.fillStyle = style.getPropertyValue(`--${STATES[state]}`);
    context.fill();
  });
}

export class Timeline {
  /**
   * @param {Model} model
   * @param {import("./view.js").ChangeView} change
   */
  constructor(model, change) {
    this.section = byId("timeline", HTMLElement);
    this.list = byId("tracks", HTMLElement);
    this.axis = byId("axis", HTMLElement);
    this.model = model;
    this.change = change;
    /** @type {Track[]} */
    this.tracks = [];
    /** @type {Weights[]} By track: the samples that are selected, at whatever time. */
    this.chosen = [];
    /** @type {number | null} The interval where a drag began. */
    this.anchor = null;
    this.extent = measureExtent(model.profile);
    this.section.hidden = !model.profile.intervals;
    this.listen();
  }

  /** @param {Model} model */
  show(model) {
    const earlier = this.tracks.length ? this.model : null;
    this.model = model;
    if (this.section.hidden) return;
    if (model.groups !== earlier?.groups) this.makeTracks();
    this.shade(model.view.range);
    if (model.zoomed === earlier?.zoomed) return;

    const { group, state, zoomed } = model;
    const { nodeOf } = zoomed.tree;
    this.chosen = sumByInterval(
      model,
      this.tracks,
      (count) =>
        group.threads.has(count.thread) &&
        (!state || count.state === state) &&
        (!zoomed.marks || zoomed.marks[nodeOf[count.node]] > 0),
    );
    for (const track of this.tracks) track.row.classList.toggle("picked", track.group === group);
    this.draw();
  }

  /** @private */
  makeTracks() {
    const places = choosePlaces(this.model);
    const sums = sumByInterval(this.model, places, () => true);
    this.tracks = places.map(({ group, level }, at) => {
      const choose = () => this.change({ threads: group === this.model.group ? "all" : group.key });
      const label = listButton(`track-name clipped level-${level}`, choose, group.label);
      label.title = group.label;
      const canvas = element("canvas", "");
      return { group, level, all: sums[at], canvas, row: element("div", "track", label, canvas) };
    });
    this.list.replaceChildren(...this.tracks.map(({ row }) => row));

    /** @type {(group: ThreadGroup) => boolean} */
    const isThread = ({ section }) => section === "Threads";
    const shown = places.filter(({ group }) => isThread(group)).length;
    const more = [...this.model.groups.values()].filter(isThread).length - shown;
    const note = `${counted(more, "more thread")} in the menu`;
    if (more) this.list.append(element("p", "muted", note));
  }

  /** @private */
  draw() {
    const { extent } = this;
    const width = this.axis.clientWidth;
    const style = getComputedStyle(this.section);

    // Threads share one scale, so that they can be compared. A sum of several has its own.
    const peaks = this.tracks.map(({ all }) => Math.max(...toRates(all.period, extent)));
    const isThread = this.tracks.map(({ group }) => group.section === "Threads");
    const threadPeak = Math.max(...peaks.filter((_, at) => isThread[at]));

    this.tracks.forEach(({ canvas, all }, at) => {
      const context = prepareCanvas(canvas, width, TRACK_HEIGHT);
      context.translate(0, TRACK_HEIGHT);
      context.scale(width / extent, -TRACK_HEIGHT / (isThread[at] ? threadPeak : peaks[at]));
      context.globalAlpha = 0.3;
      drawBars(context, all, extent, style);
      context.globalAlpha = 1;
      drawBars(context, this.chosen[at], extent, style);
    });
    this.drawAxis(width);
  }

  /**
   * @private
   * @param {number} width
   */
  drawAxis(width) {
    const { interval = 0, start = 0 } = this.model.profile.stored.timeline ?? {};
    const length = interval * this.extent;
    const minStep = Math.max(interval, (length * TICK_SPACING) / width);
    const decade = 10 ** Math.floor(Math.log10(minStep));
    const step = [1, 2, 5, 10].map((it) => it * decade).find((it) => it >= minStep) ?? minStep;

    const ticks = [];
    for (let time = Math.ceil(start / step) * step; time < start + length; time += step) {
      const tick = element("span", "tick", `${time / 1e9} s`);
      tick.style.left = `${(100 * (time - start)) / length}%`;
      ticks.push(tick);
    }
    this.axis.replaceChildren(...ticks);
  }

  /**
   * @private
   * @param {[number, number] | null} range
   */
  shade(range) {
    const [from, to] = (range ?? [0, 0]).map((end) => Math.min(100, (100 * end) / this.extent));
    const shade = byId("range", HTMLElement);
    shade.hidden = !range;
    shade.style.left = `${from}%`;
    shade.style.width = `${to - from}%`;
  }

  /**
   * @private
   * @param {PointerEvent} event
   */
  intervalAt({ clientX }) {
    const { intervals } = this.model.profile;
    const { left, width } = this.axis.getBoundingClientRect();
    const interval = Math.floor(((clientX - left) / width) * this.extent);
    return Math.max(0, Math.min(intervals - 1, interval));
  }

  /**
   * @private
   * @param {PointerEvent} event
   * @returns {[number, number] | null}
   */
  draggedRange(event) {
    if (this.anchor === null) return null;
    const ends = [this.anchor, this.intervalAt(event)];
    return [Math.min(...ends), Math.max(...ends) + 1];
  }

  /** @private */
  listen() {
    const { section } = this;
    section.addEventListener("pointerdown", (event) => {
      const isPlot = event.target instanceof Element && event.target.closest("canvas, #axis");
      if (event.button !== 0 || !isPlot) return;
      this.anchor = this.intervalAt(event);
      section.setPointerCapture(event.pointerId);
    });
    section.addEventListener("pointermove", (event) => this.point(event));
    section.addEventListener("pointerup", (event) => {
      const range = this.draggedRange(event);
      // A mere click would select a sliver of a finely divided timeline.
      const width = range ? ((range[1] - range[0]) / this.extent) * this.axis.clientWidth : 0;
      if (range && (range[1] - range[0] > 1 || width >= MIN_CLICK_WIDTH)) this.change({ range });
    });
    section.addEventListener("lostpointercapture", () => {
      this.anchor = null;
      this.shade(this.model.view.range);
      hideTooltip();
    });
    section.addEventListener("pointerleave", hideTooltip);
    section.addEventListener("keydown", (event) => this.press(event));
    new ResizeObserver(() => this.tracks.length && this.draw()).observe(this.axis);
    watchScreen(() => this.tracks.length && this.draw());
  }

  /**
   * @private
   * @param {PointerEvent} event
   */
  point(event) {
    const { profile, selection } = this.model;
    const { clientX, clientY } = event;
    const range = this.draggedRange(event);
    if (range) {
      this.shade(range);
      const title = formatRange(profile, range);
      return showTooltip({ title, notes: [], figures: [] }, clientX, clientY);
    }
    const track = this.tracks.find(({ canvas }) => canvas === event.target);
    if (!track) return hideTooltip();

    const at = this.intervalAt(event);
    const { interval = 0, wallStart } = profile.stored.timeline ?? {};
    const states = track.all.byState.map((periods) => periods[at]);
    /** @type {import("./tooltip.js").Description} */
    const description = {
      title: formatRange(profile, [at, at + 1]),
      notes: [track.group.label, wallStart ? formatDate(wallStart + at * interval) : ""],
      figures: [
        ["Total", amount(track.all.at(at), selection.event)],
        ...describeStates(states, track.all.period[at]),
      ],
    };
    showTooltip(description, clientX, clientY);
  }

  /**
   * Left and right move the range, and with Shift its end.
   * @private
   * @param {KeyboardEvent} event
   */
  press(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step || hasModifier(event)) return;
    event.preventDefault();

    const { profile, view } = this.model;
    /** @type {[number, number]} */
    const range = view.range
      ? [view.range[0] + (event.shiftKey ? 0 : step), view.range[1] + step]
      : [0, 1];
    if (range[0] >= 0 && range[0] < range[1] && range[1] <= profile.intervals)
      this.change({ range }, "stepping");
  }
}

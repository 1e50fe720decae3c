// SPDX-License-Identifier: GPL-3.0-or-later
// A function's source, with the selected samples on each line, in a dialog above the page.

import { byId, element, listButton } from "./dom.js";
import { figureElement } from "./figure.js";
import { counted } from "./format.js";
import { fitNames, nameElement } from "./names.js";
import { bySide } from "./verdict.js";

/**
 * @typedef {[number, string, number[]]} SourceLine Its number, its text, and its frames.
 * @typedef {{func: number, path: string, stale: boolean, lines: SourceLine[]}} Excerpt
 * @typedef {import("./selection.js").SampleSelection} SampleSelection
 * @typedef {import("./selection.js").Weight} Weight
 *
 * @typedef {object} Side A profile, or one side of a comparison, as far as one function goes.
 * @property {string} name Empty if there is no comparison.
 * @property {SampleSelection} selection
 * @property {Excerpt[]} excerpts
 * @property {boolean} isOmitted Whether it has lines in no excerpt.
 *
 * @typedef {object} Listing One file's lines, for the sides that ran the same text.
 * @property {string} path
 * @property {boolean} stale
 * @property {Side[]} sides
 * @property {Map<number, {text: string, weights: Weight[]}>} lines The weights go by side.
 */

/**
 * @param {SampleSelection} selection
 * @param {number} func
 * @returns {Side[]} The earlier first.
 */
function findSides(selection, func) {
  const { stored, comparison } = selection.profile;
  const selections = bySide(selection, (side) => side);
  return (comparison?.sides ?? [{ name: "", stored, functionOf: null }])
    .map(({ name, stored: { excerpts = [], omittedExcerpts = [] }, functionOf }, side) => {
      /** @type {(own: number) => boolean} */
      const isWanted = (own) => (functionOf ? functionOf[own] : own) === func;
      return {
        name,
        selection: comparison ? selections[side] : selection,
        excerpts: excerpts.filter((excerpt) => isWanted(excerpt.func)),
        isOmitted: omittedExcerpts.some(isWanted),
      };
    })
    .reverse();
}

/**
 * Why a side of a comparison has no counts to show, or else nothing.
 * @param {Side} side
 * @param {number} func
 */
function explainAbsence({ excerpts, isOmitted, selection }, func) {
  if (excerpts.length && excerpts.every(({ stale }) => stale))
    return "the source has changed since this code was built, so its counts belong on other lines";
  if (excerpts.length) return "";
  if (!selection.functionTotal.samples[func]) return "the function has no samples";
  if (isOmitted) return "its file could not be read, or it is not among the hottest functions";
  if (!selection.functionSelf.samples[func]) return "no sample fell on its own lines";
  return "its lines are not known, because the binary was rebuilt or has no debug data";
}

/**
 * @param {Side} side
 * @returns {Listing[]} One for each file.
 */
function listSide(side) {
  /** @type {Map<string, Listing>} */
  const listings = new Map();
  /** @type {Map<number, Weight[]>} By frame: the weights of the lines that it is charged to. */
  const targets = new Map();

  for (const { path, stale, lines } of side.excerpts) {
    /** @type {Listing} */
    const listing = listings.get(path) ?? { path, stale, sides: [side], lines: new Map() };
    listings.set(path, listing);
    for (const [number, text, frames] of lines) {
      const line = listing.lines.get(number) ?? { text, weights: [{ samples: 0, period: 0 }] };
      listing.lines.set(number, line);
      for (const frame of new Set(frames))
        targets.set(frame, [...(targets.get(frame) ?? []), ...line.weights]);
    }
  }
  for (const { frame, samples, period } of side.selection.counts) {
    for (const weight of targets.get(frame) ?? []) {
      weight.samples += samples;
      weight.period += period;
    }
  }
  return [...listings.values()];
}

/**
 * @param {Listing} before
 * @param {Listing} after
 */
function haveSameText(before, after) {
  const shared = [...before.lines].filter(([number]) => after.lines.has(number));
  return shared.length && shared.every(([at, { text }]) => after.lines.get(at)?.text === text);
}

/**
 * Puts a file's two sides next to each other. If it was edited, each keeps a listing of its own.
 * @param {Listing[]} listings
 */
function joinSides(listings) {
  /** @type {Listing[]} */
  const joined = [];
  for (const listing of listings) {
    const earlier = joined.find(
      (other) =>
        other.sides[0] !== listing.sides[0] &&
        other.path === listing.path &&
        haveSameText(other, listing),
    );
    if (!earlier) {
      joined.push(listing);
      continue;
    }
    earlier.sides.push(...listing.sides);
    for (const [number, { text, weights }] of listing.lines) {
      const [before = { samples: 0, period: 0 }] = earlier.lines.get(number)?.weights ?? [];
      earlier.lines.set(number, { text, weights: [before, ...weights] });
    }
  }
  return joined;
}

/**
 * Tells of the samples that the table gives the function itself, and no line has.
 * @param {Side} side
 * @param {number} func
 */
function noteUnplaced({ name, excerpts, selection: { counts, tree } }, func) {
  const placed = new Set(excerpts.flatMap(({ lines }) => lines.flatMap(([, , frames]) => frames)));
  const samples = counts
    .filter(({ node, frame }) => tree.func[tree.nodeOf[node]] === func && !placed.has(frame))
    .reduce((sum, count) => sum + count.samples, 0);
  const subject = `Not shown${name && ` ${name}`}: ${counted(samples, "sample")}`;
  return samples ? `${subject} with no known line, or from hidden frames.` : "";
}

/**
 * @param {SampleSelection} selection
 * @param {Weight | undefined} weight
 * @param {number} max The largest period of any line.
 */
const makeFigure = (selection, weight, max) =>
  weight?.samples ? figureElement(weight, selection, max) : element("span", "figure");

/** @param {Listing} listing */
function makeListing({ path, stale, sides, lines }) {
  const periods = [...lines.values()].flatMap(({ weights }) => weights.map((it) => it.period));
  const max = periods.reduce((high, period) => Math.max(high, period), 1);
  const body = element("div", "excerpt");
  if (sides[0].name) {
    const titles = sides.map(({ name }) => element("strong", "figure", name));
    body.append(element("div", "source-sides", ...titles));
  }

  [...lines]
    .sort(([a], [b]) => a - b)
    .forEach(([number, { text, weights }], at) => {
      const row = element(
        "div",
        "source-line",
        ...sides.map(({ selection }, side) => makeFigure(selection, weights[side], max)),
        element("span", "line-number muted", String(number)),
        element("code", "", text),
      );
      row.classList.toggle("after-gap", at > 0 && !lines.has(number - 1));
      const isHottest = weights.some(({ period }) => period === max);
      row.classList.toggle("hottest", isHottest);
      body.append(row);
    });
  const warning = stale ? " is newer than the code that ran: counts may be on wrong lines" : "";
  return [element("p", "source-path", path, element("span", "loss", warning)), body];
}

/**
 * @param {Side[]} sides
 * @param {number} func
 */
function showSource(sides, func) {
  const reasons = sides.map((side) => (side.name ? explainAbsence(side, func) : ""));
  const notes = sides.map((side, at) =>
    reasons[at] ? `No counts ${side.name}: ${reasons[at]}.` : noteUnplaced(side, func),
  );
  const text = byId("source-text", HTMLElement);
  text.replaceChildren(
    ...notes.filter(Boolean).map((note) => element("p", "source-note loss", note)),
    ...joinSides(sides.filter((_, at) => !reasons[at]).flatMap(listSide)).flatMap(makeListing),
  );

  const dialog = byId("source", HTMLDialogElement);
  const { functions } = sides[0].selection.profile;
  byId("source-name", HTMLElement).replaceChildren(nameElement(functions[func]));
  byId("source-close", HTMLElement).onclick = () => dialog.close();
  // The page's shortcuts must not act behind the dialog.
  dialog.onkeydown = (press) => press.stopPropagation();
  dialog.showModal();
  fitNames(dialog);
  text.querySelector(".hottest .figure")?.scrollIntoView({ block: "center" });
}

/**
 * A button that shows a function's source, or nothing if the page holds none of it.
 * @param {SampleSelection} selection
 * @param {number} func
 */
export function offerSource(selection, func) {
  const sides = findSides(selection, func);
  if (!sides.some(({ excerpts }) => excerpts.length)) return [];
  return [listButton("link show-source", () => showSource(sides, func), "source")];
}

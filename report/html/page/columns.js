// SPDX-License-Identifier: GPL-3.0-or-later
// The columns of the table of functions: what each shows, and how it sorts.

import { element, listButton } from "./dom.js";
import { changeElement, figureElement } from "./figure.js";
import { nameElement } from "./names.js";
import { offerSource } from "./source.js";
import { bySide } from "./verdict.js";

/**
 * @typedef {import("./model.js").Model} Model
 *
 * @typedef {object} Column
 * @property {string} key
 * @property {string} title
 * @property {string} [help]
 * @property {"number" | "mark" | "function" | "image"} style
 * @property {(func: number) => number | string} value The largest number comes first, and text goes
 *   by the alphabet.
 * @property {(func: number) => (Node | string)[]} content
 */

const VERDICT_ORDER = ["noise", "unmatched", "uncertain", "shrank", "grew"];

/**
 * @param {import("./profile.js").Func} func
 * @param {() => void} action
 */
export function functionButton(func, action) {
  const swatch = element("i", `swatch ${func.kind}`);
  const button = listButton("name", action, swatch, nameElement(func));
  button.classList.toggle("inlined", Boolean(func.inlined));
  button.dataset.kind = func.kind;
  return button;
}

/**
 * @param {Pick<Column, "key" | "title" | "help">} heading
 * @param {import("./selection.js").SampleSelection} selection
 * @param {import("./selection.js").Weights} weights
 * @returns {Column}
 */
const weightColumn = (heading, selection, weights) => ({
  ...heading,
  style: "number",
  value: (func) => weights.period[func],
  content: (func) => [figureElement(weights.at(func), selection, selection.total.period[0])],
});

/**
 * @param {Model} model
 * @returns {Column[]}
 */
function profileColumns({ zoomed, profile }) {
  const self = { key: "self", title: "Self", help: "In the function itself" };
  const total = { key: "total", title: "Total", help: "In the function or what it calls" };
  const hasCalls = profile.hasStacks || profile.functions.some(({ inlined }) => inlined);
  return [
    weightColumn(self, zoomed, zoomed.functionSelf),
    ...(hasCalls ? [weightColumn(total, zoomed, zoomed.functionTotal)] : []),
  ];
}

/**
 * @param {Model} model
 * @param {import("./verdict.js").SignificanceTest} tester
 * @returns {Column[]}
 */
function comparisonColumns({ zoomed, view }, tester) {
  const [after, before] = bySide(zoomed, (side) => side);
  const weights = view.inclusive ? "functionTotal" : "functionSelf";
  /** @type {(func: number) => import("./verdict.js").Change} */
  const changeOf = (func) => tester.ofFunction(zoomed, func, view.inclusive);
  return [
    weightColumn({ key: "before", title: "Before" }, before, before[weights]),
    weightColumn({ key: "after", title: "After" }, after, after[weights]),
    {
      key: "change",
      title: "Change",
      help: "In cost, allowing for lost samples",
      style: "number",
      value: (func) => Math.abs(changeOf(func).cost),
      content: (func) => [changeElement(changeOf(func), zoomed.event)],
    },
    {
      key: "mark",
      title: "Mark",
      help: "Whether the change is beyond noise, as hotbin report tests it",
      style: "mark",
      value: (func) => VERDICT_ORDER.indexOf(changeOf(func).verdict),
      content(func) {
        const { verdict } = changeOf(func);
        return [element("span", `verdict ${verdict}`, verdict)];
      },
    },
  ];
}

/**
 * @param {Model} model
 * @param {(func: number) => void} pick
 * @returns {Column[]}
 */
export function makeColumns(model, pick) {
  const { functions } = model.profile;
  return [
    ...(model.tester ? comparisonColumns(model, model.tester) : profileColumns(model)),
    {
      key: "name",
      title: "Function",
      style: "function",
      value: (func) => functions[func].name.slice(functions[func].returnType?.length),
      content(func) {
        const name = functionButton(functions[func], () => pick(func));
        return [element("div", "named", name, ...offerSource(model.zoomed, func))];
      },
    },
    {
      key: "image",
      title: "Image",
      style: "image",
      value: (func) => functions[func].image,
      content: (func) => [functions[func].image],
    },
  ];
}

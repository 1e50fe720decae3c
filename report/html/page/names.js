// SPDX-License-Identifier: GPL-3.0-or-later
// Shows as much of a function's name as there is room for. The exporter supplies the shorter forms,
// which drop templates, arguments and namespaces before any of the function's own name.

import { element } from "./dom.js";

/** @typedef {Pick<import("./profile.js").Func, "name" | "short">} Named */

/** No letter is narrower, so a longer text need not be measured. */
const MIN_CHAR_WIDTH = 3;
const MIN_LETTERS = 3;

/** @type {WeakMap<Element, Named>} */
const owners = new WeakMap();

/**
 * Every form in which a name may be shown, the longest first.
 * @param {Named} func
 */
export function formsOf({ name, short = [] }) {
  const forms = [name];
  for (const form of short) {
    const bare = form.replaceAll("<...>", "");
    forms.push(form, ...(bare === form || bare.includes(" >") ? [] : [bare]));
  }
  return forms;
}

/**
 * @param {Named} func
 * @param {(text: string) => boolean} fits
 * @returns {string} The longest form that fits, or else the shortest.
 */
export function chooseForm(func, fits) {
  const forms = formsOf(func);
  return forms.find(fits) ?? forms[forms.length - 1].replace(/^\.\.\./, "");
}

/**
 * @param {CanvasRenderingContext2D} context With the font set.
 * @param {Named} func
 * @param {number} room In pixels.
 * @returns {string} Empty if too little would be left to mean something.
 */
export function fitName(context, func, room) {
  const maxLength = Math.floor(room / MIN_CHAR_WIDTH);
  const form = chooseForm(
    func,
    (text) => text.length <= maxLength && context.measureText(text).width <= room,
  );

  let length = Math.min(form.length, maxLength);
  while (length >= Math.min(form.length, MIN_LETTERS)) {
    const text = length < form.length ? `${form.slice(0, length)}…` : form;
    const needed = context.measureText(text).width;
    if (needed <= room) return text;
    length = Math.floor((length * room) / needed);
  }
  return "";
}

/**
 * An element that takes the room that its parent has left. Call fitNames() once it is in place.
 * @param {Named} func
 */
export function nameElement(func) {
  const made = element("span", "fitted", func.name);
  made.title = func.name;
  if (func.short?.length) owners.set(made, func);
  return made;
}

/** @param {ParentNode[]} parts Of the page. */
export function fitNames(...parts) {
  const canvas = document.createElement("canvas");
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

  // All widths are read before any text changes, so that the page is laid out only once.
  const places = parts.flatMap((part) => [...part.querySelectorAll(".fitted")]);
  const fitted = places.flatMap((place) => {
    const func = owners.get(place);
    if (!func) return [];
    const { fontStyle, fontWeight, fontSize, fontFamily } = getComputedStyle(place);
    context.font = `${fontStyle} ${fontWeight} ${fontSize} ${fontFamily}`;
    return [{ place, text: fitName(context, func, place.clientWidth - 1) || func.name }];
  });
  for (const { place, text } of fitted) place.textContent = text;
}

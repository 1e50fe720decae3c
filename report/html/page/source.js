// SPDX-License-Identifier: GPL-3.0-or-later
// A function's source with the samples of each line, in a dialog above the page.

import { byId, formatCount, formatTime, element, percent } from "./dom.js";

/**
 * @typedef {[number, string, [number, number][]]} SourceLine
 *   Its number, its text, and by event its samples and period, or nothing if it was never hit.
 * @typedef {{func: number, path: string, stale: boolean, lines: SourceLine[]}} Excerpt
 */

/**
 * @param {import("./selection.js").SampleSelection} selection
 * @param {Excerpt} excerpt
 * @param {number} whole The event's period in all threads.
 */
function makeExcerpt({ event, isWall }, { path, stale, lines }, whole) {
  const weights = lines.map(([, , byEvent]) => byEvent[event] ?? [0, 0]);
  const max = weights.reduce((high, [samples, period]) => Math.max(high, period || samples), 1);
  const body = element("div", "excerpt");

  lines.forEach(([number, text], at) => {
    const samples = weights[at][0];
    const period = weights[at][1] || samples;
    const amount = isWall ? formatTime(period) : formatCount(samples);
    const row = element(
      "div",
      "source-line",
      element("span", "muted", samples ? amount : ""),
      element("span", "", samples ? percent(period, whole) : ""),
      element("span", "muted", String(number)),
      element("code", "", text),
    );
    row.classList.toggle("after-gap", at > 0 && lines[at - 1][0] !== number - 1);
    row.classList.toggle("hottest", period === max);
    row.style.setProperty("--share", `${(100 * period) / max}%`);
    body.append(row);
  });
  const warning = stale ? " is newer than the code that ran: counts may be on wrong lines" : "";
  return [element("p", "source-path", path, element("span", "loss", warning)), body];
}

/**
 * A button that shows a function's source, or nothing if the page holds none of it.
 * @param {import("./selection.js").SampleSelection} selection
 * @param {number} func
 */
export function offerSource(selection, func) {
  const { excerpts, functions, counts } = selection.profile;
  const own = excerpts.filter((excerpt) => excerpt.func === func);
  if (!own.length) return [];

  const button = element("button", "show-source");
  button.setAttribute("aria-label", "Show the source");
  button.addEventListener("click", (click) => {
    click.stopPropagation();
    const whole = counts.reduce(
      (sum, it) => sum + (it.event === selection.event ? it.period : 0),
      0,
    );
    const dialog = byId("source", HTMLDialogElement);
    const text = byId("source-text", HTMLElement);
    byId("source-name", HTMLElement).textContent = functions[func].name;
    text.replaceChildren(...own.flatMap((excerpt) => makeExcerpt(selection, excerpt, whole)));
    // The page's shortcuts must not act behind the dialog.
    dialog.onkeydown = (press) => press.stopPropagation();
    byId("source-close", HTMLElement).onclick = () => dialog.close();
    dialog.showModal();
    text.querySelector(".hottest")?.scrollIntoView({ block: "center" });
  });
  return [button];
}

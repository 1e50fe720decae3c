// SPDX-License-Identifier: GPL-3.0-or-later
// The head of the page: what was recorded, and what became of the samples.

import { byId, element } from "./dom.js";
import { counted, formatCount, formatDate, percent } from "./format.js";

/** @typedef {import("./profile.js").Payload} Payload */

/** @param {Payload} stored */
function listFacts({ started, totals, busyPercent, cpu, capture }) {
  const facts = [
    started ? formatDate(started) : "",
    totals.nanoseconds ? `${(totals.nanoseconds / 1e9).toFixed(2)} s` : "",
    busyPercent === undefined ? "" : `CPUs ${Math.round(busyPercent)}% busy`,
    cpu,
    capture ? `${capture} capture` : "",
  ];
  return facts.filter(Boolean).join(" · ");
}

/** @param {Payload} stored */
function listTotals({ totals }) {
  /** @type {(count: number, whole: number, description: string) => HTMLElement} */
  const loss = (count, whole, description) =>
    count
      ? element("li", "loss", `${formatCount(count)} ${description} (${percent(count, whole)})`)
      : element("li", "muted", `0 ${description}`);
  const part =
    totals.selected === totals.samples ? "" : `${formatCount(totals.selected)} selected of `;
  const items = [
    element("li", "", part + counted(totals.samples, "sample")),
    loss(totals.lost, totals.samples + totals.lost, "lost"),
    loss(totals.unmapped, totals.samples, "unmapped"),
    loss(totals.unnamed, totals.samples, "unnamed"),
  ];
  if (totals.stacks || totals.stackless)
    items.push(loss(totals.truncated, totals.stacks, "truncated"));
  else if (totals.samples)
    items.push(element("li", "muted", "no call stacks: record with -g to get them"));
  if (totals.stackless) items.push(loss(totals.stackless, totals.samples, "with no stack"));
  return items;
}

/**
 * @param {Payload} stored
 * @param {string} label The program's name, or the side's.
 * @param {string} origin Where the sessions are stored, if that matters.
 */
function describeRun(stored, label, origin) {
  const command = element("h1", "command clipped", stored.command || "profile");
  const facts = element("span", "facts muted clipped", origin + listFacts(stored));
  for (const clipped of [command, facts]) clipped.title = clipped.textContent ?? "";
  return element(
    "div",
    "run",
    element("div", "line", element("span", "brand", label), command, facts),
    element("ul", "totals line wraps", ...listTotals(stored)),
  );
}

/** @param {import("./profile.js").Profile} profile */
export function showSummary({ stored, comparison }) {
  const { command, caveats, functions } = stored;
  document.title = `${command || "profile"}${comparison ? ", compared" : ""} – hotbin`;
  const runs = comparison?.sides.map((side) => {
    const origin = `${side.directory}: ${side.stored.sessions.join(", ")} · `;
    return describeRun(side.stored, side.name, origin);
  });
  byId("runs", HTMLElement).append(...(runs?.reverse() ?? [describeRun(stored, "hotbin", "")]));

  byId("caveats", HTMLElement).hidden = caveats.length === 0;
  byId("caveat-count", HTMLElement).textContent = counted(caveats.length, "caveat");
  for (const caveat of caveats) byId("caveat-list", HTMLElement).append(element("li", "", caveat));

  for (const key of byId("legend", HTMLElement).querySelectorAll("li")) {
    const { kind } = key.dataset;
    key.hidden = !functions.some((func) => (kind ? func.kind === kind : func.inlined));
  }
}

// SPDX-License-Identifier: GPL-3.0-or-later
// The head of the page: what was recorded, what became of the samples, and the menus that select.

import { byId, counted, formatCount, element, percent } from "./dom.js";

/** @param {import("./profile.js").Payload} stored */
export function showSummary({ command, cpu, started, totals, caveats, events, functions }) {
  const title = command || "profile";
  document.title = `${title} – hotbin`;
  Object.assign(byId("command", HTMLElement), { textContent: title, title });
  const facts = [
    started ? new Date(started / 1e6).toLocaleString([], { hourCycle: "h23" }) : "",
    totals.nanoseconds ? `${(totals.nanoseconds / 1e9).toFixed(2)} s` : "",
    cpu,
  ];
  byId("facts", HTMLElement).textContent = facts.filter(Boolean).join(" · ");

  /** @type {(count: number, whole: number, description: string) => HTMLElement} */
  const loss = (count, whole, description) =>
    count
      ? element("li", "loss", `${formatCount(count)} ${description} (${percent(count, whole)})`)
      : element("li", "muted", `0 ${description}`);
  const part =
    totals.selected === totals.samples ? "" : `${formatCount(totals.selected)} selected of `;
  byId("totals", HTMLElement).append(
    element("li", "", part + counted(totals.samples, "sample")),
    loss(totals.lost, totals.samples + totals.lost, "lost"),
    loss(totals.unmapped, totals.samples, "unmapped"),
    loss(totals.unnamed, totals.samples, "unnamed"),
    totals.stacks
      ? loss(totals.truncated, totals.stacks, "truncated")
      : element("li", "muted", "no call stacks: record with -g to get them"),
  );

  byId("caveats", HTMLElement).hidden = caveats.length === 0;
  byId("caveat-count", HTMLElement).textContent = counted(caveats.length, "caveat");
  for (const caveat of caveats) byId("caveat-list", HTMLElement).append(element("li", "", caveat));

  byId("event", HTMLSelectElement).append(...events.map((name) => new Option(name)));
  byId("event", HTMLSelectElement).disabled = events.length < 2;
  for (const key of byId("legend", HTMLElement).querySelectorAll("li")) {
    const { kind } = key.dataset;
    key.hidden = !functions.some((func) => (kind ? func.kind === kind : func.inlined));
  }
}

/**
 * Fills the menu of threads for an event, the busiest first. It offers every thread, and every
 * name and process that several threads share. The choice stays, if it is still on offer.
 * @param {import("./profile.js").Profile} profile
 * @param {number} event
 * @returns {Map<string, Set<number>>} The threads of each choice but "all", by its value.
 */
export function offerThreads(profile, event) {
  const periods = new Float64Array(profile.threads.length);
  for (const count of profile.counts)
    if (count.event === event) periods[count.thread] += count.period;
  /** @type {(threads: Iterable<number>) => number} */
  const periodOf = (threads) => [...threads].reduce((sum, thread) => sum + periods[thread], 0);
  const whole = periodOf(periods.keys());

  /** @type {[string, number, (thread: import("./profile.js").Thread) => string][]} */
  const groupings = [
    ["Names", 2, ({ name }) => `all named ${name}`],
    ["Processes", 2, ({ pid }) => `process ${pid}`],
    ["Threads", 1, ({ name, tid }) => (tid ? `${name} (${tid})` : name)],
  ];
  const menu = byId("thread", HTMLSelectElement);
  const chosen = menu.value;
  const choices = new Map();
  menu.replaceChildren(new Option("All threads", ""));

  for (const [label, minSize, nameOf] of groupings) {
    /** @type {Map<string, Set<number>>} */
    const groups = new Map();
    profile.threads.forEach((thread, index) => {
      const name = nameOf(thread);
      if (periods[index]) groups.set(name, (groups.get(name) ?? new Set()).add(index));
    });
    const offers = [...groups]
      .filter(([, threads]) => threads.size >= minSize)
      .map(([name, threads]) => ({ name, threads, period: periodOf(threads) }))
      .sort((a, b) => b.period - a.period);

    const section = Object.assign(element("optgroup", ""), { label });
    for (const { name, threads, period } of offers) {
      section.append(new Option(`${name} – ${percent(period, whole)}`, `${label}: ${name}`));
      choices.set(`${label}: ${name}`, threads);
    }
    if (offers.length) menu.append(section);
  }
  menu.value = choices.has(chosen) ? chosen : "";
  return choices;
}

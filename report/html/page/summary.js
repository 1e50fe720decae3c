// SPDX-License-Identifier: GPL-3.0-or-later
// The head of the page: what was recorded, what became of the samples, and the menus that select.

import { byId, counted, formatCount, formatTime, element, percent } from "./dom.js";
import { STATES } from "./profile.js";

/** @param {import("./profile.js").Payload} stored */
export function showSummary(stored) {
  const { command, cpu, capture, started, totals, caveats, events, functions } = stored;
  const title = command || "profile";
  document.title = `${title} – hotbin`;
  Object.assign(byId("command", HTMLElement), { textContent: title, title });
  const facts = [
    started ? new Date(started / 1e6).toLocaleString([], { hourCycle: "h23" }) : "",
    totals.nanoseconds ? `${(totals.nanoseconds / 1e9).toFixed(2)} s` : "",
    cpu,
    capture ? `${capture} capture` : "",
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
    totals.stacks || totals.stackless
      ? loss(totals.truncated, totals.stacks, "truncated")
      : element("li", "muted", "no call stacks: record with -g to get them"),
  );
  if (totals.stackless)
    byId("totals", HTMLElement).append(loss(totals.stackless, totals.samples, "with no stack"));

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
 * Fills the menu of states with the time of each, and hides it for events that have no states. The
 * choice stays where it can.
 * @param {import("./profile.js").Profile} profile
 * @param {number} event
 * @param {Set<number> | null} threads Null for all.
 * @returns {number} The chosen state as in a count, or 0 for all.
 */
export function offerStates(profile, event, threads) {
  const menu = byId("state", HTMLSelectElement);
  menu.hidden = !profile.wallEvents.includes(event);
  document.body.classList.toggle("wall", !menu.hidden);
  if (menu.hidden) return 0;

  const periods = STATES.map(() => 0);
  for (const count of profile.counts) {
    if (count.event === event && count.state && (!threads || threads.has(count.thread)))
      periods[count.state - 1] += count.period;
  }
  const chosen = Math.max(menu.selectedIndex, 0);
  menu.replaceChildren(
    new Option("All states", ""),
    ...STATES.map((name, state) => new Option(`${name} – ${formatTime(periods[state])}`, name)),
  );
  menu.selectedIndex = chosen;
  return chosen;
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
  // Wall-clock time is much the same for all threads, so they are ordered by the rest of it.
  const unblocked = new Float64Array(profile.threads.length);
  for (const count of profile.counts) {
    if (count.event !== event) continue;
    periods[count.thread] += count.period;
    if (STATES[count.state - 1] !== "blocked") unblocked[count.thread] += count.period;
  }
  /** @type {(values: Float64Array, threads: Iterable<number>) => number} */
  const sumOf = (values, threads) => [...threads].reduce((sum, thread) => sum + values[thread], 0);
  const whole = sumOf(periods, periods.keys());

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

  const active = new Set([...periods.keys()].filter((index) => !profile.threads[index].idle));
  const idle = profile.threads.length - active.size;
  if (idle && sumOf(periods, active)) {
    menu.append(new Option(`All but ${counted(idle, "idle thread")}`, "active"));
    choices.set("active", active);
  }

  for (const [label, minSize, nameOf] of groupings) {
    /** @type {Map<string, Set<number>>} */
    const groups = new Map();
    profile.threads.forEach((thread, index) => {
      const name = nameOf(thread);
      if (periods[index]) groups.set(name, (groups.get(name) ?? new Set()).add(index));
    });
    const offers = [...groups]
      .filter(([, threads]) => threads.size >= minSize)
      .map(([name, threads]) => ({ name, threads, period: sumOf(periods, threads) }))
      .map((offer) => ({ ...offer, busy: sumOf(unblocked, offer.threads) }))
      .sort((a, b) => b.busy - a.busy || b.period - a.period);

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

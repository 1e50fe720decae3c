// SPDX-License-Identifier: GPL-3.0-or-later
// How a box looks. Its hue tells its kind of code, and for programs and libraries which image.
// Wall-clock time is coloured by state instead, and each kind of wait has a pattern too.

import { prepareCanvas } from "./dom.js";
import { formatCount } from "./format.js";
import { fitName } from "./names.js";
import { STATES } from "./profile.js";

/** @typedef {import("./names.js").Named} Named */

export const ROW_HEIGHT = 18;

const FONT = "12px system-ui, sans-serif";
const PADDING = 4;
const NARROWEST_LABEL = 26;
const NARROWEST_CROWD_LABEL = 80;
const UNDERLINE = 2;
const TILE = 6;
const IMAGE_HUES = [33, 12, 52, 22, 2, 43];

/** @param {number} length */
const snap = (length) => Math.round(length * devicePixelRatio) / devicePixelRatio;

/** @param {number} width Of a box, with the gap that parts it from the next. */
const withoutGap = (width) => width - (width > 3 ? 1 : 0);

/**
 * The busiest images get the hues that differ most.
 * @param {import("./selection.js").SampleSelection} selection
 */
function chooseHues({ profile, functionSelf }) {
  /** @type {Map<string, number>} */
  const periods = new Map();
  profile.functions.forEach(({ image, kind }, func) => {
    if (kind === "user") periods.set(image, (periods.get(image) ?? 0) + functionSelf.period[func]);
  });
  const ranked = [...periods].sort((a, b) => b[1] - a[1]);
  return new Map(ranked.map(([image], rank) => [image, IMAGE_HUES[rank % IMAGE_HUES.length]]));
}

export class Painter {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {import("./selection.js").SampleSelection} selection
   */
  constructor(canvas, selection) {
    this.canvas = canvas;
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.style = getComputedStyle(canvas);
    this.functions = selection.profile.functions;
    this.imageHues = chooseHues(selection);
    this.rootName = "all";
    /** @type {Map<string, string>} */
    this.theme = new Map();
    /** @type {(CanvasPattern | string)[]} As in STATES, once they are needed. */
    this.statePaints = [];
  }

  /**
   * @param {number} width
   * @param {number} height
   */
  begin(width, height) {
    prepareCanvas(this.canvas, width, height);
    this.context.textBaseline = "middle";
    this.theme.clear();
    this.statePaints = [];
  }

  /**
   * @param {import("./boxes.js").FlameNode} box
   * @param {number} x
   * @param {number} y
   * @param {number} width
   * @param {{matched: boolean, faded: boolean, change: number | null}} look
   *   In a comparison, the change goes from -1 for the deepest blue to 1 for the deepest red.
   */
  box({ func, period, byState }, x, y, width, { matched, faded, change }) {
    const showsStates = change === null && byState.some(Boolean);
    const { name, short, kind, inlined } = this.functions[func] ?? { name: this.rootName };
    this.context.globalAlpha = faded ? 0.3 : inlined && !matched && change === null ? 0.55 : 1;
    const colour = change === null ? this.colour(func) : this.changeColour(change);
    if (showsStates && !matched) this.fillStates(byState, period, x, y, width);
    else this.fill(matched ? this.themed("match") : colour, x, y, width, ROW_HEIGHT - 1);
    this.context.globalAlpha = faded ? 0.7 : 1;
    const text = showsStates && kind === "kernel" ? { name: `${name} [k]` } : { name, short };
    this.label(text, inlined ? `italic ${FONT}` : FONT, x, y, width);
  }

  /**
   * Stands for boxes too narrow to draw. A gap would look like their parent's own time.
   * @param {number} count
   * @param {number} x
   * @param {number} y
   * @param {number} width
   */
  crowd(count, x, y, width) {
    this.context.globalAlpha = 0.7;
    this.fill(this.themed("group"), x, y, width, ROW_HEIGHT - 1);
    if (width >= NARROWEST_CROWD_LABEL)
      this.label({ name: `${formatCount(count)} more` }, FONT, x, y, width);
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} width
   */
  underline(x, y, width) {
    this.context.globalAlpha = 1;
    this.fill(this.themed("trail"), x, y + ROW_HEIGHT - UNDERLINE, width, UNDERLINE);
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} width
   */
  outline(x, y, width) {
    this.context.globalAlpha = 1;
    this.context.strokeStyle = this.themed("text");
    this.context.lineWidth = 1.5;
    this.context.strokeRect(x + 0.75, y + 0.75, Math.max(width - 2.5, 1), ROW_HEIGHT - 2.5);
  }

  /**
   * @private
   * @param {string} name Of a custom property in the style sheet.
   */
  themed(name) {
    const value = this.theme.get(name) ?? this.style.getPropertyValue(`--${name}`);
    this.theme.set(name, value);
    return value;
  }

  /**
   * @private
   * @param {number} func
   */
  colour(func) {
    if (func < 0) return this.themed("group");
    const { kind, image } = this.functions[func];
    const hue = this.imageHues.get(image);
    if (kind !== "user" || hue === undefined) return this.themed(kind);
    // A slight difference between functions lets the eye follow one, and shows where it ends.
    const shift = ((func * 4) % 9) - 4;
    return `hsl(${hue + shift} ${this.themed("tone")})`;
  }

  /**
   * @private
   * @param {number} degree From -1 to 1.
   */
  changeColour(degree) {
    const neutral = this.themed("group");
    if (!degree) return neutral;
    const strength = Math.round(100 * Math.abs(degree));
    const full = this.themed(degree > 0 ? "grew" : "shrank");
    return `color-mix(in srgb, ${full} ${strength}%, ${neutral})`;
  }

  /**
   * Stripes for preempted time and dots for blocked time, as in the legend of page.css.
   * @private
   * @param {string} state
   */
  statePaint(state) {
    const tile = Object.assign(document.createElement("canvas"), { width: TILE, height: TILE });
    const context = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
    context.fillStyle = this.themed(state);
    context.fillRect(0, 0, TILE, TILE);
    context.fillStyle = this.themed("pattern");
    if (state === "blocked") context.fillRect(2, 2, 2, 2);
    for (let at = 0; state === "preempted" && at < TILE; at++)
      context.fillRect(at, TILE - 1 - at, 2, 1);
    return this.context.createPattern(tile, "repeat") ?? this.themed(state);
  }

  /**
   * Divides a box among the states, in proportion to their time.
   * @private
   * @param {number[]} byState
   * @param {number} period
   * @param {number} x
   * @param {number} y
   * @param {number} width
   */
  fillStates(byState, period, x, y, width) {
    const scale = withoutGap(width) / period;
    byState.forEach((part, state) => {
      const right = x + part * scale;
      if (!this.statePaints[state]) this.statePaints[state] = this.statePaint(STATES[state]);
      this.context.fillStyle = this.statePaints[state];
      this.context.fillRect(snap(x), snap(y), snap(right) - snap(x), snap(ROW_HEIGHT - 1));
      x = right;
    });
  }

  /**
   * Fills whole pixels of the screen, so that edges are sharp.
   * @private
   * @param {string} colour
   * @param {number} x
   * @param {number} y
   * @param {number} width
   * @param {number} height
   */
  fill(colour, x, y, width, height) {
    const right = x + withoutGap(width);
    this.context.fillStyle = colour;
    this.context.fillRect(snap(x), snap(y), snap(right) - snap(x), snap(height));
  }

  /**
   * @private
   * @param {Named} named
   * @param {string} font
   * @param {number} x
   * @param {number} y
   * @param {number} width
   */
  label(named, font, x, y, width) {
    if (width < NARROWEST_LABEL) return;
    const { context } = this;
    context.font = font;
    context.fillStyle = this.themed("text");
    context.fillText(fitName(context, named, width - 2 * PADDING), x + PADDING, y + ROW_HEIGHT / 2);
  }
}

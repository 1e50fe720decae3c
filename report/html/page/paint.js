// SPDX-License-Identifier: GPL-3.0-or-later
// How a box looks. Its hue tells its kind of code, and for programs and libraries which image.

export const ROW_HEIGHT = 18;

const FONT = "12px system-ui, sans-serif";
const PADDING = 4;
const NARROWEST_LABEL = 26;
const NARROWEST_LETTER = 3;
const IMAGE_HUES = [32, 12, 48, 356, 22, 58];

export class Painter {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {import("./profile.js").Func[]} functions
   */
  constructor(canvas, functions) {
    this.canvas = canvas;
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.style = getComputedStyle(canvas);
    this.functions = functions;
    /** @type {Map<string, number>} */
    this.imageHues = new Map();
    /** @type {Map<string, string>} */
    this.theme = new Map();
  }

  /**
   * Clears the canvas, and gives it one pixel for each of the screen's.
   * @param {number} width
   * @param {number} height
   */
  begin(width, height) {
    this.canvas.width = Math.round(width * devicePixelRatio);
    this.canvas.height = Math.round(height * devicePixelRatio);
    this.canvas.style.height = `${height}px`;
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.textBaseline = "middle";
    this.theme.clear();
  }

  /**
   * @param {number} func
   * @param {number} x
   * @param {number} y
   * @param {number} width
   * @param {{matched: boolean, faded: boolean}} state
   */
  box(func, x, y, width, { matched, faded }) {
    const { context } = this;
    const inlined = this.functions[func]?.inlined;
    const gap = width > 3 ? 1 : 0;
    context.globalAlpha = faded ? 0.3 : inlined && !matched ? 0.55 : 1;
    context.fillStyle = matched ? this.themed("match") : this.colour(func);
    context.fillRect(x, y, width - gap, ROW_HEIGHT - 1);
    if (width < NARROWEST_LABEL) return;

    const name = func < 0 ? "all" : this.functions[func].name;
    context.globalAlpha = faded ? 0.7 : 1;
    context.font = inlined ? `italic ${FONT}` : FONT;
    context.fillStyle = this.themed("text");
    context.fillText(this.fit(name, width - 2 * PADDING), x + PADDING, y + ROW_HEIGHT / 2);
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
    if (kind !== "user") return this.themed(kind);

    const hue = this.imageHues.get(image) ?? IMAGE_HUES[this.imageHues.size % IMAGE_HUES.length];
    this.imageHues.set(image, hue);
    // A slight difference between functions lets the eye follow one, and shows where it ends.
    const shift = ((func * 7) % 11) - 5;
    return `hsl(${hue + shift} ${this.themed("tone")})`;
  }

  /**
   * @private
   * @param {string} name
   * @param {number} room
   */
  fit(name, room) {
    let length = Math.min(name.length, Math.floor(room / NARROWEST_LETTER));
    for (;;) {
      const text = length < name.length ? `${name.slice(0, length)}…` : name;
      const { width } = this.context.measureText(text);
      if (width <= room || length === 0) return text;
      length = Math.floor((length * room) / width);
    }
  }
}

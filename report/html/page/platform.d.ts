// SPDX-License-Identifier: GPL-3.0-or-later
// What browsers have, and TypeScript before 5.1 does not declare.
declare class DecompressionStream extends TransformStream<Uint8Array, Uint8Array> {
  constructor(format: "deflate");
}

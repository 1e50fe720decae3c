// SPDX-License-Identifier: GPL-3.0-or-later
/* Builds real binaries in the scratch directory, and asks binutils what is in them. */
#pragma once

#include <string.h>

#include "libimage/image.h"
#include "tests/unit/support.h"

/* Runs a shell command, and tells whether it succeeded. */
PRINTF_LIKE(1, 2) bool shell(const char *format, ...);

#define assert_shell(...) assert_true(shell(__VA_ARGS__))

/* Writes program.c, in which the static function `hot` follows the exported `decoy`. */
void write_program(void);

/* `root` may be NULL. The image is identified, but not loaded yet. */
struct image *open_image(const char *path, const char *root);
struct image *load_image(const char *path);

/* These go through the real helper, with unwind tables. */
MUST_CHECK struct error *identify(struct image *image);
void load(struct image *image);

/* The range of a symbol, according to nm. */
struct image_function listed_symbol(const char *path, const char *name);

/* Gives "(unnamed)" for a range with no name, and "(none)" outside all ranges. */
const char *name_at(const struct image *image, uint64_t address);

/* Every byte of `range` must lie in a function with just that range, and with that `name`. */
void check_function(const struct image *image, struct image_function range, const char *name);

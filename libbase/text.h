// SPDX-License-Identifier: GPL-3.0-or-later
/* Text that came from outside: making it safe to show, and reading numbers from it. */
#pragma once

#include "libbase/buffer.h"

/*
 * Appends `text` as valid UTF-8 that no terminal acts on and that XML allows. Each byte of a
 * control character, a direction override or a malformed sequence becomes "\xNN".
 */
void text_escape(struct buffer *out, const char *text);

/* How many terminal columns `size` bytes of UTF-8 take, according to wcwidth(). */
size_t text_width(const char *text, size_t size);

/* Appends `word` so that a shell reads it back as one word, and with control characters escaped. */
void text_shell_quote(struct buffer *out, const char *word);

/* Appends two lower-case hex digits for each byte. */
void text_put_hex(struct buffer *out, const void *bytes, size_t size);

/* The part of `path` after its last slash. */
const char *text_base_name(const char *path);

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/*
 * Reads digits at *text and steps over them. Base 0 means decimal, or hex after "0x"; base 16 also
 * allows that prefix. Fails on overflow, and takes no sign or space.
 */
MUST_CHECK bool text_scan_u64(const char **text, unsigned base, uint64_t *value);

/* The same, where the number must be the whole text. */
MUST_CHECK bool text_to_u64(const char *text, unsigned base, uint64_t *value);

/*
 * Reads a point and its digits at *text, and steps over them. Returns that fraction multiplied by
 * `scale`, a power of ten, and rounded down; or 0 if there is none.
 */
uint64_t text_scan_fraction(const char **text, uint64_t scale);

/* Reads a finite decimal number that is not negative, such as "0.5". */
MUST_CHECK bool text_to_double(const char *text, double *value);

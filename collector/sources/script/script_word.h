// SPDX-License-Identifier: GPL-3.0-or-later
/* The words of a line of `perf script`. Often only its padding shows which field a word is. */
#pragma once

#include <string.h>

#include "libbase/text.h"

#define BLANKS " \t"
#define DIGITS "0123456789"

enum {
	COLUMN_WIDTH = 16,	     /* of 'addr', 'data_src', 'weight' and 'phys_addr' */
	IP_WIDTH = COLUMN_WIDTH + 1, /* perf puts a space or a tab before that column */
};

/* Past the last word of a line, the length is 0. */
struct word {
	const char *start;
	size_t length;
	size_t width; /* with the blanks before it */
};

static inline struct word word_at(const char *text)
{
	size_t blanks = strspn(text, BLANKS);
	size_t length = strcspn(text + blanks, BLANKS);
	return (struct word){ text + blanks, length, blanks + length };
}

static inline const char *word_end(struct word word)
{
	return word.start + word.length;
}

/* Where the blanks before the word begin. */
static inline const char *word_padding(struct word word)
{
	return word_end(word) - word.width;
}

static inline struct word word_after(struct word word)
{
	return word_at(word_end(word));
}

/* The last word of `line` that lies before `end`. */
static inline struct word word_before(const char *line, const char *end)
{
	while (end > line && strchr(BLANKS, end[-1]))
		end--;
	const char *start = end;
	while (start > line && !strchr(BLANKS, start[-1]))
		start--;
	const char *padding = start;
	while (padding > line && strchr(BLANKS, padding[-1]))
		padding--;
	return (struct word){ start, (size_t)(end - start), (size_t)(end - padding) };
}

/* Leaves `value` alone unless the whole word is a number. */
static inline bool word_to_number(struct word word, unsigned base, uint64_t *value)
{
	const char *at = word.start;
	uint64_t number;

	if (!text_scan_u64(&at, base, &number) || at != word_end(word))
		return false;
	*value = number;
	return true;
}

static inline bool word_is_number(struct word word, unsigned base)
{
	uint64_t ignored;
	return word_to_number(word, base, &ignored);
}

/* Whether it is a hexadecimal number that is padded to at least `width`. */
static inline bool word_is_column(struct word word, size_t width)
{
	return word.width >= width && word_is_number(word, 16);
}

/* Ends the line before the word and its padding. */
static inline void word_cut(char *line, struct word word)
{
	line[word_padding(word) - line] = '\0';
}

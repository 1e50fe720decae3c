// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/suggestions.h"

#include <ctype.h>
#include <string.h>

#include "libbase/buffer.h"

/* Only this much of a name is compared, which bounds the quadratic work. */
enum {
	MAX_COMPARED_BYTES = 96
};

static bool chars_match(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b) || (a == '-' && b == '_') ||
	       (a == '_' && b == '-');
}

/* Edit distance, where swapping two neighbours is one edit. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t a_length = strnlen(a, MAX_COMPARED_BYTES);
	size_t b_length = strnlen(b, MAX_COMPARED_BYTES);
	uint8_t cost[MAX_COMPARED_BYTES + 1][MAX_COMPARED_BYTES + 1];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				cost[i][j] = (uint8_t)(i + j);
				continue;
			}
			int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
			best = MIN(best, cost[i - 1][j - 1] + !chars_match(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && chars_match(a[i - 1], b[j - 2]) &&
			    chars_match(a[i - 2], b[j - 1]))
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = (uint8_t)best;
		}
	}
	return cost[a_length][b_length];
}

void suggestions_add_candidate(struct suggestions *suggestions, const char *name)
{
	size_t length = strnlen(suggestions->wanted, MAX_COMPARED_BYTES);
	size_t distance = edit_distance(suggestions->wanted, name);
	if (distance > (length + 2) / 3 && !(length > 2 && strcasestr(name, suggestions->wanted)))
		return;

	size_t rank = 0;
	for (; rank < suggestions->count && suggestions->matches[rank].distance <= distance;
	     rank++) {
		if (strcmp(suggestions->matches[rank].name, name) == 0)
			return;
	}
	if (rank == MAX_SUGGESTIONS)
		return;

	suggestions->count = MIN(suggestions->count + 1, MAX_SUGGESTIONS);
	for (size_t i = suggestions->count - 1; i > rank; i--)
		suggestions->matches[i] = suggestions->matches[i - 1];
	suggestions->matches[rank] = (struct suggestion){ name, distance };
}

struct error *suggestions_add_hint(const struct suggestions *suggestions, struct error *err)
{
	if (!suggestions->count)
		return err;

	AUTO_BUFFER struct buffer names = { 0 };
	for (size_t i = 0; i < suggestions->count; i++) {
		const char *separator = i == 0 ? "" : i + 1 < suggestions->count ? ", " : " or ";
		buffer_printf(&names, "%s'%s'", separator, suggestions->matches[i].name);
	}
	return error_hint(err, "did you mean %s?", buffer_text(&names));
}

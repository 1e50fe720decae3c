// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/names/elide.h"

#include <string.h>

#include "libbase/text.h"

#define ELLIPSIS "..."

enum {
	MAX_KEPT_DEPTH = 6
};

/* The length of a piece at `at` that is never split, and whose brackets enclose nothing. */
static size_t atom_length(const char *at)
{
	static const char *const atoms[] = {
		"operator<=>",
		"operator<<",
		"operator<",
		"operator>>",
		"operator>",
		"operator()",
		"(anonymous namespace)",
		"->",
		"()",
	};
	for (size_t i = 0; i < ARRAY_COUNT(atoms); i++) {
		if (text_starts_with(at, atoms[i]))
			return strlen(atoms[i]);
	}
	return 1;
}

/*
 * Elides all but `kept` levels of brackets. A leading '<', as in Rust's "<T as Trait>::f", holds
 * the type and is not counted.
 */
static void put_elided(const char *name, size_t kept, struct buffer *out)
{
	size_t depth = 0;

	for (const char *at = name + (*name == '<'); *at;) {
		if (at == name + 1 && *name == '<')
			buffer_put_u8(out, '<');
		size_t length = atom_length(at);
		if (length == 1 && depth && strchr(">)", *at))
			depth--;
		if (depth <= kept)
			buffer_put(out, at, length);
		if (length == 1 && strchr("<(", *at) && depth++ == kept)
			buffer_put_text(out, ELLIPSIS);
		at += length;
	}
}

void elide_name(const char *name, size_t room, struct buffer *out)
{
	AUTO_BUFFER struct buffer elided = { 0 };
	const char *text = name;

	for (size_t kept = MAX_KEPT_DEPTH + 1; kept > 0 && strlen(text) > room; kept--) {
		buffer_clear(&elided);
		put_elided(name, kept - 1, &elided);
		text = buffer_text(&elided);
	}
	out->failed |= elided.failed;

	if (strlen(text) > room) {
		text += strlen(text) - (room - strlen(ELLIPSIS));
		while ((*text & 0xc0) == 0x80)
			text++;
		buffer_put_text(out, ELLIPSIS);
	}
	buffer_put_text(out, text);
}

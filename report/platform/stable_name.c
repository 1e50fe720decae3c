// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/platform/stable_name.h"

#include <ctype.h>
#include <string.h>

#include "libbase/text.h"

#define HEX_DIGITS "0123456789abcdef"

enum {
	RUST_HASH_DIGITS = 16,
	MIN_CRATE_DIGITS = 12, /* a crate's hash has no leading zeroes */
};

/* Most suffixes need their number, since Go and Java have functions such as "mime.part". */
static const struct {
	const char *text;
	bool needs_number;
} clone_suffixes[] = {
	{ ".cold", false }, { ".localalias", false }, { ".constprop", true },
	{ ".isra", true },  { ".part", true },	      { ".lto_priv", true },
	{ ".llvm", true },  { ".__uniq", true },      { ".specialized", true },
};

/* Steps over as many suffixes as there are. */
static const char *skip_suffixes(const char *at)
{
	for (size_t i = 0; i < ARRAY_COUNT(clone_suffixes);) {
		const char *end = at;
		if (text_starts_with(at, clone_suffixes[i].text)) {
			end += strlen(clone_suffixes[i].text);
			if (end[0] == '.' && isxdigit((unsigned char)end[1]) &&
			    strchr(".])", end[1 + strspn(end + 1, HEX_DIGITS "ABCDEF")]))
				end += 1 + strspn(end + 1, HEX_DIGITS "ABCDEF");
			else if (clone_suffixes[i].needs_number)
				end = at;
		}
		i = end == at ? i + 1 : 0;
		at = end;
	}
	return at;
}

/* Steps over one piece that changes from build to build, if one starts here. */
static const char *skip_unstable(const char *at)
{
	if (*at == '.')
		return *skip_suffixes(at) ? at : at + strlen(at);
	if (text_starts_with(at, " [clone .") && strchr(at, ']'))
		return strchr(at, ']') + 1;
	if (text_starts_with(at, " (.") && strcmp(skip_suffixes(at + 2), ")") == 0)
		return at + strlen(at);
	if ((text_starts_with(at, "::h") || text_starts_with(at, "17h")) &&
	    strspn(at + 3, HEX_DIGITS) == RUST_HASH_DIGITS)
		return at + 3 + RUST_HASH_DIGITS;

	size_t digits = *at == '[' ? strspn(at + 1, HEX_DIGITS) : 0;
	return digits >= MIN_CRATE_DIGITS && at[1 + digits] == ']' ? at + digits + 2 : at;
}

void stable_name_put(struct buffer *out, const char *name)
{
	for (const char *at = name; *at;) {
		const char *next = at == name ? at : skip_unstable(at);
		if (next == at)
			buffer_put_u8(out, (uint8_t)*next++);
		at = next;
	}
}

// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/sample_filter.h"

#include <ctype.h>
#include <fnmatch.h>

#include "libbase/text.h"
#include "libimage/elf/types.h"

static void mangle(const char *name, struct buffer *out)
{
	while (*name) {
		size_t length = strcspn(name, ":");
		buffer_printf(out, "%zu%.*s", length, (int)length, name);
		name += length + strspn(name + length, ":");
	}
}

struct error *sample_filter_init(struct sample_filter *filter, const char *text)
{
	const char *colon = strchr(text, ':');

	*filter = (struct sample_filter){ 0 };
	if (!*text || colon == text || (colon && !colon[1]))
		return error_usage("--filter takes IMAGE or IMAGE:SYMBOL, not '%s'", text);
	filter->image = strndup(text, strcspn(text, ":"));
	TRY_ALLOC(filter->image);

	/* The kernel reports real paths. */
	char *real = strchr(filter->image, '/') ? realpath(filter->image, NULL) : NULL;
	if (real) {
		free(filter->image);
		filter->image = real;
	}
	if (!colon)
		return NULL;
	filter->symbol = strdup(colon + 1);
	TRY_ALLOC(filter->symbol);
	mangle(filter->symbol, &filter->mangled);
	return buffer_check(&filter->mangled);
}

void sample_filter_deinit(struct sample_filter *filter)
{
	free(TAKE(filter->image));
	free(TAKE(filter->symbol));
	buffer_deinit(&filter->mangled);
	table_deinit(&filter->results);
}

void sample_filter_reset(struct sample_filter *filter)
{
	table_clear(&filter->results);
}

static bool matches_image(const char *pattern, const char *path)
{
	const char *name = strchr(pattern, '/') ? path : text_base_name(path);

	/* Users type "libz" or "libz.so" for a file that is called libz.so.1.2.13. */
	const char *rest = text_starts_with(name, pattern) ? name + strlen(pattern) : NULL;
	if (rest &&
	    (!*rest || text_starts_with(rest, ".so") || (*rest == '.' && strstr(pattern, ".so"))))
		return true;
	return *pattern != '[' && fnmatch(pattern, name, 0) == 0;
}

/* The collector has no demangler, but a qualified name without arguments is easy to mangle. */
static bool matches_mangled(const char *wanted, const char *name)
{
	if (!text_starts_with(name, "_Z"))
		return false;

	bool is_nested = name[2] == 'N';
	name += strlen("_Z");
	name += strspn(name, "NKL");
	if (!text_starts_with(name, wanted))
		return false;

	const char *rest = name + strlen(wanted);
	/*
	 * A further component means another name, unless it is the hash ("17h...") that Rust
	 * appends.
	 */
	return !is_nested || !isdigit((unsigned char)*rest) || text_starts_with(rest, "17h");
}

static bool matches_symbol(struct sample_filter *filter, const char *name)
{
	/* Split parts and clones, such as "f.cold", count as the function itself. */
	size_t length = strlen(filter->symbol);
	if (strncmp(name, filter->symbol, length) == 0 && name[length] == '.')
		return true;
	return *name && (fnmatch(filter->symbol, name, 0) == 0 ||
			 matches_mangled(buffer_text(&filter->mangled), name));
}

static bool matches_any_name(struct sample_filter *filter, const struct profile *profile,
			     symbol_id id)
{
	const struct profile_symbol *symbol = &profile->symbols.items[id];
	const char *folded[FOLDED_MAX_NAMES];
	for (size_t i = profile_get_folded(profile, symbol, folded, ARRAY_COUNT(folded)); i--;) {
		if (matches_symbol(filter, folded[i]))
			return true;
	}
	return matches_symbol(filter, profile_text(profile, symbol->name));
}

struct error *sample_filter_matches(struct sample_filter *filter, const struct profile *profile,
				    frame_id frame, bool *matches)
{
	const struct filter_location location = { profile->frames.items[frame].image,
						  profile->frames.items[frame].symbol };
	uint32_t known = filter->results.count;
	struct filter_result *result = table_intern(&filter->results, &location);
	TRY_ALLOC(result);

	if (filter->results.count > known &&
	    matches_image(filter->image,
			  profile_text(profile, profile->images.items[location.image].path))) {
		filter->saw_image = true;
		result->matches =
			!filter->symbol || matches_any_name(filter, profile, location.symbol);
	}
	*matches = result->matches;
	return NULL;
}

// SPDX-License-Identifier: GPL-3.0-or-later
/* The names and globs by which a user chooses things, and lists of them. */
#pragma once

#include "report/names/names.h"

/* The items of comma lists, each once, in the order given. */
struct word_list {
	struct string_pool words;
};

static inline size_t word_list_count(const struct word_list *list)
{
	return list->words.strings.count;
}

bool word_lists_are_equal(const struct word_list *a, const struct word_list *b);

/* Adds the items of the comma list `text`, which was given to `option`. */
MUST_CHECK struct error *comma_list_parse(struct string_pool *items, const char *option,
					  const char *text);

/* Whether `pattern` is `name`, or a glob that matches it. */
bool pattern_matches(const char *pattern, const char *name);

/* Whether `pattern` matches the cgroup at `path` or one above it. A leading slash anchors it. */
bool pattern_matches_cgroup(const char *pattern, const char *path);

/* Whether `pattern` is the function's name in any of its forms, or a glob that matches one. */
bool pattern_matches_function(const char *pattern, const struct function *function);

/* The same, but a glob must match a name as it is shown. Otherwise "_*" would match all of C++. */
bool pattern_matches_frame(const char *pattern, const struct function *function);

bool word_list_matches_function(const struct word_list *patterns, const struct function *function);

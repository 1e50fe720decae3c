// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/patterns.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>

#include "libbase/text.h"

/* The '<' and '>' in names such as "operator<<" and "operator->" are not brackets. */
static size_t operator_length(const char *at)
{
	static const char keyword[] = "operator";

	return text_starts_with(at, keyword)
		       ? strlen(keyword) + strspn(at + strlen(keyword), "<>=-")
		       : 0;
}

/*
 * The length of the bracketed text at `start`, brackets included. Returns 0 if no bracket opens
 * there, or if it is never closed.
 */
static size_t brackets_length(const char *start)
{
	size_t depth = 0;

	for (const char *at = start; *at; at += MAX(operator_length(at), 1)) {
		depth += *at == '(' || *at == '<';
		if (!depth)
			break;
		if ((*at == ')' || *at == '>') && !--depth)
			return (size_t)(at + 1 - start);
	}
	return 0;
}

/* Steps over one item. A comma belongs to it after a backslash, or in brackets: "f(int, int)". */
static void scan_word(const char **text, struct buffer *word)
{
	const char *at = *text;

	for (const char *brackets_end = at; *at && (*at != ',' || at < brackets_end); at++) {
		if (at >= brackets_end)
			brackets_end = at + operator_length(at) + brackets_length(at);
		at += at[0] == '\\' && at[1] == ',';
		buffer_put_u8(word, (uint8_t)*at);
	}
	*text = at;
}

struct error *comma_list_parse(struct string_pool *items, const char *option, const char *text)
{
	AUTO_BUFFER struct buffer word = { 0 };
	const char *at = text;

	do {
		at += strspn(at, " ");
		buffer_clear(&word);
		scan_word(&at, &word);
		TRY(buffer_check(&word));
		if (!word.bytes.count)
			return error_usage("%s takes names with commas between them, not '%s'",
					   option, text);
		string_id id;
		TRY(string_pool_add_bytes(items, word.bytes.items, word.bytes.count, &id));
	} while (*at++);
	return NULL;
}

bool pattern_matches(const char *pattern, const char *name)
{
	/* Try a literal match first: names such as C++'s and "[kernel]" contain '*' and '['. */
	return strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0;
}

/* systemd's names hold backslashes, as in "a\x2db.slice". */
static bool matches_leading_groups(const char *pattern, const char *path)
{
	const char *rest = text_starts_with(path, pattern) ? path + strlen(pattern) : NULL;
	return (rest && (!*rest || *rest == '/')) ||
	       fnmatch(pattern, path, FNM_PATHNAME | FNM_LEADING_DIR | FNM_NOESCAPE) == 0;
}

bool pattern_matches_cgroup(const char *pattern, const char *path)
{
	if (*path != '/')
		return false;

	char groups[PATH_MAX];
	size_t length = strlen(pattern);
	while (length && pattern[length - 1] == '/')
		length--;
	snprintf(groups, sizeof(groups), "%.*s", (int)length, pattern);
	if (*pattern == '/')
		return matches_leading_groups(groups, path);
	for (; path; path = strchr(path + 1, '/')) {
		if (matches_leading_groups(groups, path + 1))
			return true;
	}
	return false;
}

static bool matches_label(const char *pattern, const char *label)
{
	bool lacks_only_parameters =
		text_starts_with(label, pattern) && label[strlen(pattern)] == '(';
	return lacks_only_parameters || pattern_matches(pattern, label);
}

static bool matches_shown_name(const char *pattern, const struct function *function)
{
	return matches_label(pattern, function->label) ||
	       (function->bare_name && pattern_matches(pattern, function->bare_name));
}

bool pattern_matches_function(const char *pattern, const struct function *function)
{
	for (const char *name = function->spellings; name && *name; name += strlen(name) + 1) {
		if (matches_label(pattern, name))
			return true;
	}
	return matches_shown_name(pattern, function) ||
	       (function->raw_name && pattern_matches(pattern, function->raw_name));
}

bool pattern_matches_frame(const char *pattern, const struct function *function)
{
	for (const char *raw = function->spellings; raw && *raw;) {
		const char *shown = raw + strlen(raw) + 1;
		if (strcmp(pattern, raw) == 0 || matches_label(pattern, shown))
			return true;
		raw = shown + strlen(shown) + 1;
	}
	return matches_shown_name(pattern, function) ||
	       (function->raw_name && strcmp(pattern, function->raw_name) == 0);
}

bool word_list_matches_function(const struct word_list *patterns, const struct function *function)
{
	FOR_EACH(pattern, &patterns->words.strings) {
		if (pattern_matches_function(pattern->text, function))
			return true;
	}
	return false;
}

bool word_lists_are_equal(const struct word_list *a, const struct word_list *b)
{
	if (word_list_count(a) != word_list_count(b))
		return false;
	for (size_t i = 0; i < word_list_count(a); i++) {
		if (strcmp(a->words.strings.items[i].text, b->words.strings.items[i].text) != 0)
			return false;
	}
	return true;
}

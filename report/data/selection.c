// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/selection.h"

#include <fnmatch.h>
#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#include "libbase/nearest.h"
#include "libbase/text.h"
#include "libsession/directory.h"

enum {
	OPTION_SESSION_DIR = 1 << 16,
	OPTION_INCLUDE_SYMBOLS,
	OPTION_EXCLUDE_SYMBOLS,
	OPTION_DEMANGLE,
	OPTION_LONG_FILENAMES,
	OPTION_NO_INLINE,
};

const struct poptOption selection_options[] = {
	{ "session-dir", 0, POPT_ARG_STRING, NULL, OPTION_SESSION_DIR,
	  "where the sessions are (default: " SESSION_DEFAULT_DIRECTORY ")", "DIR" },
	{ "include-symbols", 'i', POPT_ARG_STRING, NULL, OPTION_INCLUDE_SYMBOLS,
	  "keep only these functions; globs work", "NAME,..." },
	{ "exclude-symbols", 'e', POPT_ARG_STRING, NULL, OPTION_EXCLUDE_SYMBOLS,
	  "leave out these functions; globs work", "NAME,..." },
	{ "demangle", 'D', POPT_ARG_STRING, NULL, OPTION_DEMANGLE,
	  "none, normal (the default), or smart to shorten the C++ library's types", "STYLE" },
	{ "long-filenames", 'f', POPT_ARG_NONE, NULL, OPTION_LONG_FILENAMES, "show whole paths",
	  NULL },
	{ "no-inline", 0, POPT_ARG_NONE, NULL, OPTION_NO_INLINE,
	  "leave inlined functions out of stacks", NULL },
	POPT_TABLEEND,
};

void selection_deinit(struct selection *selection)
{
	string_pool_deinit(&selection->sessions.words);
	string_pool_deinit(&selection->events.words);
	string_pool_deinit(&selection->cgroups.words);
	string_pool_deinit(&selection->included_symbols.words);
	string_pool_deinit(&selection->excluded_symbols.words);
}

/* Steps over one item. A comma belongs to it after a backslash, or in brackets: "f(int, int)". */
static void scan_word(const char **text, struct buffer *word)
{
	size_t depth = 0;
	const char *at = *text;

	for (; *at && (*at != ',' || depth); at++) {
		if (at[0] == '\\' && at[1] == ',')
			at++;
		else if (*at == '(' || *at == '<')
			depth++;
		else if ((*at == ')' || *at == '>') && depth)
			depth--;
		buffer_put_u8(word, (uint8_t)*at);
	}
	*text = at;
}

static struct error *word_list_parse(struct word_list *list, const char *option, const char *text)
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
		TRY(string_pool_add_bytes(&list->words, word.bytes.items, word.bytes.count, &id));
	} while (*at++);
	return NULL;
}

static struct error *parse_demangling(const char *argument, enum demangling *demangling)
{
	static const char *const names[] = {
		[DEMANGLE_NORMAL] = "normal",
		[DEMANGLE_NONE] = "none",
		[DEMANGLE_SMART] = "smart",
	};
	size_t index;
	TRY(command_choice("--demangle", argument, names, ARRAY_COUNT(names), &index));
	*demangling = (enum demangling)index;
	return NULL;
}

struct error *selection_take_option(struct selection *selection, int key, const char *argument)
{
	switch (key) {
	case OPTION_SESSION_DIR:
		selection->directory = argument;
		return *argument ? NULL : error_usage("--session-dir needs a directory");
	case OPTION_INCLUDE_SYMBOLS:
		return word_list_parse(&selection->included_symbols, "--include-symbols", argument);
	case OPTION_EXCLUDE_SYMBOLS:
		return word_list_parse(&selection->excluded_symbols, "--exclude-symbols", argument);
	case OPTION_DEMANGLE:
		return parse_demangling(argument, &selection->style.demangling);
	case OPTION_LONG_FILENAMES:
		selection->style.long_paths = true;
		return NULL;
	case OPTION_NO_INLINE:
		selection->style.omits_inlines = true;
		return NULL;
	default:
		abort();
	}
}

static struct error *take_specification(struct selection *selection, const char *text)
{
	const struct {
		const char *tag;
		struct word_list *list;
	} kinds[] = {
		{ "session:", &selection->sessions },
		{ "event:", &selection->events },
		{ "cgroup:", &selection->cgroups },
	};

	AUTO_FREE char *tag = strndup(text, strcspn(text, ":") + 1);
	TRY_ALLOC(tag);
	struct nearest nearest = { .wanted = tag };
	for (size_t i = 0; i < ARRAY_COUNT(kinds); i++) {
		if (strcmp(tag, kinds[i].tag) == 0)
			return word_list_parse(kinds[i].list, tag, text + strlen(tag));
		nearest_offer(&nearest, kinds[i].tag);
	}
	struct error *err = error_usage("'%s' is not a profile specification", text);
	return nearest_suggest(
		&nearest,
		error_remedy(
			err,
			"name a session as session:NAME, and its directory with --session-dir"));
}

struct error *selection_take_operands(struct selection *selection, const struct command_line *line)
{
	for (size_t i = 0; i < line->operand_count; i++)
		TRY(take_specification(selection, line->operands[i]));
	return NULL;
}

const char *selection_directory(const struct selection *selection)
{
	return selection->directory ? selection->directory : SESSION_DEFAULT_DIRECTORY;
}

/* A name without a slash lies in `directory`, whose own name is no glob. */
static struct error *expand_session(const char *directory, const char *name,
				    struct string_pool *names)
{
	bool is_path = strchr(name, '/') != NULL;
	AUTO_BUFFER struct buffer literal = { 0 };
	AUTO_BUFFER struct buffer pattern = { 0 };
	if (!is_path) {
		buffer_printf(&literal, "%s/", directory);
		for (const char *at = buffer_text(&literal); *at; at++)
			buffer_printf(&pattern, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
	}
	buffer_put_text(&literal, name);
	buffer_put_text(&pattern, name);

	string_id id;
	if (!strpbrk(name, "*?[") || access(buffer_text(&literal), F_OK) == 0)
		return string_pool_add(names, name, &id);

	CLEANUP(globfree) glob_t found = { 0 };
	int status = glob(buffer_text(&pattern), GLOB_MARK, NULL, &found);
	TRY_ALLOC(status != GLOB_NOSPACE && !pattern.failed && !literal.failed);
	bool has_match = false;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i];
		if (text_ends_with(path, "/"))
			continue;
		has_match = true;
		TRY(string_pool_add(names, is_path ? path : text_base_name(path), &id));
	}
	/* Opening it will fail, and say why. */
	return has_match ? NULL : string_pool_add(names, name, &id);
}

struct error *selection_list_sessions(const struct selection *selection, struct string_pool *names)
{
	const char *directory = selection_directory(selection);
	if (!word_list_count(&selection->sessions))
		return expand_session(directory, SESSION_CURRENT, names);
	FOR_EACH(name, &selection->sessions.words.strings)
		TRY(expand_session(directory, name->text, names));
	return NULL;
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

static bool pattern_matches(const char *pattern, const char *name)
{
	/* C++ names hold '*' and '[', so a pattern is first tried as it stands. */
	return strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0;
}

bool pattern_matches_function(const char *pattern, const struct function *function)
{
	bool lacks_only_parameters = text_starts_with(function->label, pattern) &&
				     function->label[strlen(pattern)] == '(';
	return lacks_only_parameters || pattern_matches(pattern, function->label) ||
	       (function->raw_name && pattern_matches(pattern, function->raw_name));
}

bool word_list_matches_function(const struct word_list *patterns, const struct function *function)
{
	FOR_EACH(pattern, &patterns->words.strings) {
		if (pattern_matches_function(pattern->text, function))
			return true;
	}
	return false;
}

bool selection_filters_symbols(const struct selection *selection)
{
	return word_list_count(&selection->included_symbols) ||
	       word_list_count(&selection->excluded_symbols);
}

bool selection_admits_function(const struct selection *selection, const struct function *function)
{
	if (word_list_matches_function(&selection->excluded_symbols, function))
		return false;
	return !word_list_count(&selection->included_symbols) ||
	       word_list_matches_function(&selection->included_symbols, function);
}

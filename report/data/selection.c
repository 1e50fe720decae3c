// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/selection.h"

#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#include "libbase/text.h"
#include "libsession/directory.h"

enum {
	OPTION_SESSION_DIR = 1 << 16,
	OPTION_INCLUDE_SYMBOLS,
	OPTION_EXCLUDE_SYMBOLS,
	OPTION_DEMANGLE,
	OPTION_LONG_FILENAMES,
	OPTION_NO_INLINE,
	OPTION_EXCLUDE_DEPENDENT,
	OPTION_IMAGE_PATH,
	OPTION_ROOT,
	OPTION_TIME,
};

const struct poptOption selection_options[] = {
	{ "session-dir", 0, POPT_ARG_STRING, NULL, OPTION_SESSION_DIR,
	  "where the sessions are (default: " SESSION_DEFAULT_DIRECTORY ")", "DIR" },
	{ "include-symbols", 'i', POPT_ARG_STRING, NULL, OPTION_INCLUDE_SYMBOLS,
	  "keep only these functions; globs work", "NAME,..." },
	{ "exclude-symbols", 'e', POPT_ARG_STRING, NULL, OPTION_EXCLUDE_SYMBOLS,
	  "leave out these functions; globs work", "NAME,..." },
	{ "exclude-dependent", 'x', POPT_ARG_NONE, NULL, OPTION_EXCLUDE_DEPENDENT,
	  "leave out the libraries and kernel code that applications ran", NULL },
	{ "time", 0, POPT_ARG_STRING, NULL, OPTION_TIME,
	  "keep only the samples of these seconds; with a +, counted from the first sample",
	  "FROM-TO" },
	{ "image-path", 'p', POPT_ARG_STRING, NULL, OPTION_IMAGE_PATH,
	  "also look for binaries and debug files in and below these directories", "DIR,..." },
	{ "root", 'R', POPT_ARG_STRING, NULL, OPTION_ROOT,
	  "look for binaries and debug files in this copy of a file system first", "DIR" },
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
	for (size_t kind = 0; kind < SPEC_KINDS; kind++)
		string_pool_deinit(&selection->specifications[kind].words);
	free(TAKE(selection->archived_sessions));
	string_pool_deinit(&selection->image_path.words);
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

struct error *word_list_parse(struct word_list *list, const char *option, const char *text)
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

static struct error *check_directory(const char *option, const char *path)
{
	struct stat status;
	int problem = stat(path, &status) < 0 ? errno : S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
	return problem ? error_errno(problem, "cannot search '%s' for %s", path, option) : NULL;
}

static struct error *take_image_path(struct selection *selection, const char *argument)
{
	TRY(word_list_parse(&selection->image_path, "--image-path", argument));
	FOR_EACH(directory, &selection->image_path.words.strings)
		TRY(check_directory("--image-path", directory->text));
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
	case OPTION_EXCLUDE_DEPENDENT:
		selection->excludes_dependents = true;
		return NULL;
	case OPTION_TIME:
		selection->wants_trace = true;
		return time_range_parse(&selection->time, argument);
	case OPTION_IMAGE_PATH:
		return take_image_path(selection, argument);
	case OPTION_ROOT:
		selection->root = argument;
		return check_directory("--root", argument);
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

const char *selection_directory(const struct selection *selection)
{
	if (selection->archived_sessions)
		return selection->archived_sessions;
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

bool pattern_matches(const char *pattern, const char *name)
{
	/* Names hold '*' and '[', as do C++'s and "[kernel]", so first try it as it stands. */
	return strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0;
}

static bool is_excluded(const struct selection *selection, const char *session)
{
	FOR_EACH(pattern, &selection->specifications[SPEC_SESSION_EXCLUDE].words.strings) {
		const char *name = strchr(pattern->text, '/') ? session : text_base_name(session);
		if (pattern_matches(pattern->text, name))
			return true;
	}
	return false;
}

struct error *selection_list_sessions(const struct selection *selection, struct string_pool *names)
{
	const struct word_list *wanted = &selection->specifications[SPEC_SESSION];
	const char *directory = selection_directory(selection);
	CLEANUP(string_pool_deinit) struct string_pool found = { 0 };

	if (!word_list_count(wanted))
		TRY(expand_session(directory, selection->archived_sessions ? "*" : SESSION_CURRENT,
				   &found));
	FOR_EACH(name, &wanted->words.strings)
		TRY(expand_session(directory, name->text, &found));

	string_id id = 0;
	FOR_EACH(name, &found.strings) {
		if (!is_excluded(selection, name->text))
			TRY(string_pool_add(names, name->text, &id));
	}
	return id ? NULL
		  : error_remedy(error_new("session-exclude: leaves no session"),
				 "exclude less, or start from all sessions with 'session:*'");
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

// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * What the user asks of every subcommand that reads sessions: which sessions, which of their
 * samples, and in what style of names. All zeroes is the whole of the current session.
 */
#pragma once

#include "libbase/command.h"
#include "report/names/names.h"

/* The items of comma lists, each once, in the order given. */
struct word_list {
	struct string_pool words;
};

/* What --include-symbols and --exclude-symbols are held against. The subcommand chooses. */
enum symbol_scope {
	SCOPE_LEAF,  /* the function that a sample fell in; stacks play no part */
	SCOPE_STACK, /* every function of a sample's stack */
	SCOPE_ROWS,  /* the entries of a view of stacks; every sample still counts */
};

struct selection {
	const char *directory; /* NULL for the default */
	struct word_list sessions;
	struct word_list events;
	struct word_list cgroups;
	struct word_list included_symbols;
	struct word_list excluded_symbols;
	enum symbol_scope scope;
	struct name_style style;
};

void selection_deinit(struct selection *selection);

/* For a subcommand to include in its own table. Its keys lie above any that a subcommand uses. */
extern const struct poptOption selection_options[];

/* `argument` must outlive the selection. */
MUST_CHECK struct error *selection_take_option(struct selection *selection, int key,
					       const char *argument);

/* Takes the operands as profile specifications, such as "session:previous". */
MUST_CHECK struct error *selection_take_operands(struct selection *selection,
						 const struct command_line *line);

/* The session directory that was named, or the default. */
const char *selection_directory(const struct selection *selection);

/* Adds the sessions' names to `names`, each glob's matches in alphabetical order. */
MUST_CHECK struct error *selection_list_sessions(const struct selection *selection,
						 struct string_pool *names);

/* Whether `pattern` matches the cgroup at `path` or one above it. A leading slash anchors it. */
bool pattern_matches_cgroup(const char *pattern, const char *path);

bool selection_filters_symbols(const struct selection *selection);
bool selection_admits_function(const struct selection *selection, const struct function *function);

bool word_list_matches_function(const struct word_list *patterns, const struct function *function);

/* Whether `pattern` is the function's name in any of its forms, or a glob that matches one. */
bool pattern_matches_function(const char *pattern, const struct function *function);

static inline size_t word_list_count(const struct word_list *list)
{
	return list->words.strings.count;
}

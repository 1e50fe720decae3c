// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * What the user asks of every subcommand that reads sessions: which sessions, which of their
 * samples, and in what style of names. All zeroes is the whole of the current session.
 */
#pragma once

#include "libbase/command.h"
#include "report/data/patterns.h"
#include "report/data/time_range.h"
#include "report/data/wall_range.h"
#include "report/debug/sandbox.h"

/* What --include-symbols and --exclude-symbols are matched against. The subcommand chooses. */
enum symbol_scope {
	SCOPE_LEAF,  /* the function that a sample fell in; stacks play no part */
	SCOPE_STACK, /* every function of a sample's stack */
	SCOPE_ROWS,  /* the entries of a view of stacks; every sample still counts */
};

/* What a report's rows say about the place where a sample fell. */
struct leaf_keys {
	bool has_function; /* the innermost function, which may be inlined */
	bool has_line;
	bool has_only_line; /* no function is named */
};

/* Numbers from `first` to `last`, both included. */
struct number_range {
	uint64_t first;
	uint64_t last;
};

/* The kinds of profile specification. */
enum specification {
	SPEC_ARCHIVE,
	SPEC_SESSION,
	SPEC_SESSION_EXCLUDE,
	SPEC_IMAGE,
	SPEC_IMAGE_EXCLUDE,
	SPEC_LIB_IMAGE,
	SPEC_LIB_IMAGE_EXCLUDE,
	SPEC_EVENT,
	SPEC_COUNT,
	SPEC_UNIT_MASK,
	SPEC_CPU,
	SPEC_TGID,
	SPEC_TID,
	SPEC_CGROUP,
	SPEC_STATE,
	SPEC_COMM,
	SPEC_USER,
	SPEC_KINDS,
};

struct selection {
	const char *directory;	 /* NULL for the default */
	const char *root;	 /* may be NULL */
	struct sandbox *sandbox; /* what root may still do once it parses binaries */
	struct word_list image_path;
	struct word_list specifications[SPEC_KINDS];
	char *archived_sessions; /* the session directory of archive:, or NULL */
	bool excludes_dependents;
	struct word_list included_symbols;
	struct word_list excluded_symbols;
	struct word_list focus;
	struct word_list shown_frames;
	struct word_list hidden_frames;
	struct time_range time;
	struct wall_range wall;
	uint64_t interval;    /* if not 0, the counts are split into intervals of this length */
	bool shows_clock;     /* and those are shown by the wall clock */
	bool wants_timeline;  /* split them at an automatic interval, if all have times */
	bool splits_sessions; /* each session has its own tasks, and so its own counts */
	bool wants_trace;     /* the subcommand shows single samples */
	bool keeps_times;     /* it shows whatever times there are: see timed_samples.h */
	bool keeps_recorded_names; /* no debug file is sought for stripped code */
	bool charges_call_sites;   /* a wait counts as a sample in the call that waited */
	enum symbol_scope scope;
	struct leaf_keys leaf_keys;
	struct name_style style;
	bool acts_as_oprofile; /* the subcommand was started under one of OProfile's names */
	const char *side_name; /* in a comparison, "before" or "after"; otherwise NULL */
};

void selection_deinit(struct selection *selection);

/* For a subcommand to include in its own table. Its keys lie above any that a subcommand uses. */
extern const struct poptOption selection_options[];

/* `argument` must outlive the selection. */
MUST_CHECK struct error *selection_take_option(struct selection *selection, int key,
					       const char *argument);

/* Whether the option chooses samples or files, which each side of a comparison may do its way. */
bool selection_option_is_per_side(int key);

/* Prints and destroys `err`, if there is one. In a comparison, it names the side. */
void selection_warn(const struct selection *selection, struct error *err);

/* Takes the operands as profile specifications, such as "session:previous". */
MUST_CHECK struct error *selection_take_operands(struct selection *selection,
						 const struct command_line *line);

/* Takes one of them. */
MUST_CHECK struct error *selection_take_specification(struct selection *selection,
						      const char *text);

/* Fails if `path`, given where no session belongs, seems meant for --session-dir. */
MUST_CHECK struct error *selection_check_misplaced(const struct selection *selection,
						   const char *path);

/* Such as "image:". */
const char *specification_tag(enum specification kind);

/* Reads "7", "0x1f", "2-5" or "all". */
MUST_CHECK bool number_range_parse(const char *text, struct number_range *range);

/* The directory that archive: names, or NULL. */
const char *selection_archive(const struct selection *selection);

/* The session directory that was named, or the default. */
const char *selection_directory(const struct selection *selection);

/* Whether samples are selected or grouped by their time. */
bool selection_uses_times(const struct selection *selection);

/* Whether --show-frames or --hide-frames is given. */
bool selection_filters_frames(const struct selection *selection);

/* Whether the result depends on samples' callers: by its scope, its --focus or its frames. */
bool selection_uses_stacks(const struct selection *selection);

bool selection_filters_symbols(const struct selection *selection);
bool selection_matches_function(const struct selection *selection, const struct function *function);

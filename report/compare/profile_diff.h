// SPDX-License-Identifier: GPL-3.0-or-later
/* Two datasets of the same event, with their files and functions matched to each other. */
#pragma once

#include "report/compare/gaps.h"
#include "report/compare/side.h"
#include "report/data/warnings.h"

/* An index among a diff's files or functions. */
typedef uint32_t match_id;

/* An image or an application, on one side or on both. */
struct matched_file {
	string_id paths[SIDES];
	bool is_on[SIDES];
	bool is_program;
	const char *path; /* `path` and `label` come from the after side, if it has the file */
	const char *label;
};

/* A function, with its clones, on one side or on both. Ids are among the diff's `texts`. */
struct matched_function {
	struct match_key {
		struct elf_vaddr start; /* of unsymbolized code only, as is `build` */
		string_id build;
		string_id name;
		match_id file;
		uint32_t kind; /* FUNCTION_TRUNCATED, or else FUNCTION_COMPILED */
	} key;
	const char *label;
	bool is_unmatchable; /* it is unsymbolized, and the other side lacks its build */
};

/* An interpreted function's name with only the base name of its file. Ids are among `texts`. */
struct portable_name {
	string_id text;
	const char *labels[SIDES];
	bool is_ambiguous; /* on one side, it stands for functions in several directories */
};

struct diff_side {
	struct dataset data;
	struct warnings warnings;
	struct error *mismatch; /* why the selection matches nothing on this side, or NULL */
	event_id event;
	match_id *files;	  /* by the string id of a path */
	string_id *builds;	  /* by image id */
	VECTOR(match_id) matches; /* by function id */
};

/* Starts as all zeroes, but for `drift_percent` and `merges_unit_masks`. It must not move. */
struct profile_diff {
	double drift_percent; /* see struct significance_options */
	bool merges_unit_masks;
	struct diff_side sides[SIDES];
	struct gaps gaps[SIDES];
	VECTOR(struct matched_file) files;
	TABLE(struct match_key, struct matched_function) matches;
	TABLE(string_id, struct portable_name) portable_names;
	struct string_pool texts;
};

void profile_diff_deinit(struct profile_diff *diff);

/* Fills `portable_names` for a side. Call it for both before any function is matched. */
MUST_CHECK struct error *profile_diff_shorten_names(struct profile_diff *diff, enum side side);

/* Extends a side's `matches` to every function that has been named so far. */
MUST_CHECK struct error *profile_diff_match_functions(struct profile_diff *diff, enum side side);

const struct profile_event *profile_diff_event(const struct profile_diff *diff, enum side side);
const char *profile_diff_event_name(const struct profile_diff *diff, enum side side);

static inline bool profile_diff_is_wall(const struct profile_diff *diff)
{
	return profile_diff_event(diff, SIDE_AFTER)->flags & EVENT_WALL;
}

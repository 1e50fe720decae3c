// SPDX-License-Identifier: GPL-3.0-or-later
/* Two datasets of one event, and what in the one is the same as what in the other. */
#pragma once

#include "report/compare/gaps.h"
#include "report/compare/side.h"
#include "report/data/caveats.h"

/* An index among a pair's files or routines. */
typedef uint32_t match_id;

/* An image or an application, on one side or on both. */
struct matched_file {
	string_id paths[SIDES];
	bool is_on[SIDES];
	bool is_program;
	const char *path; /* these two are the later side's, where it is on both */
	const char *label;
};

/* A function, with its clones, on one side or on both. Ids are among the pair's `texts`. */
struct paired_routine {
	struct paired_key {
		struct elf_vaddr start; /* of nameless code only, as is `build` */
		string_id build;
		string_id name;
		match_id file;
		uint32_t kind; /* FUNCTION_TRUNCATED, or else FUNCTION_COMPILED */
	} key;
	const char *label;
	bool is_unmatchable; /* it is nameless, and the other side lacks its build */
};

struct pair_side {
	struct dataset data;
	struct caveats caveats;
	struct error *mismatch; /* why the selection matches nothing on this side, or NULL */
	event_id event;
	match_id *files;	   /* by the string id of a path */
	string_id *builds;	   /* by image id */
	VECTOR(match_id) routines; /* by function id */
};

/* Starts as all zeroes, but for the first member. It must not move once loaded. */
struct pair {
	bool merges_unit_masks;
	struct pair_side sides[SIDES];
	struct gaps gaps[SIDES];
	VECTOR(struct matched_file) files;
	TABLE(struct paired_key, struct paired_routine) routines;
	struct string_pool texts;
};

void pair_deinit(struct pair *pair);

/* Adds a line to a side's caveats. */
MUST_CHECK PRINTF_LIKE(3, 4) struct error *pair_add_note(struct pair *pair, enum side side,
							 const char *format, ...);

/* Extends a side's `routines` to every function that has been named so far. */
MUST_CHECK struct error *pair_match_functions(struct pair *pair, enum side side);

const struct profile_event *pair_event(const struct pair *pair, enum side side);
const char *pair_event_name(const struct pair *pair, enum side side);

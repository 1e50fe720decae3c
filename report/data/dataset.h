// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Where every subcommand starts: the selected sessions added together, their names, and the counts
 * that match the selection. load.h makes one.
 */
#pragma once

#include "report/data/derived_profile.h"
#include "report/data/intervals.h"
#include "report/data/selection.h"
#include "report/data/weight.h"
#include "report/debug/search.h"

struct session_damage {
	const char *name;
	uint64_t whole_bytes;
	uint64_t file_bytes;
};

/* Why a selection matched no sample. */
struct empty_selection {
	enum {
		NOT_EMPTY,
		EMPTY_BY_SPECIFICATION, /* no item of the list of `kind` matches */
		EMPTY_BY_FOCUS,		/* no item of --focus matches */
		EMPTY_BY_SYMBOLS,	/* no item of --include-symbols matches */
		EMPTY_BY_COMBINATION,	/* no sample passes all the filters */
	} cause;
	enum specification kind;
};

/* Starts as all zeroes, and must not move once loaded. */
struct dataset {
	const struct selection *selection;
	struct string_pool session_names;
	VECTOR(const char *) sessions; /* the names, without aliases of one file */
	struct file_search search;
	union {
		const struct profile profile;
		struct derived_profile derived; /* only for load.c and dataset_edit() */
	};
	struct names names;
	VECTOR(const struct profile_count *) counts; /* selected, and not empty */
	uint64_t selected_samples;
	bool *event_is_selected; /* by event id */
	struct empty_selection empty_selection;
	interval_table intervals; /* see time_filter_apply() */
	uint64_t interval_length; /* 0 if the counts are not split by time */

	node_id *uncut_stacks;		     /* see call_sites_charge_waits() */
	struct profile_node *recorded_nodes; /* see dataset_recorded_nodes() */
	frame_id hidden_frame;		     /* HIDDEN_NAME's; 0 without frame filters */
	uint64_t unfocused_truncated; /* samples that --focus left out, with incomplete stacks */
	struct interpreter_context *interpreter_contexts; /* by node id: see interpreted.h */
	bool *serves_only_interpreters;			  /* by image id: likewise */
	bool selects_interpreted; /* --include-symbols chose samples by their interpreted caller */

	/* These describe the sessions, whatever is selected from them. */
	struct profile_totals totals;
	struct weight *event_totals; /* by event id */
	uint64_t *unnamed_samples;   /* by image id */
	uint64_t wall_interval; /* the least time that a wall-clock sample stands for; else 0 */
	VECTOR(struct session_damage) damages;
	uint64_t live_sessions;
};

void dataset_deinit(struct dataset *data);

/*
 * The only way to change the dataset's profile, and only its `parts` (enum profile_part). The
 * profile that the dataset was made from stays as it is.
 */
MUST_CHECK struct error *dataset_edit(struct dataset *data, unsigned parts,
				      struct profile **profile);

/* The nodes as they were before the frame filters changed them. The ids are the same. */
static inline const struct profile_node *dataset_recorded_nodes(const struct dataset *data)
{
	return data->recorded_nodes ? data->recorded_nodes : data->profile.nodes.items;
}

/* Whether every run was recorded and read to its end. */
bool dataset_is_complete(const struct dataset *data);

/* Whether any sample was recorded with call stacks, even if none could be had for it. */
static inline bool dataset_has_stacks(const struct dataset *data)
{
	return data->totals.stacks || data->totals.no_stack;
}

/* Whether the sample is wall-clock time under NO_STACK_NAME. */
static inline bool dataset_is_no_stack(const struct dataset *data, const struct sample_key *site)
{
	const struct profile *profile = &data->profile;
	return profile->images.items[profile_leaf(profile, site->node)->image].kind ==
	       IMAGE_NO_STACK;
}

/*
 * Whether the stack is shown under "[truncated]". In a session that has stacks, so is a sample of a
 * run without them.
 */
static inline bool dataset_is_truncated(const struct dataset *data, const struct sample_key *site)
{
	return site->stack_end != STACK_WHOLE && dataset_has_stacks(data) &&
	       !dataset_is_no_stack(data, site);
}

/* The frames and images that occur in the selected stacks, indexed by id. Starts as all zeroes. */
struct used_set {
	bool *frames;
	bool *images;
};

MUST_CHECK struct error *dataset_find_used(const struct dataset *data, struct used_set *used);
void used_set_deinit(struct used_set *used);

/* The first run, or one that is all zeroes. */
const struct profile_run *dataset_run(const struct dataset *data);

/* Whether the selected samples are of more than one program. */
bool dataset_has_several_applications(const struct dataset *data);

/* Whether any run has the flag. */
bool dataset_has_run_flag(const struct dataset *data, enum run_flag flag);

/* What copied the stacks: "bpf", "perf" or "mixed". NULL if hotbin recorded none. */
const char *dataset_capture(const struct dataset *data);

/* The mean number of events from one sample to the next. */
uint64_t dataset_mean_period(const struct dataset *data, event_id event);

// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/compare/detail.h"

#include <math.h>

/* Percentages of a side's samples. Smaller differences leave most of a graph comparable. */
#define MAX_STACKLESS_PERCENT 10
#define MAX_TRUNCATION_DIFFERENCE 10

struct stack_shares {
	double absent;
	double truncated;
};

static struct stack_shares measure_stacks(const struct dataset *data)
{
	struct profile_totals totals = { 0 };
	FOR_EACH(count, &data->counts)
		profile_sum_count(&data->profile, *count, &totals);

	double percent = 100 / (double)totals.samples;
	return (struct stack_shares){ percent * (double)(totals.samples - totals.stacks -
							 totals.no_stack),
				      percent * (double)totals.truncated_stacks };
}

/* This changes the keys of two tables, which is safe because nothing more is looked up in them. */
static struct error *drop_callers(struct dataset *data)
{
	struct profile *profile;
	TRY(dataset_edit(data, PART_NODES | PART_COUNTS, &profile));
	FOR_EACH(node, &profile->nodes)
		node->caller = 0;
	FOR_EACH(count, &profile->counts)
		count->site.stack_end = STACK_WHOLE;
	return NULL;
}

static struct error *equalize_stacks(struct profile_diff *diff)
{
	struct stack_shares before = measure_stacks(&diff->sides[SIDE_BEFORE].data);
	struct stack_shares after = measure_stacks(&diff->sides[SIDE_AFTER].data);

	if (!dataset_has_stacks(&diff->sides[SIDE_BEFORE].data) &&
	    !dataset_has_stacks(&diff->sides[SIDE_AFTER].data))
		return NULL;
	if (fmax(before.absent, after.absent) > MAX_STACKLESS_PERCENT) {
		for (enum side side = 0; side < SIDES; side++)
			TRY(drop_callers(&diff->sides[side].data));
		enum side worse = before.absent > after.absent ? SIDE_BEFORE : SIDE_AFTER;
		return warnings_add(&diff->sides[worse].warnings,
				    "%.0f%% of the samples have no call stack, so both sides are "
				    "compared without stacks",
				    fmax(before.absent, after.absent));
	}
	if (fabs(before.truncated - after.truncated) <= MAX_TRUNCATION_DIFFERENCE)
		return NULL;
	return warnings_add(&diff->sides[SIDE_AFTER].warnings,
			    "%.0f%% of the stacks are incomplete, against %.0f%% before, so cost "
			    "may seem to move between " TRUNCATED_NAME " and the real callers",
			    after.truncated, before.truncated);
}

/*
 * Whether the images behind a matched file have line information. One side can hold several builds
 * of the same file.
 */
struct line_coverage {
	bool some_have[SIDES];
	bool some_lack[SIDES];
};

static struct error *find_line_coverage(struct diff_side *own, enum side side,
					struct line_coverage *files)
{
	const struct profile *profile = &own->data.profile;
	struct lines *lines = &own->data.names.lines;
	CLEANUP(used_set_deinit) struct used_set used = { 0 };
	TRY(dataset_find_used(&own->data, &used));
	AUTO_FREE bool *has_lines = calloc(profile->images.count, sizeof(bool));
	TRY_ALLOC(has_lines);

	FOR_EACH_DEFINED(frame, &profile->frames) {
		frame_id id = table_index(&profile->frames, frame);
		if (!used.frames[id] || has_lines[frame->image])
			continue;
		struct position_chain chain;
		TRY(lines_resolve(lines, id, &chain));
		has_lines[frame->image] =
			chain.count || lines_state(lines, frame->image) == LINES_READY;
	}
	for (image_id image = 1; image < profile->images.count; image++) {
		struct line_coverage *file = &files[own->files[profile->images.items[image].path]];
		file->some_have[side] |= has_lines[image];
		file->some_lack[side] |= used.images[image] && !has_lines[image];
	}
	return NULL;
}

static void omit_inlines(struct diff_side *own, match_id file)
{
	const struct profile *profile = &own->data.profile;

	for (image_id image = 1; image < profile->images.count; image++)
		own->data.names.images[image].omits_inlines |=
			own->files[profile->images.items[image].path] == file;
}

static struct error *equalize_inlines(struct profile_diff *diff)
{
	AUTO_FREE struct line_coverage *files = calloc(diff->files.count, sizeof(*files));
	TRY_ALLOC(files);
	for (enum side side = 0; side < SIDES; side++)
		TRY(find_line_coverage(&diff->sides[side], side, files));

	for (match_id file = 0; file < diff->files.count; file++) {
		for (enum side side = 0; side < SIDES; side++) {
			if (!files[file].some_lack[side] || !files[file].some_have[!side])
				continue;
			omit_inlines(&diff->sides[SIDE_BEFORE], file);
			omit_inlines(&diff->sides[SIDE_AFTER], file);
			TRY(warnings_add(&diff->sides[side].warnings,
					 "%s has no debug data on this side, so both sides are "
					 "compared without its inlined calls and lines",
					 diff->files.items[file].label));
		}
	}
	return NULL;
}

struct error *detail_equalize(struct profile_diff *diff)
{
	const struct dataset *before = &diff->sides[SIDE_BEFORE].data;
	const struct dataset *after = &diff->sides[SIDE_AFTER].data;
	bool uses_stacks =
		selection_uses_stacks(before->selection) || selection_uses_stacks(after->selection);

	if (!before->counts.count || !after->counts.count)
		return NULL;
	if (uses_stacks)
		TRY(equalize_stacks(diff));
	if (after->selection->style.omits_inlines)
		return NULL;
	return uses_stacks || after->selection->leaf_keys.has_function ? equalize_inlines(diff)
								       : NULL;
}

// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/compare/select.h"

#include "report/compare/detail.h"
#include "report/compare/match_files.h"
#include "report/data/advice.h"
#include "report/data/apply_filter.h"
#include "report/data/frame_filter.h"
#include "report/data/load.h"
#include "report/views/unit_masks.h"

static struct error *in_braces(enum side side, struct error *err)
{
	return error_context(err, "in the %s braces", side == SIDE_BEFORE ? "first" : "second");
}

static struct error *prepare_side(struct dataset *data)
{
	TRY(dataset_prepare(data));
	return data->totals.samples ? NULL : advice_explain_no_samples(data);
}

static bool have_same_filters(const struct selection *a, const struct selection *b)
{
	for (enum specification kind = SPEC_IMAGE; kind < SPEC_KINDS; kind++) {
		if (!word_lists_are_equal(&a->specifications[kind], &b->specifications[kind]))
			return false;
	}
	return word_lists_are_equal(&a->included_symbols, &b->included_symbols) &&
	       word_lists_are_equal(&a->excluded_symbols, &b->excluded_symbols) &&
	       word_lists_are_equal(&a->focus, &b->focus) &&
	       word_lists_are_equal(&a->shown_frames, &b->shown_frames) &&
	       word_lists_are_equal(&a->hidden_frames, &b->hidden_frames) &&
	       a->excludes_dependents == b->excludes_dependents;
}

/* Whether what left `data` without samples applies to the other side too. */
static bool is_emptied_by_shared_filter(const struct dataset *data, const struct selection *other)
{
	const struct selection *own = data->selection;
	enum specification kind = data->empty_selection.kind;

	switch (data->empty_selection.cause) {
	case EMPTY_BY_SPECIFICATION:
		return word_lists_are_equal(&own->specifications[kind],
					    &other->specifications[kind]);
	case EMPTY_BY_FOCUS:
		return word_lists_are_equal(&own->focus, &other->focus);
	case EMPTY_BY_SYMBOLS:
		return word_lists_are_equal(&own->included_symbols, &other->included_symbols);
	case EMPTY_BY_COMBINATION:
		return have_same_filters(own, other);
	default:
		return false;
	}
}

/*
 * Applies a filter to both sides. If a shared filter matches on only one side, the code is new or
 * removed. If it matches on neither, it is probably mistyped, and that is an error.
 */
static struct error *filter_sides(struct profile_diff *diff,
				  struct error *(*filter)(struct dataset *data))
{
	for (enum side side = 0; side < SIDES; side++) {
		struct diff_side *own = &diff->sides[side];
		const struct diff_side *other = &diff->sides[!side];
		struct error *err = filter(&own->data);
		if (!err)
			continue;
		if (err->kind == ERROR_NO_MEMORY ||
		    !is_emptied_by_shared_filter(&own->data, other->data.selection))
			return in_braces(side, err);
		if (other->mismatch)
			return error_context(err, "neither side has selected samples");
		own->mismatch = err;
	}
	return files_match(diff);
}

static bool is_candidate_event(const struct dataset *data, event_id event)
{
	return data->event_is_selected[event] && data->event_totals[event].samples;
}

/* A side without selected samples takes the other side's event, if it has that. */
static struct error *choose_event_of_empty(struct profile_diff *diff, enum side side)
{
	struct diff_side *own = &diff->sides[side];

	for (event_id event = 1; event < own->data.profile.events.count; event++) {
		if (!is_candidate_event(&own->data, event))
			continue;
		own->event = event;
		if (strcmp(profile_diff_event_name(diff, side),
			   profile_diff_event_name(diff, !side)) == 0)
			break;
	}
	return own->event ? NULL : in_braces(side, TAKE(own->mismatch));
}

static struct error *choose_event(struct profile_diff *diff, enum side side)
{
	struct diff_side *own = &diff->sides[side];

	FOR_EACH(count, &own->data.counts) {
		if (own->event && (*count)->site.event != own->event)
			return error_hint(
				error_new("there are several events, and a comparison takes one"),
				"choose one outside the braces, such as event:%s",
				profile_diff_event_name(diff, side));
		own->event = (*count)->site.event;
	}
	return NULL;
}

static struct error *choose_events(struct profile_diff *diff)
{
	for (enum side side = 0; side < SIDES; side++)
		TRY(in_braces(side, choose_event(diff, side)));
	for (enum side side = 0; side < SIDES; side++) {
		if (!diff->sides[side].data.counts.count)
			TRY(choose_event_of_empty(diff, side));
	}
	return NULL;
}

static struct error *check_events(const struct profile_diff *diff)
{
	const struct profile_event *before = profile_diff_event(diff, SIDE_BEFORE);
	const struct profile_event *after = profile_diff_event(diff, SIDE_AFTER);
	const char *name = profile_diff_event_name(diff, SIDE_BEFORE);
	const char *other = profile_diff_event_name(diff, SIDE_AFTER);
	struct error *err = NULL;

	if (strcmp(name, other) != 0)
		err = error_new("cannot compare unlike events, %s and %s", name, other);
	else if (before->unit_mask != after->unit_mask)
		err = error_new("cannot compare unlike events: %s has two unit masks", name);
	if (err)
		return error_hint(err, "select one event that both sides have with event:NAME, or "
				       "record both with the same --events");
	if (before->flags == after->flags)
		return NULL;

	if (before->flags & after->flags & EVENT_WALL)
		return error_hint(
			error_new("cannot compare these times: only one side has kernel frames"),
			"record both sides as the same user, whose rights decide that");

	bool differ_in_kernel = (before->flags ^ after->flags) & EVENT_KERNEL;
	return error_hint(
		error_new("cannot compare unlike events: only one side sampled %s in %s code", name,
			  differ_in_kernel ? "kernel" : "user"),
		"record both sides with the same --events%s",
		differ_in_kernel ? " and as the same user, whose rights decide whether kernel code "
				   "is sampled"
				 : "");
}

struct error *sides_select(struct profile_diff *diff, const struct selection *before,
			   const struct selection *after)
{
	TRY(in_braces(SIDE_BEFORE, dataset_read(&diff->sides[SIDE_BEFORE].data, before)));
	TRY(in_braces(SIDE_AFTER, dataset_read(&diff->sides[SIDE_AFTER].data, after)));
	for (enum side side = 0; side < SIDES; side++)
		TRY(in_braces(side, prepare_side(&diff->sides[side].data)));

	/* In this order, functions are matched against stacks that are alike on both sides. */
	TRY(filter_sides(diff, apply_specification_filter));
	TRY(detail_equalize(diff));
	TRY(filter_sides(diff, apply_focus));
	TRY(filter_sides(diff, apply_frame_filter));
	TRY(filter_sides(diff, apply_symbol_filter));

	for (enum side side = 0; diff->merges_unit_masks && side < SIDES; side++)
		TRY(unit_masks_merge(&diff->sides[side].data));
	TRY(choose_events(diff));
	return check_events(diff);
}

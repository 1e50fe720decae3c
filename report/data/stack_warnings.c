// SPDX-License-Identifier: GPL-3.0-or-later
/* The warnings about stacks: those that are incomplete or missing, or lost frames to a filter. */
#include <inttypes.h>

#include "report/data/advice.h"
#include "report/data/wall_time.h"
#include "report/data/warnings.h"
#include "report/platform/languages.h"

/* A smaller share of the time may lack a stack without a warning. */
#define MIN_NO_STACK_PERCENT 1

/* Likewise for samples in an exec or an exit. Any command may have one, and it needs no remedy. */
#define MIN_NO_USER_STATE_PERCENT 1

/* The samples whose stacks end in one way, in one image. */
struct truncation_count {
	struct truncation_key {
		uint32_t end; /* enum stack_end */
		image_id image;
	} key;
	uint64_t samples;
};

typedef TABLE(struct truncation_key, struct truncation_count) truncation_table;

/*
 * Callers come before their callees, so one pass finds the outermost image of every stack. An
 * interpreter's frames go on where the unwinder stopped, so as callers they do not count.
 */
static image_id *find_outermost_images(const struct dataset *data)
{
	const struct profile *profile = &data->profile;
	const struct profile_node *nodes = dataset_recorded_nodes(data);
	image_id *images = calloc(profile->nodes.count, sizeof(*images));

	for (node_id id = 1; images && id < profile->nodes.count; id++) {
		node_id caller = nodes[id].caller;
		const struct profile_frame *frame = &profile->frames.items[nodes[id].frame];
		bool is_skipped = frame->flags & FRAME_INTERPRETED && frame->flags & FRAME_CALLER;
		images[id] = images[caller] || is_skipped ? images[caller] : frame->image;
	}
	return images;
}

/* Each cause has a total too, under image 0. */
static struct error *count_truncations(const struct dataset *data, truncation_table *groups)
{
	AUTO_FREE image_id *outermost = NULL;

	FOR_EACH(count, &data->counts) {
		const struct sample_key *site = &(*count)->site;
		if (!dataset_is_truncated(data, site))
			continue;
		if (!outermost)
			TRY_ALLOC(outermost = find_outermost_images(data));

		const struct truncation_key keys[] = { { site->stack_end, 0 },
						       { site->stack_end, outermost[site->node] } };
		for (size_t i = 0; i < ARRAY_COUNT(keys); i++) {
			struct truncation_count *group = table_intern(groups, &keys[i]);
			TRY_ALLOC(group);
			group->samples += (*count)->weight.samples;
		}
	}
	return NULL;
}

static struct error *report_truncation(struct warnings *warnings, const struct dataset *data)
{
	struct truncation *found = &warnings->truncation;
	AUTO_TABLE truncation_table groups = { 0 };
	TRY(count_truncations(data, &groups));

	struct truncation_count cause = { 0 };
	FOR_EACH(group, &groups) {
		if (group->key.image)
			continue;
		found->samples += group->samples;
		if (group->samples > cause.samples ||
		    (group->samples == cause.samples && group->key.end < cause.key.end))
			cause = *group;
	}
	if (!found->samples)
		return NULL;

	struct truncation_count top_image = { 0 };
	FOR_EACH(group, &groups) {
		if (group->key.image && group->key.end == cause.key.end &&
		    group->samples > top_image.samples)
			top_image = *group;
	}
	advice_put_stack_remedy(&warnings->hint, data, cause.key.end,
				&data->profile.images.items[top_image.key.image]);
	found->cause_samples = cause.samples;
	found->cause = advice_stack_cause(cause.key.end);
	found->hint = buffer_text(&warnings->hint);
	TRY(buffer_check(&warnings->hint));

	if (cause.key.end == STACK_NO_USER_STATE && cause.samples == found->samples &&
	    100 * found->samples < MIN_NO_USER_STATE_PERCENT * data->selected_samples)
		return NULL;
	TRY(warnings_add_share(warnings, found->samples, data->selected_samples,
			       "with an incomplete stack, shown under " TRUNCATED_NAME));
	return warnings_add(warnings, "the main cause (%" PRIu64 " of them): %s; %s",
			    found->cause_samples, found->cause, found->hint);
}

static struct error *report_stacks(struct warnings *warnings, const struct dataset *data)
{
	if (data->totals.samples && !dataset_has_stacks(data))
		return warnings_add(warnings,
				    "the session has no call stacks, so each function stands "
				    "alone; record with -g to get them");
	return data->selection->scope != SCOPE_LEAF ? report_truncation(warnings, data) : NULL;
}

/* The frames that an incomplete stack lacks might have matched. */
static struct error *report_frame_filters(struct warnings *warnings, const struct dataset *data)
{
	uint64_t hidden = 0;
	uint64_t truncated = 0;

	if (data->unfocused_truncated)
		TRY(warnings_add(warnings,
				 "--focus left out %" PRIu64
				 " sample%s with an incomplete stack, whose "
				 "missing callers might have matched",
				 data->unfocused_truncated, plural(data->unfocused_truncated)));
	if (!data->hidden_frame)
		return NULL;

	FOR_EACH(each, &data->counts) {
		const struct profile_count *count = *each;
		if (data->profile.nodes.items[count->site.node].frame != data->hidden_frame)
			continue;
		hidden += count->weight.samples;
		truncated += dataset_is_truncated(data, &count->site) ? count->weight.samples : 0;
	}

	AUTO_BUFFER struct buffer description = { 0 };
	buffer_put_text(&description, "with no frame that is kept, shown as " HIDDEN_NAME);
	if (truncated)
		buffer_printf(&description, "; %" PRIu64 " of them with an incomplete stack",
			      truncated);
	TRY(warnings_add_share(warnings, hidden, data->selected_samples,
			       buffer_text(&description)));
	return buffer_check(&description);
}

static struct error *report_no_stack(struct warnings *warnings, const struct dataset *data)
{
	uint64_t by_state[RUN_STATES] = { 0 };
	struct weight total = { 0 };
	struct weight missing = { 0 };

	FOR_EACH(each, &data->counts) {
		const struct profile_count *count = *each;
		if (!event_is_wall(&data->profile, count->site.event))
			continue;
		weight_add(&total, count->weight);
		if (!dataset_is_no_stack(data, &count->site))
			continue;
		weight_add(&missing, count->weight);
		by_state[count->site.state] += count->weight.period;
	}
	double percent = weight_percent(missing, total);
	if (percent < MIN_NO_STACK_PERCENT)
		return NULL;

	AUTO_BUFFER struct buffer remedy = { 0 };
	advice_put_no_stack_remedy(&remedy, data, by_state);
	TRY(warnings_add(warnings, "%s (%.2f%%) is shown as " NO_STACK_NAME ": %s",
			 duration_text(missing.period).text, percent, buffer_text(&remedy)));
	return buffer_check(&remedy);
}

static bool has_blocked_time(const struct dataset *data, string_id application)
{
	FOR_EACH(count, &data->counts) {
		const struct sample_key *site = &(*count)->site;
		if (site->state == STATE_BLOCKED &&
		    data->profile.tasks.items[site->task].application == application)
			return true;
	}
	return false;
}

/* Programs in one language give the same line, which is kept once. */
static struct error *report_unseen_waits(struct warnings *warnings, const struct dataset *data)
{
	FOR_EACH_DEFINED(image, &data->profile.images) {
		const char *text = language_advice_for(image)->unseen_waits;
		if (text && has_blocked_time(data, image->path))
			TRY(warnings_add(warnings, "%s", text));
	}
	return NULL;
}

struct error *warnings_gather_stacks(struct warnings *warnings, const struct dataset *data)
{
	if (data->totals.no_stack)
		TRY(report_no_stack(warnings, data));
	if (wall_time_is_recorded(data))
		TRY(report_unseen_waits(warnings, data));
	if (selection_uses_stacks(data->selection))
		TRY(report_stacks(warnings, data));
	return report_frame_filters(warnings, data);
}

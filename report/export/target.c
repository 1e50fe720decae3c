// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/export/target.h"

#include <inttypes.h>

#include "libbase/message.h"
#include "report/data/wall_time.h"

enum rank {
	RANK_NO_BINARY,
	RANK_KERNEL,
	RANK_LIBRARY,
	RANK_PROGRAM,
};

struct candidate {
	enum rank rank;
	struct weight weight;
};

static event_id choose_event(const struct dataset *data)
{
	event_id first = UINT32_MAX;
	event_id last = 0;
	FOR_EACH(count, &data->counts) {
		first = MIN(first, (*count)->site.event);
		last = MAX(last, (*count)->site.event);
	}
	if (first < last)
		message("this format holds one event, so the export is of %s alone; "
			"choose another with event:NAME",
			profile_text(&data->profile, data->profile.events.items[first].key.name));
	return first;
}

static struct error *report_waits(const struct export_target *target)
{
	struct weight running = { 0 };
	struct weight waiting = { 0 };

	FOR_EACH(count, &target->data->counts) {
		if ((*count)->site.event == target->event)
			weight_add(sample_is_waiting(&(*count)->site) ? &waiting : &running,
				   (*count)->weight);
	}
	if (!waiting.samples)
		return NULL;
	if (!running.samples)
		return error_hint(error_new("this format holds only running time, and all of the "
					    "selected time is waiting"),
				  "the formats html, folded, pprof and callgrind hold waits too");
	message("this format holds only running time, so %s of waiting is left out",
		duration_text(waiting.period).text);
	return NULL;
}

static enum rank rank_of(const struct profile_image *image, const struct profile_task *task)
{
	if (image->kind == IMAGE_FILE)
		return image->path == task->application ? RANK_PROGRAM : RANK_LIBRARY;
	return image->kind == IMAGE_KERNEL ? RANK_KERNEL : RANK_NO_BINARY;
}

static bool is_better(struct candidate a, struct candidate b)
{
	return a.rank != b.rank ? a.rank > b.rank : weight_compare(a.weight, b.weight) > 0;
}

static struct error *choose_image(struct export_target *target)
{
	const struct profile *profile = &target->data->profile;
	AUTO_FREE struct candidate *candidates = calloc(profile->images.count, sizeof(*candidates));
	TRY_ALLOC(candidates);

	uint64_t samples = 0;
	FOR_EACH(count, &target->data->counts) {
		const struct sample_key *site = &(*count)->site;
		if (site->event != target->event || sample_is_waiting(site))
			continue;
		image_id id = profile_leaf(profile, site->node)->image;
		enum rank rank =
			rank_of(&profile->images.items[id], &profile->tasks.items[site->task]);
		candidates[id].rank = MAX(candidates[id].rank, rank);
		weight_add(&candidates[id].weight, (*count)->weight);
		samples += (*count)->weight.samples;
	}

	image_id best = 0;
	for (image_id id = 1; id < profile->images.count; id++) {
		if (is_better(candidates[id], candidates[best]))
			best = id;
	}
	if (candidates[best].rank == RANK_NO_BINARY)
		return error_hint(error_new("no sample fell in a binary, which this format needs"),
				  "'hotbin report' shows where the samples fell");

	target->image = best;
	target->path = profile_text(profile, profile->images.items[best].path);
	target->samples = candidates[best].weight.samples;
	if (target->samples < samples)
		message("this format holds one binary, so the export is of %s, with %" PRIu64
			" of %" PRIu64 " samples; choose another with image:NAME",
			target->path, target->samples, samples);
	return NULL;
}

static int compare_hits(const void *left, const void *right)
{
	const struct target_hit *a = left;
	const struct target_hit *b = right;
	return COMPARE(a->address.value, b->address.value);
}

struct error *export_target_choose(struct export_target *target, const struct dataset *data)
{
	target->data = data;
	target->event = choose_event(data);
	TRY(report_waits(target));
	TRY(choose_image(target));

	FOR_EACH(count, &data->counts) {
		if (!export_target_contains(target, &(*count)->site))
			continue;
		const struct profile_frame *leaf =
			profile_leaf(&data->profile, (*count)->site.node);
		struct target_hit hit = { leaf->address, leaf->symbol, (*count)->weight };
		TRY(vector_push(&target->hits, hit));
	}
	vector_sort(&target->hits, compare_hits);
	return NULL;
}

void export_target_deinit(struct export_target *target)
{
	vector_deinit(&target->hits);
}

bool export_target_contains(const struct export_target *target, const struct sample_key *site)
{
	return site->event == target->event && !sample_is_waiting(site) &&
	       profile_leaf(&target->data->profile, site->node)->image == target->image;
}

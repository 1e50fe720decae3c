// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/timed_samples.h"

struct walk {
	const struct time_axis *axis;
	timed_sample_visitor *visit;
	void *context;

	/* The selected counts that have no second, less the trace items that were visited. */
	TABLE(struct sample_key, struct profile_count) untimed;
};

static void walk_deinit(struct walk *walk)
{
	table_deinit(&walk->untimed);
}

static struct error *visit_count(const struct walk *walk, const struct profile_count *count)
{
	const struct sample_key *site = &count->site;
	struct timed_sample sample = {
		.item = { .period = count->weight.period,
			  .site = without_time(*site),
			  .repeats = count->weight.samples - 1 },
		.precision = site->link ? TIME_SECOND : TIME_UNKNOWN,
	};

	if (site->link)
		sample.item.time = time_axis_offset(walk->axis, site->link,
						    second_start(walk->axis->profile, site));
	return walk->visit(walk->context, &sample);
}

static struct error *add_untimed(struct walk *walk, const struct profile_count *count)
{
	struct profile_count *sum = table_intern(&walk->untimed, &count->site);
	TRY_ALLOC(sum);
	weight_add(&sum->weight, count->weight);
	return NULL;
}

/* A trace item is among the counts as well, and those tell whether it is selected. */
static struct error *visit_item(struct walk *walk, const struct profile_sample *item)
{
	struct timed_sample sample = { *item, TIME_EXACT };
	sample.item.site = without_time(item->site);

	struct profile_count *count = table_find(&walk->untimed, &sample.item.site);
	if (!item->time || !count || count->weight.samples <= item->repeats)
		return NULL;
	count->weight.samples -= item->repeats + 1;
	count->weight.period -= MIN(item->period, count->weight.period);
	sample.item.time = time_axis_offset(walk->axis, item->site.link, item->time);
	return walk->visit(walk->context, &sample);
}

struct error *timed_samples_visit(const struct dataset *data, const struct time_axis *axis,
				  timed_sample_visitor *visit, void *context)
{
	CLEANUP(walk_deinit)
	struct walk walk = { .axis = axis, .visit = visit, .context = context };

	FOR_EACH(count, &data->counts)
		TRY((*count)->site.link ? visit_count(&walk, *count) : add_untimed(&walk, *count));
	FOR_EACH(item, &data->profile.trace)
		TRY(visit_item(&walk, item));
	FOR_EACH(count, &walk.untimed) {
		if (count->weight.samples)
			TRY(visit_count(&walk, count));
	}
	return NULL;
}

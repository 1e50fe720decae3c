// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/views/unit_masks.h"

/* The length of "skl::INST_RETIRED" in "skl::INST_RETIRED:ANY_P". */
static size_t stem_length(const char *name)
{
	const char *pmu_end = strstr(name, "::");
	const char *event = pmu_end ? pmu_end + 2 : name;
	return (size_t)(event - name) + strcspn(event, ":");
}

static bool differ_in_mask(const struct profile *profile, const struct profile_event *a,
			   const struct profile_event *b)
{
	const char *name_a = profile_text(profile, a->key.name);
	const char *name_b = profile_text(profile, b->key.name);
	size_t length = stem_length(name_a);

	return a->key.type == b->key.type && a->flags == b->flags &&
	       (a->unit_mask != b->unit_mask || a->unit_mask_name != b->unit_mask_name) &&
	       length == stem_length(name_b) && memcmp(name_a, name_b, length) == 0;
}

static void move_samples(struct dataset *data, struct profile *profile, event_id from, event_id to)
{
	FOR_EACH(count, &profile->counts) {
		if (count->site.event == from)
			count->site.event = to;
	}
	weight_add(&data->event_totals[to], data->event_totals[from]);
	data->event_totals[from] = (struct weight){ 0 };
	data->event_is_selected[from] = false;
}

static struct error *merge_family(struct dataset *data, struct profile *profile, event_id first)
{
	struct profile_event *events = profile->events.items;
	uint32_t mask = events[first].unit_mask;
	bool has_family = false;

	for (event_id other = first + 1; other < profile->events.count; other++) {
		if (data->event_is_selected[other] &&
		    differ_in_mask(profile, &events[first], &events[other])) {
			move_samples(data, profile, other, first);
			mask |= events[other].unit_mask;
			has_family = true;
		}
	}
	if (!has_family)
		return NULL;

	const char *name = profile_text(profile, events[first].key.name);
	events[first].unit_mask = mask;
	TRY(string_pool_add(&profile->strings, "multiple flags", &events[first].unit_mask_name));
	return string_pool_add_bytes(&profile->strings, name, stem_length(name),
				     &events[first].key.name);
}

struct error *unit_masks_merge(struct dataset *data)
{
	struct profile *profile;
	TRY(dataset_edit(data, PART_STRINGS | PART_EVENTS | PART_COUNTS, &profile));
	for (event_id event = 1; event < data->profile.events.count; event++) {
		if (data->event_is_selected[event])
			TRY(merge_family(data, profile, event));
	}
	return NULL;
}

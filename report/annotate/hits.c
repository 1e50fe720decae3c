// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/annotate/hits.h"

#include "report/data/interpreted.h"

int hit_by_address(const void *left, const void *right)
{
	const struct hit *a = left;
	const struct hit *b = right;
	return COMPARE(a->address.value, b->address.value);
}

int hit_by_function(const void *left, const void *right)
{
	const struct hit *a = left;
	const struct hit *b = right;
	return COMPARE(a->function, b->function);
}

int hit_by_file(const void *left, const void *right)
{
	const struct hit *a = left;
	const struct hit *b = right;
	return COMPARE(a->file, b->file);
}

int hit_by_line(const void *left, const void *right)
{
	const struct hit *a = left;
	const struct hit *b = right;
	return a->file != b->file ? hit_by_file(a, b) : COMPARE(a->line, b->line);
}

struct hits hits_take(struct hits *rest, const struct hit *like, hit_order *order)
{
	struct hits taken = { .items = rest->items };
	for (; rest->count && order(rest->items, like) == 0; rest->count--, rest->items++)
		taken.count++;
	return taken;
}

struct weight hits_weight(struct hits hits, event_id event)
{
	struct weight sum = { 0 };
	FOR_EACH(hit, &hits) {
		if (hit->key.event == event)
			weight_add(&sum, hit->weight);
	}
	return sum;
}

double hotspots_percent(const struct hotspots *hotspots, struct hits hits)
{
	double max = 0;
	FOR_EACH(total, &hotspots->event_totals) {
		double percent = weight_percent(hits_weight(hits, total->key.event), total->weight);
		max = MAX(max, percent);
	}
	return max;
}

static int compare_hits(const void *left, const void *right)
{
	int order = hit_by_function(left, right);
	return order ? order : hit_by_address(left, right);
}

static int compare_hotspots(const void *left, const void *right)
{
	const struct hotspot *a = left;
	const struct hotspot *b = right;
	int order = COMPARE(b->percent, a->percent);
	return order ? order : COMPARE(a->function, b->function);
}

static struct error *gather_hits(struct hit_list *hits, struct dataset *data, enum hit_use use)
{
	const struct profile *profile = &data->profile;
	AUTO_TABLE TABLE(struct hit_key, struct hit) sums = { 0 };

	FOR_EACH(count, &data->counts) {
		const struct sample_key *site = &(*count)->site;
		struct hit_key key = { profile->nodes.items[site->node].frame, site->event };
		if (use == HITS_FOR_SOURCE || data->selects_interpreted)
			TRY(interpreted_line_frame(data, site->node, &key.frame));
		struct hit *hit = table_intern(&sums, &key);
		TRY_ALLOC(hit);
		weight_add(&hit->weight, (*count)->weight);
	}
	FOR_EACH(hit, &sums) {
		hit->address = profile->frames.items[hit->key.frame].address;
		if (use == HITS_FOR_SOURCE)
			TRY(names_resolve(&data->names, hit->key.frame, &hit->function));
		else
			TRY(names_resolve_symbol(&data->names, hit->key.frame, &hit->function));
		TRY(vector_push(&hits->all, *hit));
	}
	vector_sort(&hits->all, compare_hits);
	return NULL;
}

static bool are_interpreted(const struct profile *profile, struct hits hits)
{
	FOR_EACH(hit, &hits) {
		if (!frame_is_interpreted(&profile->frames.items[hit->key.frame]))
			return false;
	}
	return true;
}

struct error *hotspots_gather(struct hotspots *hotspots, struct dataset *data, enum hit_use use)
{
	TRY(gather_hits(&hotspots->hits, data, use));
	struct hits rest = hit_list_view(&hotspots->hits);

	for (event_id event = 1; event < data->profile.events.count; event++) {
		struct hit total = { .key.event = event, .weight = hits_weight(rest, event) };
		if (data->event_is_selected[event])
			TRY(vector_push(&hotspots->event_totals, total));
	}
	while (rest.count) {
		struct hotspot hotspot = { .function = rest.items->function };
		hotspot.image = names_function(&data->names, hotspot.function)->key.image;
		hotspot.hits = hits_take(&rest, rest.items, hit_by_function);
		hotspot.is_interpreted = are_interpreted(&data->profile, hotspot.hits);
		hotspot.percent = hotspots_percent(hotspots, hotspot.hits);
		TRY(vector_push(&hotspots->functions, hotspot));
	}
	vector_sort(&hotspots->functions, compare_hotspots);
	return NULL;
}

bool hotspots_have_code(const struct hotspots *hotspots)
{
	FOR_EACH(hotspot, &hotspots->functions) {
		if (!hotspot->is_interpreted)
			return true;
	}
	return false;
}

void hotspots_deinit(struct hotspots *hotspots)
{
	vector_deinit(&hotspots->hits.all);
	vector_deinit(&hotspots->functions);
	vector_deinit(&hotspots->event_totals);
}

// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/views/locations.h"

#include "report/data/call_site.h"

/* How far above a call site to look. This bounds the work, and the length of a location. */
enum {
	MAX_CALLERS = 16
};

void locations_deinit(struct locations *locations)
{
	table_deinit(&locations->nodes);
	free(locations->by_count);
}

/* Puts the function of `node` in front of the location `*id`, and stores the result there. */
static struct error *prepend(struct locations *locations, struct dataset *data, node_id node,
			     bool is_above_call_site, location_id *id)
{
	struct location_key key = { .inner = *id, .is_above_call_site = is_above_call_site };
	TRY(names_resolve(&data->names, data->profile.nodes.items[node].frame, &key.function));

	struct location *location = table_intern(&locations->nodes, &key);
	TRY_ALLOC(location);
	*id = table_index(&locations->nodes, location);
	return NULL;
}

/* A wait whose location may take in more callers. */
struct open_wait {
	uint32_t count; /* an index among the dataset's counts */
	node_id caller; /* the next to take in */
	bool is_in_program;
};

typedef VECTOR(struct open_wait) open_wait_vector;

/* Gives a count the innermost function of its location. A wait is then left in `waits`. */
static struct error *start_location(struct locations *locations, struct dataset *data,
				    const struct call_site_finder *finder, uint32_t index,
				    open_wait_vector *waits)
{
	const struct sample_key *site = &data->counts.items[index]->site;
	struct call_site call = call_site_find(finder, site);
	location_id *id = &locations->by_count[index];

	/* Below a preempted function is only the interrupt that stopped it. */
	if (site->state != STATE_BLOCKED)
		return prepend(locations, data, call.caller, false, id);
	if (call.callee)
		TRY(prepend(locations, data, call.callee, false, id));
	return call.caller ? vector_push(waits, (struct open_wait){ index, call.caller,
								    call.is_in_program })
			   : NULL;
}

static struct error *add_callers(struct locations *locations, struct dataset *data,
				 const struct call_site_finder *finder, open_wait_vector *waits,
				 bool is_above_call_site)
{
	FOR_EACH(wait, waits) {
		const struct profile_count *count = data->counts.items[wait->count];
		location_id *id = &locations->by_count[wait->count];

		TRY(prepend(locations, data, wait->caller, is_above_call_site, id));
		locations->nodes.items[*id].blocked_time += count->weight.period;
		locations->nodes.items[*id].is_in_program = wait->is_in_program;
		wait->caller = call_site_next_caller(finder, &count->site, wait->caller);
	}
	return NULL;
}

/*
 * A further caller is shown only if it splits a location into two parts of `min_time` or more, so
 * the callers of a location under twice that are not followed. They would take most of the time.
 */
static void keep_divisible(const struct locations *locations, open_wait_vector *waits,
			   uint64_t min_time)
{
	size_t kept = 0;

	FOR_EACH(wait, waits) {
		uint64_t time =
			locations->nodes.items[locations->by_count[wait->count]].blocked_time;
		if (wait->caller && time / 2 >= min_time)
			waits->items[kept++] = *wait;
	}
	waits->count = kept;
}

struct error *locations_build(struct locations *locations, struct dataset *data, uint64_t min_time)
{
	CLEANUP(call_site_finder_deinit) struct call_site_finder finder = { 0 };
	TRY(call_site_finder_init(&finder, data));

	/* No other location has this key, so it reserves the id 0. */
	const struct location_key none = { .is_above_call_site = true };
	location_id *ids = locations->by_count = calloc(data->counts.count + 1, sizeof(*ids));
	TRY_ALLOC(ids && table_intern(&locations->nodes, &none));

	AUTO_VECTOR open_wait_vector waits = { 0 };
	for (uint32_t i = 0; i < data->counts.count; i++) {
		if (data->counts.items[i]->site.state)
			TRY(start_location(locations, data, &finder, i, &waits));
	}
	for (size_t callers = 0; callers <= MAX_CALLERS; callers++) {
		TRY(add_callers(locations, data, &finder, &waits, callers != 0));
		keep_divisible(locations, &waits, min_time);
	}

	const struct location *nodes = locations->nodes.items;
	FOR_EACH(location, &locations->nodes) {
		uint64_t time = location->blocked_time;
		location->is_shown = !location->key.is_above_call_site ||
				     MIN(time, nodes[location->key.inner].blocked_time - time) >=
					     MAX(min_time, 1);
	}
	for (size_t i = 0; i < data->counts.count; i++) {
		while (ids[i] && !nodes[ids[i]].is_shown)
			ids[i] = nodes[ids[i]].key.inner;
	}
	return NULL;
}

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

static struct error *add_count(struct locations *locations, struct dataset *data,
			       const struct call_site_finder *finder,
			       const struct profile_count *count, location_id *id)
{
	const struct sample_key *site = &count->site;
	struct call_site call = call_site_find(finder, site);

	/* Below a preempted function is only the interrupt that stopped it. */
	if (site->state != STATE_BLOCKED)
		return prepend(locations, data, call.caller, false, id);
	if (call.callee)
		TRY(prepend(locations, data, call.callee, false, id));

	node_id node = call.caller;
	for (size_t callers = 0; node && callers <= MAX_CALLERS; callers++) {
		TRY(prepend(locations, data, node, callers != 0, id));
		locations->nodes.items[*id].blocked_time += count->weight.period;
		locations->nodes.items[*id].is_in_program = call.is_in_program;
		node = call_site_next_caller(finder, site, node);
	}
	return NULL;
}

struct error *locations_build(struct locations *locations, struct dataset *data, uint64_t min_time)
{
	CLEANUP(call_site_finder_deinit) struct call_site_finder finder = { 0 };
	TRY(call_site_finder_init(&finder, data));

	/* No other location has this key, so it reserves the id 0. */
	const struct location_key none = { .is_above_call_site = true };
	location_id *ids = locations->by_count = calloc(data->counts.count + 1, sizeof(*ids));
	TRY_ALLOC(ids && table_intern(&locations->nodes, &none));
	for (size_t i = 0; i < data->counts.count; i++) {
		if (data->counts.items[i]->site.state)
			TRY(add_count(locations, data, &finder, data->counts.items[i], &ids[i]));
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

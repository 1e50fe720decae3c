// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/screen/function_hits.h"

void function_hits_deinit(struct function_hits *hits)
{
	vector_deinit(&hits->list.all);
	free(hits->selves);
}

static bool is_inlined(const struct stack_index *index, function_id function)
{
	return names_function(&index->data->names, function)->key.kind == FUNCTION_INLINED;
}

static function_id find_host(const struct stack_index *index, function_id function)
{
	const struct indexed_call *calls = index->calls;
	call_position best = 0;

	for (call_position at = 0; at < index->call_count; at++) {
		if (calls[at].function == function &&
		    (!best || weight_compare(stack_index_total(index, at),
					     stack_index_total(index, best)) > 0))
			best = at;
	}
	while (calls[best].function != NO_FUNCTION && is_inlined(index, calls[best].function))
		best = calls[best].parent;
	return calls[best].function;
}

/* Fills `frames`, by node id, with each stack's innermost frame in the function, or 0. */
static struct error *find_frames(struct dataset *data, function_id function, frame_id *frames)
{
	const struct profile *profile = &data->profile;
	AUTO_FREE bool *is_own = calloc(profile->frames.count, sizeof(*is_own));
	TRY_ALLOC(is_own);

	for (frame_id frame = 1; frame < profile->frames.count; frame++) {
		function_id id;
		TRY(names_resolve_symbol(&data->names, frame, &id));
		is_own[frame] = id == function;
	}
	for (node_id id = 1; id < profile->nodes.count; id++) {
		struct profile_node node = profile->nodes.items[id];
		frames[id] = is_own[node.frame] ? node.frame : frames[node.caller];
	}
	return NULL;
}

static struct error *list_hits(struct function_hits *hits, const struct profile *profile,
			       const struct weight *totals)
{
	for (frame_id frame = 1; frame < profile->frames.count; frame++) {
		const struct hit hit = { .key.frame = frame,
					 .weight = totals[frame],
					 .address = profile->frames.items[frame].address };
		if (hit.weight.samples)
			TRY(vector_push(&hits->list.all, hit));
		weight_add(&hits->total, hit.weight);
	}
	vector_sort(&hits->list.all, hit_by_address);
	return NULL;
}

static void choose_hotspot(struct function_hits *hits, const struct profile *profile,
			   function_id function)
{
	const struct profile_frame *frames = profile->frames.items;
	struct weight heaviest = { 0 };

	for (struct hits rest = hit_list_view(&hits->list); rest.count;) {
		const struct profile_frame *first = &frames[rest.items->key.frame];
		struct hits copy = { .items = rest.items };
		struct weight weight = { 0 };

		for (; rest.count && frames[rest.items->key.frame].symbol == first->symbol;
		     rest.items++, rest.count--, copy.count++)
			weight_add(&weight, rest.items->weight);
		if (weight_compare(weight, heaviest) <= 0)
			continue;
		heaviest = weight;
		hits->hotspot = (struct hotspot){ function, first->image,
						  frame_is_interpreted(first), .hits = copy };
	}
}

struct error *function_hits_gather(struct function_hits *hits, const struct stack_index *index,
				   function_id function)
{
	const struct profile *profile = &index->data->profile;
	AUTO_FREE frame_id *frames = calloc(profile->nodes.count, sizeof(*frames));
	AUTO_FREE struct weight *totals = calloc(profile->frames.count, sizeof(*totals));

	hits->selves = calloc(profile->frames.count, sizeof(*hits->selves));
	TRY_ALLOC(frames && totals && hits->selves);
	if (is_inlined(index, function))
		function = find_host(index, function);
	TRY(find_frames(index->data, function, frames));

	for (uint32_t i = 0; i < index->stack_count; i++) {
		node_id leaf = index->stacks[i].site.node;
		struct weight weight = stack_index_weigh(index, i, i + 1);
		weight_add(&totals[frames[leaf]], weight);
		if (frames[leaf] == profile->nodes.items[leaf].frame)
			weight_add(&hits->selves[frames[leaf]], weight);
	}
	TRY(list_hits(hits, profile, totals));
	choose_hotspot(hits, profile, function);
	return NULL;
}

// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/interpreted.h"

static bool has_interpreted_frames(const struct profile *profile)
{
	FOR_EACH_DEFINED(frame, &profile->frames) {
		if (frame_is_interpreted(frame))
			return true;
	}
	return false;
}

static bool is_jit(const struct profile *profile, const struct profile_frame *frame)
{
	return profile->images.items[frame->image].kind == IMAGE_JIT;
}

/* This goes by the recorded stack, since a filter may have dropped the interpreter's frame. */
static image_id find_interpreter(const struct dataset *data, node_id id)
{
	const struct profile *profile = &data->profile;
	const struct profile_node *nodes = dataset_recorded_nodes(data);
	const struct profile_frame *frame = &profile->frames.items[nodes[id].frame];
	node_id caller = nodes[id].caller;

	if (is_jit(profile, frame))
		return 0;
	if (frame_is_interpreted(&profile->frames.items[nodes[caller].frame]))
		return frame->image;
	return data->interpreter_contexts[caller].interpreter;
}

/*
 * Returns an array by string id: whether a function of that name has a line anywhere. A jitdump
 * gives no FRAME_COMPILED, so there only this tells a compiled function from a runtime's stubs.
 */
static bool *find_names_with_lines(const struct profile *profile)
{
	bool *has_lines = calloc(string_pool_count(&profile->strings), sizeof(bool));
	if (!has_lines)
		return NULL;

	FOR_EACH_DEFINED(frame, &profile->frames) {
		string_id name = profile->symbols.items[frame->symbol].name;
		has_lines[name] |= name && frame->source;
	}
	return has_lines;
}

static node_id find_owner(const struct dataset *data, const bool *has_lines, node_id id)
{
	const struct profile *profile = &data->profile;
	const struct profile_frame *frame = profile_leaf(profile, id);
	node_id above = data->interpreter_contexts[profile->nodes.items[id].caller].owner;
	bool is_program =
		frame->flags & (FRAME_COMPILED | FRAME_FUNCTION_GONE) ||
		(is_jit(profile, frame) && has_lines[profile->symbols.items[frame->symbol].name]);

	return frame_is_interpreted(frame) || (above && is_program) ? id : above;
}

static struct error *find_runtime_images(struct dataset *data)
{
	const struct profile *profile = &data->profile;
	AUTO_TABLE SET(uint32_t) pids = { 0 };
	FOR_EACH(count, &data->counts) {
		const struct sample_key *site = &(*count)->site;
		if (data->interpreter_contexts[site->node].owner)
			TRY_ALLOC(table_intern(&pids, &profile->tasks.items[site->task].pid));
	}

	TRY_ALLOC(data->serves_only_interpreters = malloc(profile->images.count * sizeof(bool)));
	memset(data->serves_only_interpreters, true, profile->images.count * sizeof(bool));
	FOR_EACH(count, &data->counts) {
		const struct sample_key *site = &(*count)->site;
		if (!table_find(&pids, &profile->tasks.items[site->task].pid))
			data->serves_only_interpreters[profile_leaf(profile, site->node)->image] =
				false;
	}
	return NULL;
}

struct error *interpreted_index(struct dataset *data)
{
	const struct profile *profile = &data->profile;
	if (!has_interpreted_frames(profile))
		return NULL;

	data->interpreter_contexts =
		calloc(profile->nodes.count, sizeof(struct interpreter_context));
	AUTO_FREE bool *has_lines = find_names_with_lines(profile);
	TRY_ALLOC(data->interpreter_contexts && has_lines);
	for (node_id id = 1; id < profile->nodes.count; id++)
		data->interpreter_contexts[id] =
			(struct interpreter_context){ find_owner(data, has_lines, id),
						      find_interpreter(data, id) };
	return find_runtime_images(data);
}

struct error *interpreted_count_flagged(const struct dataset *data, enum frame_flag flag,
					uint64_t *samples)
{
	const struct profile *profile = &data->profile;
	AUTO_FREE bool *has_flag = calloc(profile->nodes.count, sizeof(bool));
	TRY_ALLOC(has_flag);

	for (node_id id = 1; id < profile->nodes.count; id++)
		has_flag[id] = profile_leaf(profile, id)->flags & flag ||
			       has_flag[profile->nodes.items[id].caller];
	*samples = 0;
	FOR_EACH(count, &data->counts) {
		if (has_flag[(*count)->site.node])
			*samples += (*count)->weight.samples;
	}
	return NULL;
}

struct error *interpreted_line_frame(struct dataset *data, node_id leaf, frame_id *frame)
{
	const struct profile *profile = &data->profile;
	struct interpreter_context context = interpreted_context(data, leaf);

	*frame = profile->nodes.items[leaf].frame;
	if (!context.owner || context.owner == leaf)
		return NULL;

	/*
	 * Debug data is read only if its line would be used. An owner with no line, such as a
	 * method that is declared as native, leaves the line to the code that it calls.
	 */
	const struct profile_frame *owner = profile_leaf(profile, context.owner);
	if (profile_leaf(profile, leaf)->image != context.interpreter ||
	    !profile->sources.items[owner->source].line) {
		struct position_chain chain;
		TRY(names_positions(&data->names, *frame, &chain));
		const struct position *own =
			position_chain_own(chain, data->names.style.omits_inlines);
		if (own && *own->file && own->line)
			return NULL;
	}
	*frame = profile->nodes.items[context.owner].frame;
	return NULL;
}

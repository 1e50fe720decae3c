// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/frame_filter.h"

#include <inttypes.h>

#include "libbase/message.h"
#include "report/data/call_site.h"
#include "report/data/function_matcher.h"
#include "report/data/time_filter.h"

struct error *frame_filter_prepare(struct dataset *data)
{
	if (!selection_filters_frames(data->selection))
		return NULL;

	struct profile *profile;
	TRY(dataset_edit(data, PART_STRINGS | PART_IMAGES | PART_SYMBOLS | PART_FRAMES, &profile));
	string_id name;
	TRY(string_pool_add(&profile->strings, HIDDEN_NAME, &name));

	struct profile_image image = { .path = name, .kind = IMAGE_HIDDEN };
	struct profile_symbol symbol = { .name = name, .image = profile->images.count };
	struct profile_frame frame = { .image = symbol.image, .symbol = profile->symbols.count };
	data->hidden_frame = profile->frames.count;
	TRY_ALLOC(table_append(&profile->images, &image) &&
		  table_append(&profile->symbols, &symbol) &&
		  table_append(&profile->frames, &frame));
	return NULL;
}

/* The recorder's notes may say why frames are missing, and no report will follow to show them. */
static struct error *check_patterns(const struct function_matcher *matcher, bool needs_match)
{
	const struct dataset *data = matcher->data;
	struct error *err = function_matcher_check(matcher, needs_match);

	if (err && !data->selection->side_name) {
		FOR_EACH_DEFINED(note, &data->profile.notes)
			message("%s", profile_text(&data->profile, note->text));
	}
	return err;
}

static struct error *keep_focused(struct dataset *data, struct function_matcher *focus)
{
	AUTO_FREE bool *passes_through = NULL;
	TRY(function_matcher_test_stacks(focus, &passes_through));

	size_t kept = 0;
	FOR_EACH(each, &data->counts) {
		const struct profile_count *count = *each;
		bool is_kept = passes_through[call_site_uncut_stack(data, count)];
		TRY(function_matcher_test_truncation(focus, &count->site, &is_kept));
		if (is_kept) {
			data->counts.items[kept++] = count;
			continue;
		}
		data->selected_samples -= count->weight.samples;
		if (dataset_is_truncated(data, &count->site) ||
		    dataset_is_no_stack(data, &count->site))
			data->unfocused_truncated += count->weight.samples;
	}
	data->counts.count = kept;
	return NULL;
}

struct error *apply_focus(struct dataset *data)
{
	if (!data->counts.count || !word_list_count(&data->selection->focus))
		return NULL;

	CLEANUP(function_matcher_deinit) struct function_matcher focus = { 0 };
	TRY(function_matcher_init(&focus, data, &data->selection->focus, "--focus"));
	TRY(keep_focused(data, &focus));

	struct error *err = check_patterns(&focus, true);
	if (data->counts.count)
		return err;
	data->empty_selection.cause = err ? EMPTY_BY_FOCUS : EMPTY_BY_COMBINATION;
	if (err)
		return err;
	return error_hint(error_new("the selection leaves none of the %" PRIu64 " samples",
				    data->totals.samples),
			  "the functions of --focus have samples only outside the rest of the "
			  "selection: widen that");
}

/* Time without a stack may have been in any function, so it keeps its own name. */
static bool is_always_shown(const struct dataset *data, const struct function *function)
{
	uint32_t kind = data->profile.images.items[function->key.image].kind;
	return kind == IMAGE_NO_STACK || kind == IMAGE_HIDDEN ||
	       function->key.kind == FUNCTION_TRUNCATED;
}

static struct error *hide_functions(struct dataset *data)
{
	const struct selection *selection = data->selection;
	CLEANUP(function_matcher_deinit) struct function_matcher shown = { 0 };
	CLEANUP(function_matcher_deinit) struct function_matcher hidden = { 0 };
	TRY(function_matcher_init(&shown, data, &selection->shown_frames, "--show-frames"));
	TRY(function_matcher_init(&hidden, data, &selection->hidden_frames, "--hide-frames"));

	TRY(names_expand_all(&data->names));
	for (function_id id = 0; id < data->names.functions.count; id++) {
		if (is_always_shown(data, names_function(&data->names, id)))
			continue;
		bool is_shown = !word_list_count(&selection->shown_frames);
		bool is_hidden = false;
		TRY(function_matcher_test(&shown, id, &is_shown));
		TRY(function_matcher_test(&hidden, id, &is_hidden));
		if (is_hidden || !is_shown)
			names_hide(&data->names, id);
	}
	TRY(check_patterns(&hidden, false));

	/* In a comparison, the functions may be new or removed. */
	return check_patterns(&shown, !selection->side_name);
}

/*
 * Links each node to its nearest caller that is kept, and fills `leaves` with the node that takes
 * each node's samples. Where a stack keeps no frame, that is its outermost node, which no kept node
 * refers to any more, and which can therefore hold HIDDEN_NAME.
 *
 * This changes the keys of the nodes, which is safe because nothing more is looked up in them.
 */
static struct error *relink_nodes(struct dataset *data, struct profile *profile, node_id *leaves)
{
	struct profile_node *nodes = profile->nodes.items;

	for (node_id id = 1; id < profile->nodes.count; id++) {
		struct function_chain functions;
		TRY(names_expand(&data->names, nodes[id].frame, &functions));

		node_id above = leaves[nodes[id].caller];
		nodes[id].caller = nodes[above].frame == data->hidden_frame ? 0 : above;
		leaves[id] = functions.count || !above ? id : above;
		if (!functions.count && !above)
			nodes[id].frame = data->hidden_frame;
	}
	return NULL;
}

static struct error *drop_frames(struct dataset *data)
{
	size_t size = data->profile.nodes.count * sizeof(struct profile_node);
	AUTO_FREE node_id *leaves = calloc(data->profile.nodes.count, sizeof(node_id));
	data->recorded_nodes = malloc(size);
	TRY_ALLOC(leaves && data->recorded_nodes);
	memcpy(data->recorded_nodes, data->profile.nodes.items, size);

	/* Afterwards, a sample's key no longer tells whether it was selected. */
	TRY(time_filter_keep_selected(data));

	struct profile *profile;
	TRY(dataset_edit(data, PART_NODES | PART_COUNTS | PART_TRACE, &profile));
	TRY(relink_nodes(data, profile, leaves));
	FOR_EACH(count, &profile->counts)
		count->site.node = leaves[count->site.node];
	FOR_EACH(sample, &profile->trace)
		sample->site.node = leaves[sample->site.node];
	return NULL;
}

struct error *apply_frame_filter(struct dataset *data)
{
	if (!data->counts.count || !selection_filters_frames(data->selection))
		return NULL;
	TRY(hide_functions(data));
	return drop_frames(data);
}

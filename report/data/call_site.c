// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/call_site.h"

#include "report/data/interpreted.h"
#include "report/data/wall_time.h"
#include "report/platform/code_layer.h"

struct error *call_site_finder_init(struct call_site_finder *finder, const struct dataset *data)
{
	const struct profile *profile = &data->profile;
	AUTO_FREE uint8_t *image_layers = malloc(profile->images.count);

	*finder = (struct call_site_finder){ data, malloc(profile->frames.count) };
	TRY_ALLOC(image_layers && finder->layers);
	for (image_id id = 0; id < profile->images.count; id++)
		image_layers[id] = (uint8_t)image_layer(profile, &profile->images.items[id]);
	for (frame_id id = 0; id < profile->frames.count; id++) {
		const struct profile_frame *frame = &profile->frames.items[id];
		string_id name = profile->symbols.items[frame->symbol].name;
		finder->layers[id] =
			profile->images.items[frame->image].kind == IMAGE_JIT
				? (uint8_t)jit_function_layer(profile_text(profile, name))
				: image_layers[frame->image];
	}
	return NULL;
}

void call_site_finder_deinit(struct call_site_finder *finder)
{
	free(finder->layers);
}

static enum code_layer layer_of(const struct call_site_finder *finder,
				const struct sample_key *site, node_id node)
{
	const struct profile *profile = &finder->data->profile;
	const struct profile_image *image =
		&profile->images.items[profile_leaf(profile, node)->image];
	node_id owner = interpreted_context(finder->data, node).owner;

	if (image->kind == IMAGE_FILE &&
	    image->path == profile->tasks.items[site->task].application)
		return LAYER_PROGRAM;
	/* JIT code that is no function of the program is one of the runtime's stubs. */
	if (image->kind == IMAGE_JIT && owner && owner != node)
		return LAYER_VIRTUAL_MACHINE;
	return finder->layers[profile->nodes.items[node].frame];
}

/* Whether the frame only serves to start or to run the sample's interpreted code. */
static bool is_passed_over(const struct call_site_finder *finder, const struct sample_key *site,
			   node_id node)
{
	const struct dataset *data = finder->data;
	struct interpreter_context leaf = interpreted_context(data, site->node);

	if (!leaf.owner)
		return false;
	if (!interpreted_context(data, node).owner)
		return true;
	return leaf.interpreter && profile_leaf(&data->profile, node)->image == leaf.interpreter &&
	       layer_of(finder, site, node) != LAYER_VIRTUAL_MACHINE;
}

struct call_site call_site_find(const struct call_site_finder *finder,
				const struct sample_key *site)
{
	const struct profile_node *nodes = finder->data->profile.nodes.items;
	struct call_site best = { .caller = site->node };
	enum code_layer highest = LAYER_KERNEL;
	node_id callee = 0;

	for (node_id node = site->node; node && highest < LAYER_PROGRAM;
	     node = nodes[node].caller) {
		if (is_passed_over(finder, site, node))
			continue;
		enum code_layer layer = layer_of(finder, site, node);
		if (layer > highest) {
			best = (struct call_site){ node, callee, layer == LAYER_PROGRAM };
			highest = layer;
		}
		callee = layer == LAYER_KERNEL ? 0 : node;
	}
	return best;
}

node_id call_site_next_caller(const struct call_site_finder *finder, const struct sample_key *site,
			      node_id node)
{
	enum code_layer layer = layer_of(finder, site, node);

	do
		node = finder->data->profile.nodes.items[node].caller;
	while (node &&
	       (is_passed_over(finder, site, node) || layer_of(finder, site, node) != layer));
	return node;
}

/* This changes the keys of the counts, which is safe because nothing more is looked up in them. */
struct error *call_sites_charge_waits(struct dataset *data)
{
	if (!wall_time_is_recorded(data))
		return NULL;

	struct profile *profile;
	TRY(dataset_edit(data, PART_COUNTS, &profile));
	CLEANUP(call_site_finder_deinit) struct call_site_finder finder = { 0 };
	TRY(call_site_finder_init(&finder, data));
	TRY_ALLOC(data->uncut_stacks = calloc(profile->counts.count + 1, sizeof(node_id)));
	FOR_EACH(count, &profile->counts) {
		data->uncut_stacks[table_index(&profile->counts, count)] = count->site.node;
		if (sample_is_waiting(&count->site))
			count->site.node = call_site_find(&finder, &count->site).caller;
	}
	return NULL;
}

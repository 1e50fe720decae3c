// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/export/firefox_stacks.h"

#include "report/data/wall_time.h"

struct error *firefox_stacks_init(struct firefox_stacks *stacks, struct dataset *data)
{
	const struct profile *profile = &data->profile;

	stacks->data = data;
	stacks->frame_rows = calloc(profile->frames.count, sizeof(struct frame_rows));
	stacks->node_stacks[false] = calloc(profile->nodes.count, sizeof(uint32_t));
	stacks->node_stacks[true] = calloc(profile->nodes.count, sizeof(uint32_t));
	stacks->image_bases = calloc(profile->images.count, sizeof(uint64_t));
	TRY_ALLOC(stacks->frame_rows && stacks->node_stacks[false] && stacks->node_stacks[true] &&
		  stacks->image_bases);

	for (uint32_t id = profile->segments.count - 1; id; id--) {
		const struct profile_segment *segment = &profile->segments.items[id];
		stacks->image_bases[segment->image] = segment->address.value;
	}
	return NULL;
}

void firefox_stacks_deinit(struct firefox_stacks *stacks)
{
	vector_deinit(&stacks->lines);
	vector_deinit(&stacks->path);
	free(stacks->image_bases);
	free(stacks->node_stacks[true]);
	free(stacks->node_stacks[false]);
	free(stacks->frame_rows);
	table_deinit(&stacks->waiting_frames);
	table_deinit(&stacks->sources);
	table_deinit(&stacks->libraries);
	table_deinit(&stacks->symbols);
	table_deinit(&stacks->functions);
	vector_deinit(&stacks->frames);
	table_deinit(&stacks->stacks);
	string_pool_deinit(&stacks->strings);
}

static enum firefox_category category_of(const struct profile *profile,
					 const struct profile_frame *frame)
{
	if (frame_is_interpreted(frame))
		return CATEGORY_INTERPRETED;

	switch (profile->images.items[frame->image].kind) {
	case IMAGE_FILE:
	case IMAGE_VDSO:
		return CATEGORY_USER;
	case IMAGE_KERNEL:
	case IMAGE_MODULE:
		return CATEGORY_KERNEL;
	case IMAGE_JIT:
	case IMAGE_ANON:
		return CATEGORY_JIT;
	default:
		return CATEGORY_OTHER;
	}
}

/* The format's addresses count from a file's first segment. Other code has none, and gets -1. */
static int32_t relative_address(const struct firefox_stacks *stacks, image_id image,
				struct elf_vaddr address)
{
	uint64_t offset = address.value - stacks->image_bases[image];
	bool is_file = stacks->data->profile.images.items[image].kind == IMAGE_FILE;

	return is_file && offset <= INT32_MAX ? (int32_t)offset : -1;
}

static struct error *find_library(struct firefox_stacks *stacks, image_id image, uint32_t *row)
{
	struct firefox_library *library = table_intern(&stacks->libraries, &image);
	TRY_ALLOC(library);
	*row = table_index(&stacks->libraries, library);
	return string_pool_add(&stacks->strings, stacks->data->names.images[image].label,
			       &library->name);
}

/* Finds the machine-code function of a frame, which the viewer names beside inlined calls. */
static struct error *find_symbol(struct firefox_stacks *stacks, frame_id frame, uint32_t *row)
{
	function_id id;
	TRY(names_resolve_symbol(&stacks->data->names, frame, &id));
	const struct function *function = names_function(&stacks->data->names, id);

	struct firefox_symbol *symbol = table_intern(&stacks->symbols, &id);
	TRY_ALLOC(symbol);
	*row = table_index(&stacks->symbols, symbol);
	if (symbol->name)
		return NULL;

	uint64_t size = stacks->data->profile.symbols.items[function->key.symbol].size;
	int32_t address = relative_address(stacks, function->key.image, function->key.start);
	symbol->address = (uint32_t)MAX(address, 0);
	symbol->size = address >= 0 && size <= INT32_MAX ? (uint32_t)size : 0;
	TRY(find_library(stacks, function->key.image, &symbol->library));
	return string_pool_add(&stacks->strings, function->label, &symbol->name);
}

static struct error *find_source(struct firefox_stacks *stacks, const char *path, uint32_t *row)
{
	string_id name;
	TRY(string_pool_add(&stacks->strings, path, &name));

	const string_id *source = table_intern(&stacks->sources, &name);
	TRY_ALLOC(source);
	*row = table_index(&stacks->sources, source);
	return NULL;
}

static struct error *describe_function(struct firefox_stacks *stacks,
				       const struct profile_frame *frame,
				       struct firefox_function *function)
{
	const struct function *named = names_function(&stacks->data->names, function->key);

	function->library = function->source = NO_ROW;
	function->is_script = frame->flags & (FRAME_INTERPRETED | FRAME_COMPILED);
	stacks->has_scripts |= function->is_script;
	if (category_of(&stacks->data->profile, frame) != CATEGORY_OTHER)
		TRY(find_library(stacks, named->key.image, &function->library));
	return string_pool_add(&stacks->strings, named->label, &function->name);
}

/* Sets the function and the line of `row`. */
static struct error *locate(struct firefox_stacks *stacks, const struct profile_frame *frame,
			    const struct frame_line *line, struct firefox_frame *row)
{
	struct firefox_function *function = table_intern(&stacks->functions, &line->function);
	TRY_ALLOC(function);
	row->function = table_index(&stacks->functions, function);
	if (!function->name)
		TRY(describe_function(stacks, frame, function));
	if (!*line->file)
		return NULL;

	uint32_t source;
	TRY(find_source(stacks, line->file, &source));
	if (function->source == NO_ROW) {
		function->source = source;
		function->line = line->function_line;
	}
	/* The format gives a function one file, so lines of other files are left out. */
	row->line = source == function->source ? line->line : 0;
	return NULL;
}

static struct error *add_frame_rows(struct firefox_stacks *stacks, frame_id id)
{
	const struct profile_frame *frame = &stacks->data->profile.frames.items[id];
	struct firefox_frame shared = {
		.address = relative_address(stacks, frame->image, frame->address),
		.category = category_of(&stacks->data->profile, frame),
		.symbol = NO_ROW,
	};
	if (frame->symbol && shared.category != CATEGORY_OTHER && !frame_is_interpreted(frame))
		TRY(find_symbol(stacks, id, &shared.symbol));

	frame_lines *lines = &stacks->lines;
	TRY(frame_lines_find(lines, &stacks->data->names, id));
	stacks->frame_rows[id] =
		(struct frame_rows){ (uint32_t)stacks->frames.count, (uint32_t)lines->count };
	for (uint32_t depth = 0; depth < lines->count; depth++) {
		struct firefox_frame row = shared;
		row.inline_depth = depth;
		TRY(locate(stacks, frame, &lines->items[lines->count - 1 - depth], &row));
		TRY(vector_push(&stacks->frames, row));
	}
	return NULL;
}

static struct error *find_stack(struct firefox_stacks *stacks, struct firefox_stack key,
				uint32_t *row)
{
	const struct firefox_stack *stack = table_intern(&stacks->stacks, &key);
	TRY_ALLOC(stack);
	*row = table_index(&stacks->stacks, stack);
	return NULL;
}

/* Extends `stack` by a frame, and by the calls that were inlined at it. */
static struct error *push_frame(struct firefox_stacks *stacks, frame_id frame, uint32_t *stack)
{
	const struct frame_rows *rows = &stacks->frame_rows[frame];

	if (!rows->count)
		TRY(add_frame_rows(stacks, frame));
	for (uint32_t i = 0; i < rows->count; i++)
		TRY(find_stack(stacks, (struct firefox_stack){ *stack, rows->first + i }, stack));
	return NULL;
}

/* The viewer takes a sample's category from its innermost frame, so that frame is replaced. */
static struct error *mark_waiting(struct firefox_stacks *stacks, enum firefox_category category,
				  uint32_t *stack)
{
	struct firefox_stack leaf = stacks->stacks.items[*stack];
	struct waiting_frame_key key = { leaf.frame, category };
	struct waiting_frame *waiting = table_intern(&stacks->waiting_frames, &key);
	TRY_ALLOC(waiting);

	if (!waiting->copy) {
		struct firefox_frame copy = stacks->frames.items[leaf.frame];
		copy.category = category;
		waiting->copy = (uint32_t)stacks->frames.count;
		TRY(vector_push(&stacks->frames, copy));
	}
	leaf.frame = waiting->copy;
	return find_stack(stacks, leaf, stack);
}

struct error *firefox_stacks_add(struct firefox_stacks *stacks, const struct sample_key *site,
				 uint32_t *stack)
{
	const struct profile_node *nodes = stacks->data->profile.nodes.items;
	bool is_truncated = dataset_is_truncated(stacks->data, site);
	uint32_t *known = stacks->node_stacks[is_truncated];
	node_id node = site->node;

	for (; node && !known[node]; node = nodes[node].caller)
		TRY(vector_push(&stacks->path, node));
	*stack = node ? known[node] - 1 : NO_ROW;
	if (!node && is_truncated)
		TRY(push_frame(stacks, 0, stack));
	while (stacks->path.count) {
		node = stacks->path.items[--stacks->path.count];
		TRY(push_frame(stacks, nodes[node].frame, stack));
		known[node] = *stack + 1;
	}
	return sample_is_waiting(site) ? mark_waiting(stacks, waiting_category(site), stack) : NULL;
}

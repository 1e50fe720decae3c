// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/debug/lines.h"

#include "report/debug/linkage.h"
#include "report/debug/runtime_lines.h"
#include "report/debug/units.h"
#include "report/platform/languages.h"

struct image_lines {
	struct units *units;
	struct runtime_tables runtime;
	struct linkage_names linkage;
	uint64_t shift; /* as in struct binary */
	enum lines_state state;
	struct error *problem;
};

/* Cache key for an inline chain. Frames that differ only in other fields share a chain. */
struct chain_key {
	struct elf_vaddr address;
	image_id image;
	source_id source;
};

struct resolved_location {
	struct chain_key key;
	size_t first;
	size_t count;
	bool is_resolved;
};

struct error *lines_init(struct lines *lines, const struct profile *profile)
{
	*lines = (struct lines){ .profile = profile };
	lines->images = calloc(profile->images.count, sizeof(*lines->images));
	TRY_ALLOC(lines->images);
	return NULL;
}

void lines_deinit(struct lines *lines)
{
	for (image_id id = 0; lines->images && id < lines->profile->images.count; id++) {
		units_destroy(lines->images[id].units);
		runtime_tables_close(&lines->images[id].runtime);
		linkage_names_deinit(&lines->images[id].linkage);
		error_destroy(lines->images[id].problem);
	}
	free(lines->images);
	table_deinit(&lines->locations);
	vector_deinit(&lines->positions.all);
	*lines = (struct lines){ 0 };
}

static struct error *add_stored(struct lines *lines, source_id id)
{
	const struct profile *profile = lines->profile;
	while (id) {
		const struct profile_source *source = &profile->sources.items[id];
		struct position position = { .function = profile_text(profile, source->function),
					     .file = profile_text(profile, source->file),
					     .line = source->line };
		TRY(vector_push(&lines->positions.all, position));
		id = source->inlined_into;
	}
	return NULL;
}

static const char *how_to_build_with_lines(const struct profile_image *image)
{
	if (image->kind != IMAGE_FILE)
		return "build it with CONFIG_DEBUG_INFO";
	return language_advice_for(image)->to_get_lines;
}

static struct error *open_image(const struct profile *profile, image_id id,
				struct image_lines *image)
{
	CLEANUP(binary_close) struct binary binary = BINARY_NONE;
	struct debug_files files;
	struct error *err = binary_open(&binary, profile, id);
	image->state = binary.is_absent ? LINES_ABSENT : LINES_REFUSED;
	if (binary.is_absent && profile->images.items[id].kind == IMAGE_FILE)
		image->state = LINES_UNIDENTIFIED;
	TRY(err);
	image->shift = binary.shift;
	TRY(binary_find_debug(&binary, &files));
	TRY(runtime_tables_open(&image->runtime, &binary.file));
	if (!files.main && !image->runtime.format) {
		image->state = LINES_ABSENT;
		return error_hint(
			error_new("it has no debug data"),
			"%s, install its debug package, or name a place with --image-path",
			how_to_build_with_lines(&profile->images.items[id]));
	}
	if (files.main)
		TRY(units_create(files, &image->units));
	image->state = LINES_READY;
	return NULL;
}

static struct error *add_chain(struct lines *lines, struct chain_key key)
{
	if (key.source || !image_has_binary(&lines->profile->images.items[key.image]))
		return add_stored(lines, key.source);

	struct image_lines *image = &lines->images[key.image];
	if (image->state == LINES_UNTRIED)
		image->problem = open_image(lines->profile, key.image, image);
	if (image->problem && image->problem->kind == ERROR_NO_MEMORY)
		return TAKE(image->problem);
	if (image->state != LINES_READY)
		return NULL;

	size_t first = lines->positions.all.count;
	key.address.value += image->shift;
	if (image->units)
		TRY(units_locate(image->units, key.address, &lines->positions));
	if (lines->positions.all.count == first)
		return runtime_lines_locate(&image->runtime, key.address, &lines->positions);
	return linkage_names_apply(&image->linkage, lines->profile, key.image, &lines->positions,
				   first);
}

static struct error *resolve(struct lines *lines, struct chain_key key,
			     struct position_chain *chain)
{
	struct resolved_location *known = table_intern(&lines->locations, &key);
	TRY_ALLOC(known);
	if (!known->is_resolved) {
		known->first = lines->positions.all.count;
		TRY(add_chain(lines, key));
		known->count = lines->positions.all.count - known->first;
		known->is_resolved = true;
	}
	*chain = (struct position_chain){ .count = known->count };
	if (known->count)
		chain->items = &lines->positions.all.items[known->first];
	return NULL;
}

struct error *lines_resolve(struct lines *lines, frame_id frame, struct position_chain *chain)
{
	const struct profile_frame *code = &lines->profile->frames.items[frame];

	/* The debug data of folded code describes only one of its functions, which may not have
	 * run. */
	if (lines->profile->symbols.items[code->symbol].folded_total) {
		*chain = (struct position_chain){ 0 };
		return NULL;
	}
	return resolve(lines, (struct chain_key){ code->address, code->image, code->source },
		       chain);
}

struct error *lines_resolve_address(struct lines *lines, image_id image, struct elf_vaddr address,
				    struct position_chain *chain)
{
	return resolve(lines, (struct chain_key){ .address = address, .image = image }, chain);
}

enum lines_state lines_state(const struct lines *lines, image_id image)
{
	return lines->images[image].state;
}

const struct error *lines_problem(const struct lines *lines, image_id image)
{
	return lines->images[image].problem;
}

struct error *lines_check_inlines(const struct lines *lines, image_id image)
{
	const struct units *units = lines->images[image].units;
	return units ? units_check_splits(units) : NULL;
}

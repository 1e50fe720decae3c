// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/resymbolize.h"

#include "report/debug/binary.h"

static bool is_unsymbolized(const struct profile *profile, const struct profile_frame *frame)
{
	return !profile->symbols.items[frame->symbol].name;
}

static struct error *name_image(struct dataset *data, image_id image)
{
	CLEANUP(functions_deinit) struct functions functions = { 0 };
	TRY(error_ignore_unless_oom(binary_read_image_symbols(&data->profile, image, &functions)));
	if (!functions.indexed)
		return NULL;

	/* This changes keys in place, which is safe because no frame or image is defined later. */
	struct profile *profile;
	TRY(dataset_edit(data, PART_STRINGS | PART_IMAGES | PART_SYMBOLS | PART_FRAMES, &profile));
	FOR_EACH_DEFINED(frame, &profile->frames) {
		if (frame->image != image || !is_unsymbolized(profile, frame))
			continue;
		struct image_function found = functions_describe(&functions, frame->address);
		if (!found.name)
			continue;
		struct profile_symbol symbol = { found.start, found.size, .image = image };
		TRY(string_pool_add(&profile->strings, found.name, &symbol.name));
		TRY(profile_set_folded(profile, &symbol, found.folded.items, found.folded.count,
				       found.folded.total));
		TRY(profile_define(&profile->symbols, &symbol, &frame->symbol));
		profile->images.items[image].problem = 0;
		profile->images.items[image].cause = CAUSE_NONE;
	}
	return NULL;
}

/* With any other cause, as when a file was overwritten, a name could be wrong. */
static bool can_be_named_later(const struct profile_image *image)
{
	if (image->kind == IMAGE_MODULE)
		return image->cause == CAUSE_KERNEL_SYMBOLS_UNAVAILABLE && image_has_binary(image);
	return image->cause == CAUSE_NO_DEBUG_FILE;
}

struct error *resymbolize(struct dataset *data)
{
	const struct profile *profile = &data->profile;
	AUTO_FREE bool *lacks_names = calloc(profile->images.count, sizeof(bool));
	TRY_ALLOC(lacks_names);
	FOR_EACH_DEFINED(frame, &profile->frames)
		lacks_names[frame->image] |= is_unsymbolized(profile, frame);

	for (image_id id = 1; id < profile->images.count; id++) {
		if (lacks_names[id] && can_be_named_later(&profile->images.items[id]))
			TRY(name_image(data, id));
	}
	return NULL;
}

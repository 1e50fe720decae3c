// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/interpreted_frames.h"

#include "collector/pipeline/jit_frames.h"

/*
 * Ids of functions that are compiled again and again would pile up, although their frames do not.
 */
enum {
	MAX_KNOWN_FRAMES = 1 << 17
};

void interpreted_frames_deinit(struct interpreted_frames *frames)
{
	function_table_deinit(&frames->functions);
	table_deinit(&frames->known);
}

void interpreted_frames_reset(struct interpreted_frames *frames)
{
	table_clear(&frames->known);
}

static struct error *define_frame(struct profile *profile,
				  const struct interpreted_function *function,
				  struct interpreted_frame_key key, frame_id *id)
{
	const struct source_position position = {
		.file = function->file,
		.line = interpreted_function_line(function, (uint16_t)key.position),
	};
	const struct runtime_frame frame = {
		.function = function->name,
		.start = function->address,
		.size = 1,
		.address = function->address,
		.flags = FRAME_INTERPRETED | FRAME_CALLER,
		.positions = &position,
		.depth = 1,
	};
	return jit_frame_define_described(profile, key.pid, &frame, id);
}

struct error *interpreted_frames_find(struct interpreted_frames *frames, struct profile *profile,
				      const struct interpreter *interpreter,
				      struct interpreted_frame_key key, frame_id *id)
{
	const struct known_interpreted_frame *known = table_find(&frames->known, &key);
	if (known) {
		*id = known->frame;
		return NULL;
	}

	const struct interpreted_function *function =
		function_table_find(&frames->functions, key.function);
	if (!function) {
		const struct interpreted_function unknown = {
			.name = (char *)interpreter->unknown_function
		};
		return define_frame(profile, &unknown, key, id);
	}

	TRY(define_frame(profile, function, key, id));
	if (frames->known.count == MAX_KNOWN_FRAMES)
		table_clear(&frames->known);
	struct known_interpreted_frame *added = table_intern(&frames->known, &key);
	TRY_ALLOC(added);
	added->frame = *id;
	return NULL;
}

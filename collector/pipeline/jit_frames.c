// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/jit_frames.h"

#include "libmaps/jit/code_details.h"

/* Longer code is stored without its bytes. */
#define CODE_MAX_BYTES (4 * MIB)

/* What follows the sentence of CAUSE_JIT_UNNAMED. */
static const char *advice_for_unnamed(const struct profile *profile)
{
	uint32_t flags = profile->runs.items[profile->runs.count - 1].flags;

	if (flags & RUN_IMPORTED)
		return " in a perf map or jitdump that is here";
	if (flags & RUN_JIT)
		return "; see whether its runtime can write a perf map or a jitdump";
	if (flags & RUN_ATTACHED)
		return "; 'hotbin record --jit' can ask for names, but most runtimes must be "
		       "started by it";
	return "; 'hotbin record --jit' asks the runtimes that it knows for names";
}

static struct error *define_image(struct profile *profile, uint32_t pid, bool is_named,
				  image_id *id)
{
	struct profile_image image = { .kind = is_named ? IMAGE_JIT : IMAGE_ANON, .pid = pid };

	TRY(string_pool_add(&profile->strings, is_named ? "[jit]" : "[anon]", &image.path));
	if (!is_named)
		TRY(profile_set_cause(
			profile, &image,
			(struct cause){ CAUSE_JIT_UNNAMED, advice_for_unnamed(profile) }));
	return profile_define(&profile->images, &image, id);
}

static struct error *define_symbol(struct profile *profile, struct jit_location location,
				   symbol_id *id)
{
	struct jit_code *code = location.code;
	struct profile_symbol symbol = {
		.start.value = code->start.value,
		.size = code->size,
		.load = (uint32_t)code->serial,
	};

	TRY(jit_code_read(code));
	TRY(define_image(profile, location.pid, true, &symbol.image));
	TRY(string_pool_add(&profile->strings, code->name, &symbol.name));
	if (code->size <= CODE_MAX_BYTES)
		TRY(string_pool_add_bytes(&profile->strings, code->details->bytes.bytes.items,
					  code->details->bytes.bytes.count, &symbol.code));
	return profile_define(&profile->symbols, &symbol, id);
}

/* `name` is for positions that have no function of their own. */
static struct error *define_source(struct profile *profile, const char *name,
				   const struct source_position *positions, size_t depth,
				   source_id *id)
{
	*id = 0;
	for (size_t level = depth; level--;) {
		const struct source_position *position = &positions[level];
		struct profile_source source = { .line = position->line, .inlined_into = *id };

		TRY(string_pool_add(&profile->strings,
				    position->function ? position->function : name,
				    &source.function));
		TRY(string_pool_add(&profile->strings, position->file, &source.file));
		TRY(profile_define(&profile->sources, &source, id));
	}
	return NULL;
}

struct error *jit_frame_define(struct profile *profile, uint64_t generation,
			       struct jit_location location, frame_id *id)
{
	struct profile_frame frame = { .address.value = location.address.value,
				       .flags = location.flags };
	struct jit_code *code = location.code;

	if (!code) {
		TRY(define_image(profile, location.pid, false, &frame.image));
		return profile_define(&profile->frames, &frame, id);
	}
	if (code->profile_generation != generation) {
		TRY(define_symbol(profile, location, &code->profile_symbol));
		code->profile_generation = generation;
	}
	frame.symbol = code->profile_symbol;
	frame.image = profile->symbols.items[frame.symbol].image;

	const struct source_position *positions = NULL;
	size_t depth = jit_code_positions(code, location.address, &positions);
	TRY(define_source(profile, code->name, positions, depth, &frame.source));
	return profile_define(&profile->frames, &frame, id);
}

struct error *jit_frame_define_described(struct profile *profile, uint32_t pid,
					 const struct runtime_frame *described, frame_id *id)
{
	struct profile_frame frame = { .address.value = described->address.value,
				       .flags = described->flags };
	struct profile_symbol symbol = {
		.start.value = described->start.value,
		.size = described->size,
		.load = described->load,
	};

	TRY(define_image(profile, pid, true, &frame.image));
	symbol.image = frame.image;
	TRY(string_pool_add(&profile->strings, described->function, &symbol.name));
	if (described->code.left <= CODE_MAX_BYTES)
		TRY(string_pool_add_bytes(&profile->strings, described->code.at,
					  described->code.left, &symbol.code));
	TRY(profile_define(&profile->symbols, &symbol, &frame.symbol));
	TRY(define_source(profile, described->function, described->positions, described->depth,
			  &frame.source));
	return profile_define(&profile->frames, &frame, id);
}

// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/screen/annotation.h"

#include "report/annotate/decoder.h"

void annotation_deinit(struct annotation *annotation)
{
	vector_deinit(&annotation->instructions);
	string_pool_deinit(&annotation->texts);
	sources_deinit(&annotation->sources);
	error_destroy(annotation->problem);
}

static struct error *charge(struct annotation *annotation, struct position_chain chain,
			    struct source_location *location)
{
	const struct position *position;

	*location = (struct source_location){ 0 };
	TRY(charged_call(&annotation->sources, chain, &position));
	if (!position)
		return NULL;
	location->line = position->line;
	return sources_find(&annotation->sources, position->file, &location->file);
}

static struct error *add_instructions(struct annotation *annotation, struct decoder *decoder)
{
	for (struct decoded_instruction decoded; decoder_next(decoder, &decoded);) {
		struct annotated_instruction instruction = { .address = decoded.address,
							     .file_address = decoded.file_address };
		struct position_chain chain;

		TRY(string_pool_add(&annotation->texts, decoded.text, &instruction.text));
		TRY(decoder_locate(decoder, decoded.address, decoded.hits, &chain));
		TRY(charge(annotation, chain, &instruction.location));
		TRY(vector_push(&annotation->instructions, instruction));
	}
	annotation->end.value = decoder->function.start.value + decoder->function.size;
	return buffer_check(&decoder->text);
}

static struct error *read_code(struct annotation *annotation,
			       const struct annotation_request *request)
{
	CLEANUP(decoder_close) struct decoder decoder = DECODER_NONE;

	TRY(decoder_open(&decoder, request->data, request->hotspot.image, request->is_intel));
	TRY(decoder_load(&decoder, &request->hotspot));
	annotation->build_time = decoder.code.build_time;

	struct error *lines_problem = code_read_lines(&decoder.code);
	return error_first(add_instructions(annotation, &decoder), lines_problem);
}

struct error *annotation_update(struct annotation *annotation,
				const struct annotation_request *request)
{
	const struct profile *profile = &request->data->profile;
	const struct profile_image *image = &profile->images.items[request->hotspot.image];

	annotation->sources.search = request->search;
	annotation->sources.places = &request->data->search;
	if (request->hotspot.is_interpreted || (annotation->is_read && image->kind != IMAGE_JIT))
		return NULL;

	annotation->is_read = true;
	annotation->instructions.count = 0;
	string_pool_deinit(&annotation->texts);
	error_destroy(annotation->problem);
	annotation->problem = error_context(read_code(annotation, request), "%s",
					    names_path(&request->data->names, image->path));
	return annotation->problem && annotation->problem->kind == ERROR_NO_MEMORY
		       ? TAKE(annotation->problem)
		       : NULL;
}

const struct annotated_instruction *annotation_find(const struct annotation *annotation,
						    struct elf_vaddr address)
{
	size_t low = 0;
	size_t high = annotation->instructions.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (annotation->instructions.items[middle].address.value <= address.value)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address.value < annotation->end.value
		       ? &annotation->instructions.items[low - 1]
		       : NULL;
}

struct error *annotation_locate(struct annotation *annotation, struct dataset *data, frame_id frame,
				struct source_location *location)
{
	const struct profile_frame *stored = &data->profile.frames.items[frame];

	/* The lines of generated and interpreted code are in the session. */
	if (stored->source) {
		struct position_chain chain;
		TRY(lines_resolve(&data->names.lines, frame, &chain));
		return charge(annotation, chain, location);
	}

	const struct annotated_instruction *instruction =
		annotation_find(annotation, stored->address);
	*location = instruction ? instruction->location : (struct source_location){ 0 };
	return NULL;
}

// SPDX-License-Identifier: GPL-3.0-or-later
/* The part of pipeline.h for sources whose samples come with their frames. */
#include "collector/pipeline/internal.h"
#include "collector/pipeline/pipeline.h"

struct error *pipeline_get_thread(struct pipeline *pipeline, struct task_ids ids, const char *comm,
				  const struct thread **thread)
{
	struct thread *found;

	TRY(process_table_get(&pipeline->processes, ids, &found));
	if (comm && strncmp(found->comm, comm, sizeof(found->comm) - 1) != 0)
		process_table_set_comm(&pipeline->processes, found, comm);
	*thread = found;
	return NULL;
}

struct error *pipeline_map_into(struct pipeline *pipeline, const struct mmap_event *event,
				struct address_space **space)
{
	struct mapping *mapping = NULL;
	TRY(mapping_cache_get(&pipeline->processes.mappings, event, (struct map_origin){ 0 },
			      &mapping));

	struct error *err = address_space_map(space, mapping);
	mapping_unref(mapping);
	return err;
}

struct error *pipeline_symbolize(struct pipeline *pipeline, const struct process *process,
				 struct runtime_addr address, uint32_t flags, frame_id *frame)
{
	struct code code;

	TRY(code_cache_find(&pipeline->code_cache, process, 0, address, flags, &code));
	if (code_awaited_image(&code)) {
		TRY(image_cache_wait(pipeline_images(pipeline), code_awaited_image(&code)));
		TRY(code_cache_find(&pipeline->code_cache, process, 0, address, flags, &code));
	}
	if (!code.frame)
		TRY(symbolizer_user_frame(&pipeline->symbolizer, process, &code));
	*frame = code.frame;
	return NULL;
}

/* Defines the inline chain. Its outermost entry is the function itself. No entry has a line. */
static struct error *define_inlined(struct profile *profile, const struct named_frame *named,
				    struct profile_frame *frame)
{
	struct profile_source source = { .function = profile->symbols.items[frame->symbol].name };

	TRY(profile_define(&profile->sources, &source, &frame->source));
	for (size_t level = named->inlined_count; level--;) {
		source.inlined_into = frame->source;
		TRY(string_pool_add(&profile->strings, named->inlined[level], &source.function));
		TRY(profile_define(&profile->sources, &source, &frame->source));
	}
	return NULL;
}

struct error *pipeline_define_frame(struct pipeline *pipeline, const struct named_frame *named,
				    frame_id *id)
{
	struct profile *profile = &pipeline->session.profile;
	struct profile_image image = { .kind = named->image_kind };
	struct profile_frame frame = { .address = named->address, .flags = named->flags };

	TRY(profile_set_cause(profile, &image, named->cause));
	TRY(string_pool_add(&profile->strings, named->path, &image.path));
	TRY(profile_define(&profile->images, &image, &frame.image));
	if (named->function) {
		struct profile_symbol symbol = { .start = named->function_start,
						 .image = frame.image };
		TRY(string_pool_add(&profile->strings, named->function, &symbol.name));
		TRY(profile_define(&profile->symbols, &symbol, &frame.symbol));
		if (named->inlined_count)
			TRY(define_inlined(profile, named, &frame));
	}
	return profile_define(&profile->frames, &frame, id);
}

struct frame_description pipeline_describe_frame(const struct pipeline *pipeline, frame_id id)
{
	const struct profile *profile = &pipeline->session.profile;
	const struct profile_frame *frame = &profile->frames.items[id];

	return (struct frame_description){
		.image_kind = profile->images.items[frame->image].kind,
		.function = profile_text(profile, profile->symbols.items[frame->symbol].name),
	};
}

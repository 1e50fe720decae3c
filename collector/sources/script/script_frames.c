// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/script/script_frames.h"

#include <elf.h>
#include <fnmatch.h>

#include "libbase/message.h"
#include "libbase/text.h"

void script_frames_init(struct script_frames *frames, struct importer *importer,
			bool text_has_symbols)
{
	*frames = (struct script_frames){ .importer = importer,
					  .text_has_symbols = text_has_symbols };
}

void script_frames_deinit(struct script_frames *frames)
{
	FOR_EACH(binary, &frames->binaries) {
		address_space_unref(binary->at_offsets.space);
		address_space_unref(binary->at_elf_vaddrs.space);
	}
	address_space_unref(TAKE(frames->all_processes.space));
	table_deinit(&frames->binaries);
	table_deinit(&frames->symbols);
}

static struct error *map_into(struct script_frames *frames, struct process *process,
			      const struct mmap_event *map)
{
	return pipeline_map_into(frames->importer->source.pipeline, map, &process->space);
}

static struct error *find_binary(struct script_frames *frames, const char *path,
				 struct laid_out_binary **binary)
{
	text_key key = text_key_of(path);
	*binary = table_intern(&frames->binaries, &key);
	TRY_ALLOC(*binary);
	return NULL;
}

struct error *script_frames_map(struct script_frames *frames, const struct mmap_event *map)
{
	const struct user_binary *user_binary = binaries_find_user_binary(
		frames->importer->binaries, map->path, &map->file.build_id);
	struct laid_out_binary *binary;
	struct mmap_event at_offsets = *map;

	at_offsets.start.value = map->offset.value;
	at_offsets.end.value = map->offset.value + (map->end.value - map->start.value);
	TRY(find_binary(frames, map->path, &binary));
	TRY(map_into(frames, &binary->at_offsets, &at_offsets));
	binary->has_mmap_line = true;
	if (user_binary) {
		TRY(find_binary(frames, user_binary->path, &binary));
		binary->has_mmap_line = true;
	}
	return map_into(frames, &frames->all_processes, map);
}

static struct error *lay_out(struct script_frames *frames, const struct user_binary *user_binary,
			     struct laid_out_binary *binary)
{
	size_t count;
	const struct image_segment *segments = image_segments(user_binary->image, &count);

	for (const struct image_segment *segment = segments; segment < segments + count;
	     segment++) {
		if (!(segment->flags & PF_X))
			continue;

		struct mmap_event map = { .offset = segment->offset, .path = user_binary->path };
		map.start.value = segment->address.value;
		map.end.value = map.start.value + segment->size;
		TRY(map_into(frames, &binary->at_elf_vaddrs, &map));
		map.start.value = segment->offset.value;
		map.end.value = map.start.value + segment->size;
		TRY(map_into(frames, &binary->at_offsets, &map));
	}
	return NULL;
}

/* Whether the process maps the frame's address, and to the same image if the line names one. */
static bool maps_frame(const struct process *process, const struct script_frame *frame)
{
	const struct mapping *mapping =
		address_space_find(process->space, (struct runtime_addr){ frame->address });
	return mapping && (!frame->image || strcmp(frame->image, mapping->path) == 0);
}

static struct error *try_default_layout(struct script_frames *frames,
					struct user_binary *user_binary,
					const struct script_frame *frame, bool is_in_chain,
					const struct process **found)
{
	struct runtime_addr address = { frame->address };
	struct laid_out_binary *binary;

	TRY(find_binary(frames, user_binary->path, &binary));
	if (!binary->at_elf_vaddrs.space) {
		TRY(lay_out(frames, user_binary, binary));
		user_binary->is_used = binary->has_mmap_line;
	}

	bool is_offset = is_in_chain && address_space_find(binary->at_offsets.space, address);
	bool is_preferred =
		!binary->has_mmap_line && address_space_find(binary->at_elf_vaddrs.space, address);
	if (!is_preferred && !is_offset)
		return NULL;

	*found = is_preferred ? &binary->at_elf_vaddrs : &binary->at_offsets;
	if (!binary->has_mmap_line && !binary->was_assumed)
		message("warning: no mmap line for %s, so hotbin will assume its preferred load "
			"address%s",
			user_binary->as_given,
			frames->all_processes.space
				? ""
				: "; 'perf script --show-mmap-events' prints those lines");
	binary->was_assumed = true;
	user_binary->is_used = true;
	return NULL;
}

/* Finds an address space that maps the frame's address, if there is one. */
static struct error *find_space(struct script_frames *frames, const struct script_frame *frame,
				const struct script_location *location,
				const struct process **found)
{
	struct binaries *binaries = frames->importer->binaries;

	*found = NULL;
	if (maps_frame(location->process, frame))
		*found = location->process;
	else if ((frame->image || !location->knows_process) &&
		 maps_frame(&frames->all_processes, frame))
		*found = &frames->all_processes;

	if (!*found && frame->image && location->is_in_chain) {
		text_key key = text_key_of(frame->image);
		const struct laid_out_binary *binary = table_find(&frames->binaries, &key);
		if (binary && binary->has_mmap_line && maps_frame(&binary->at_offsets, frame))
			*found = &binary->at_offsets;
	}

	const struct user_binary *named =
		frame->image
			? binaries_find_user_binary(binaries, frame->image, &(struct build_id){ 0 })
			: NULL;
	bool names_none = !frame->image || strcmp(frame->image, "[unknown]") == 0;
	FOR_EACH(user_binary, &binaries->user_binaries) {
		if (!*found && (names_none || user_binary == named))
			TRY(try_default_layout(frames, user_binary, frame, location->is_in_chain,
					       found));
	}
	return NULL;
}

bool script_frame_is_kernel(const struct script_frame *frame)
{
	if (frame->image && text_starts_with(frame->image, "[kernel"))
		return true;
	return frame->address >> 63 && !(frame->image && strcmp(frame->image, "[vsyscall]") == 0);
}

/* The kind of image that perf's label stands for, and its name here. */
static enum image_kind classify(const struct script_frame *frame, const char **path)
{
	const char *label = *path;

	if (label && strcmp(label, "[unknown]") == 0)
		return IMAGE_UNKNOWN;
	if (script_frame_is_kernel(frame)) {
		bool is_module =
			label && !text_starts_with(label, "[kernel") && !strstr(label, "vmlinux");
		*path = is_module ? label : "[kernel]";
		return is_module ? IMAGE_MODULE : IMAGE_KERNEL;
	}
	if (!label) {
		*path = frame->symbol ? "[unnamed image]" : "[unknown]";
		return frame->symbol ? IMAGE_FILE : IMAGE_UNKNOWN;
	}
	if (fnmatch("*/perf-[0-9]*.map", label, 0) == 0 || strcmp(label, "//anon") == 0 ||
	    strcmp(label, "[anon]") == 0) {
		*path = frame->symbol ? "[jit]" : "[anon]";
		return frame->symbol ? IMAGE_JIT : IMAGE_ANON;
	}
	return strcmp(label, "[vdso]") == 0 ? IMAGE_VDSO : IMAGE_FILE;
}

/*
 * A function keeps the start address at which it was first seen, even if other processes load its
 * image elsewhere.
 */
static struct error *add_function(struct script_frames *frames, const struct script_frame *printed,
				  struct named_frame *frame)
{
	const struct printed_key key = { text_key_of(frame->path), text_key_of(printed->symbol) };
	uint32_t known = frames->symbols.count;

	struct printed_symbol *first = table_intern(&frames->symbols, &key);
	TRY_ALLOC(first);
	if (frames->symbols.count > known)
		first->start.value = frame->address.value - printed->offset;

	frame->function = printed->symbol;
	frame->function_start = first->start;
	frame->address.value = first->start.value + printed->offset;
	return NULL;
}

static const char *explain_missing_names(struct script_frames *frames, enum image_kind kind,
					 const char *path)
{
	if (kind != IMAGE_FILE)
		return frames->text_has_symbols ? "perf printed no name there"
						: "the text has no names; print the field 'sym'";
	if (binaries_find_user_binary(frames->importer->binaries, path, &(struct build_id){ 0 }))
		return "the text does not show where --binary was loaded; print that with 'perf "
		       "script --show-mmap-events'";
	if (frames->text_has_symbols)
		return "perf printed no name there; if you have the file with its symbols, import "
		       "with --binary FILE";
	return "the text has no names; print the field 'sym', or import with --binary FILE";
}

static struct error *define_as_printed(struct script_frames *frames,
				       const struct script_frame *printed,
				       const struct mapping *mapping,
				       const struct script_location *location, frame_id *id)
{
	struct named_frame frame = {
		.path = printed->image ? printed->image
			: mapping      ? mapping->path
				       : NULL,
		.address.value = printed->address,
		.inlined = location->inlined.items,
		.inlined_count = location->inlined.count,
	};

	frame.image_kind = classify(printed, &frame.path);
	if (mapping && mapping->kind == MAPPING_FILE)
		frame.address.value =
			mapping_file_offset(mapping, (struct runtime_addr){ printed->address })
				.value;
	if (frame.image_kind != IMAGE_UNKNOWN)
		frame.cause =
			(struct cause){ CAUSE_OTHER, explain_missing_names(frames, frame.image_kind,
									   frame.path) };
	if (frame.image_kind != IMAGE_UNKNOWN && printed->symbol)
		TRY(add_function(frames, printed, &frame));
	if (location->flags & FRAME_CALLER && (!frame.function || printed->offset)) {
		frame.flags = location->flags;
		frame.address.value--;
	}
	return pipeline_define_frame(frames->importer->source.pipeline, &frame, id);
}

struct error *script_frames_define(struct script_frames *frames, const struct script_frame *frame,
				   const struct script_location *location, frame_id *id)
{
	const struct process *space = NULL;
	if (!script_frame_is_kernel(frame))
		TRY(find_space(frames, frame, location, &space));

	struct runtime_addr address = { frame->address };
	const struct mapping *mapping = space ? address_space_find(space->space, address) : NULL;
	if (!mapping || !mapping->image)
		return define_as_printed(frames, frame, mapping, location, id);

	address.value -= (location->flags & FRAME_CALLER) != 0;
	return pipeline_symbolize(frames->importer->source.pipeline, space, address,
				  location->flags, id);
}

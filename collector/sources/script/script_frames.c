// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/script/script_frames.h"

#include <elf.h>
#include <fnmatch.h>

#include "libbase/message.h"
#include "libbase/text.h"

void script_frames_deinit(struct script_frames *frames)
{
	FOR_EACH(binary, &frames->binaries) {
		address_space_unref(binary->at_offsets.space);
		address_space_unref(binary->at_link_addresses.space);
	}
	address_space_unref(TAKE(frames->everyone.space));
	table_deinit(&frames->binaries);
	table_deinit(&frames->symbols);
}

static struct error *map_into(struct script_frames *frames, struct process *process,
			      const struct mmap_event *report)
{
	return pipeline_map_into(frames->importer->source.pipeline, report, &process->space);
}

static struct error *find_binary(struct script_frames *frames, const char *path,
				 struct laid_out_binary **binary)
{
	text_key key = text_key_of(path);
	*binary = table_intern(&frames->binaries, &key);
	TRY_ALLOC(*binary);
	return NULL;
}

struct error *script_frames_map(struct script_frames *frames, const struct mmap_event *report)
{
	const struct vouched_binary *vouched = binaries_vouched_for(
		frames->importer->binaries, report->path, &report->file.build_id);
	struct laid_out_binary *binary;
	struct mmap_event at_offsets = *report;

	at_offsets.start.value = report->offset.value;
	at_offsets.end.value = report->offset.value + (report->end.value - report->start.value);
	TRY(find_binary(frames, report->path, &binary));
	TRY(map_into(frames, &binary->at_offsets, &at_offsets));
	binary->has_mmap_line = true;
	if (vouched) {
		TRY(find_binary(frames, vouched->path, &binary));
		binary->has_mmap_line = true;
	}
	return map_into(frames, &frames->everyone, report);
}

static struct error *lay_out(struct script_frames *frames, const struct vouched_binary *vouched,
			     struct laid_out_binary *binary)
{
	size_t count;
	const struct image_segment *segments = image_segments(vouched->image, &count);

	for (const struct image_segment *segment = segments; segment < segments + count;
	     segment++) {
		if (!(segment->flags & PF_X))
			continue;

		struct mmap_event report = { .offset = segment->offset, .path = vouched->path };
		report.start.value = segment->address.value;
		report.end.value = report.start.value + segment->size;
		TRY(map_into(frames, &binary->at_link_addresses, &report));
		report.start.value = segment->offset.value;
		report.end.value = report.start.value + segment->size;
		TRY(map_into(frames, &binary->at_offsets, &report));
	}
	return NULL;
}

/* Whether the process has a mapping there that does not contradict the line. */
static bool holds(const struct process *process, const struct script_frame *frame)
{
	const struct mapping *mapping =
		address_space_find(process->space, (struct runtime_addr){ frame->address });
	return mapping && (!frame->image || strcmp(frame->image, mapping->path) == 0);
}

static struct error *try_assuming(struct script_frames *frames, struct vouched_binary *vouched,
				  const struct script_frame *frame, bool is_in_chain,
				  const struct process **found)
{
	struct runtime_addr address = { frame->address };
	struct laid_out_binary *binary;

	TRY(find_binary(frames, vouched->path, &binary));
	if (!binary->at_link_addresses.space) {
		TRY(lay_out(frames, vouched, binary));
		vouched->is_used = binary->has_mmap_line;
	}

	bool is_offset = is_in_chain && address_space_find(binary->at_offsets.space, address);
	bool is_preferred = !binary->has_mmap_line &&
			    address_space_find(binary->at_link_addresses.space, address);
	if (!is_preferred && !is_offset)
		return NULL;

	*found = is_preferred ? &binary->at_link_addresses : &binary->at_offsets;
	if (!binary->has_mmap_line && !binary->was_assumed)
		message("warning: no mmap line for %s, so hotbin will assume its preferred load "
			"address%s",
			vouched->as_given,
			frames->everyone.space
				? ""
				: "; 'perf script --show-mmap-events' prints those lines");
	binary->was_assumed = true;
	vouched->is_used = true;
	return NULL;
}

/* Finds an address space in which the frame's address means something, if there is one. */
static struct error *find_space(struct script_frames *frames, const struct script_frame *frame,
				const struct script_location *place, const struct process **found)
{
	struct binaries *binaries = frames->importer->binaries;

	*found = NULL;
	if (holds(place->process, frame))
		*found = place->process;
	else if ((frame->image || !place->knows_process) && holds(&frames->everyone, frame))
		*found = &frames->everyone;

	if (!*found && frame->image && place->is_in_chain) {
		text_key key = text_key_of(frame->image);
		const struct laid_out_binary *binary = table_find(&frames->binaries, &key);
		if (binary && binary->has_mmap_line && holds(&binary->at_offsets, frame))
			*found = &binary->at_offsets;
	}

	const struct vouched_binary *named =
		frame->image ? binaries_vouched_for(binaries, frame->image, &(struct build_id){ 0 })
			     : NULL;
	bool names_none = !frame->image || strcmp(frame->image, "[unknown]") == 0;
	FOR_EACH(vouched, &binaries->vouched) {
		if (!*found && (names_none || vouched == named))
			TRY(try_assuming(frames, vouched, frame, place->is_in_chain, found));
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

/* A function keeps the start that it first had, wherever later processes loaded its image. */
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
	if (binaries_vouched_for(frames->importer->binaries, path, &(struct build_id){ 0 }))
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
				       const struct script_location *place, frame_id *id)
{
	struct named_frame frame = {
		.path = printed->image ? printed->image
			: mapping      ? mapping->path
				       : NULL,
		.address.value = printed->address,
		.inlined = place->inlined.items,
		.inlined_count = place->inlined.count,
	};

	frame.image_kind = classify(printed, &frame.path);
	if (mapping && mapping->kind == MAPPING_FILE)
		frame.address.value =
			mapping_file_offset(mapping, (struct runtime_addr){ printed->address })
				.value;
	if (frame.image_kind != IMAGE_UNKNOWN)
		frame.problem = explain_missing_names(frames, frame.image_kind, frame.path);
	if (frame.image_kind != IMAGE_UNKNOWN && printed->symbol)
		TRY(add_function(frames, printed, &frame));
	if (place->flags & FRAME_CALLER && (!frame.function || printed->offset)) {
		frame.flags = place->flags;
		frame.address.value--;
	}
	return pipeline_define_frame(frames->importer->source.pipeline, &frame, id);
}

struct error *script_frames_define(struct script_frames *frames, const struct script_frame *frame,
				   const struct script_location *place, frame_id *id)
{
	const struct process *space = NULL;
	if (!script_frame_is_kernel(frame))
		TRY(find_space(frames, frame, place, &space));

	struct runtime_addr address = { frame->address };
	const struct mapping *mapping = space ? address_space_find(space->space, address) : NULL;
	if (!mapping || !mapping->image)
		return define_as_printed(frames, frame, mapping, place, id);

	address.value -= (place->flags & FRAME_CALLER) != 0;
	return pipeline_symbolize(frames->importer->source.pipeline, space, address, place->flags,
				  id);
}

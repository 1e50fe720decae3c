// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/elf/frames.h"

#include "libimage/unwind/table_builder.h"

/* A section in memory. All zeroes is an empty one. */
struct frames {
	struct buffer content;
	struct cfi_section section;
};

static void frames_deinit(struct frames *frames)
{
	buffer_deinit(&frames->content);
}

#define AUTO_FRAMES CLEANUP(frames_deinit)

static void view_content(struct frames *frames, const struct elf_file *file)
{
	frames->section.bytes =
		cursor_over(frames->content.bytes.items, frames->content.bytes.count);
	frames->section.word_size = (uint8_t)elf_file_word_size(file);
}

/* Without a section table, .eh_frame_hdr says where .eh_frame starts, though not where it ends. */
static bool find_by_header(const struct elf_file *file, struct elf_vaddr *start)
{
	const GElf_Phdr *segment = elf_file_segment_of_type(file, PT_GNU_EH_FRAME);
	uint8_t bytes[12];
	if (!segment ||
	    !elf_file_read(file, (struct file_offset){ segment->p_offset }, bytes, sizeof(bytes)))
		return false;

	const struct cfi_section header = {
		.bytes = cursor_over(bytes, sizeof(bytes)),
		.address = { segment->p_vaddr },
		.word_size = (uint8_t)elf_file_word_size(file),
	};
	struct cursor in = header.bytes;
	uint8_t version = cursor_u8(&in);
	uint8_t encoding = cursor_u8(&in);
	cursor_u16(&in); /* the encodings of the search table */
	*start = cfi_read_address(&header, &in, encoding);
	return version == 1 && !in.failed;
}

static struct error *load_eh_frame(const struct elf_file *file, struct frames *frames)
{
	const struct elf_section *section = elf_file_section(file, ".eh_frame");
	struct elf_extent extent;

	if (section) {
		frames->section.address.value = section->header.sh_addr;
		extent = elf_section_extent(section);
	} else if (find_by_header(file, &frames->section.address)) {
		frames->section.ends_at_terminator = true;
		extent = elf_file_extent_at(file, frames->section.address);
	} else {
		return NULL;
	}
	TRY(elf_file_load(file, extent, &frames->content));
	view_content(frames, file);
	return NULL;
}

static struct error *load_debug_frame(const struct elf_file *file, struct frames *frames)
{
	const struct elf_section *section = elf_file_debug_section(file, ".debug_frame");
	if (!section)
		return NULL;

	TRY(elf_file_load_section(file, section, &frames->content));
	frames->section.is_debug_frame = true;
	view_content(frames, file);
	return NULL;
}

static struct error *add_functions(const struct elf_file *file, const struct cfi_section *section,
				   struct functions *functions)
{
	struct cfi_reader reader = cfi_reader_start(section);

	for (struct fde fde; cfi_reader_next(&reader, &fde);) {
		/* Linkers leave the FDEs of discarded functions at address 0. */
		if (!fde.start.value || functions_find(functions, fde.start) ||
		    !elf_file_is_code(file, fde.start, fde.size))
			continue;
		struct image_function range = { .start = fde.start, .size = fde.size };
		TRY(functions_add(functions, range, ALIAS_LABEL));
	}
	return NULL;
}

struct error *frames_read_eh(const struct elf_file *file, struct functions *functions)
{
	AUTO_FRAMES struct frames frames = { 0 };
	TRY(load_eh_frame(file, &frames));
	return add_functions(file, &frames.section, functions);
}

struct error *frames_read_debug(const struct elf_file *file, struct functions *functions)
{
	AUTO_FRAMES struct frames frames = { 0 };
	TRY(load_debug_frame(file, &frames));
	return add_functions(file, &frames.section, functions);
}

struct error *frames_build_unwind_table(const struct elf_file *file,
					const struct elf_file *debug_file, struct buffer *out)
{
	AUTO_FRAMES struct frames eh = { 0 };
	AUTO_FRAMES struct frames debug = { 0 };

	TRY(error_ignore_unless_oom(load_eh_frame(file, &eh)));
	TRY(error_ignore_unless_oom(load_debug_frame(file, &debug)));
	if (debug_file && !debug.section.bytes.left)
		TRY(error_ignore_unless_oom(load_debug_frame(debug_file, &debug)));
	return unwind_table_build(&eh.section, &debug.section, out);
}

struct error *frames_build_runtime_table(const struct elf_file *file,
					 const struct runtime_rows *rows, struct buffer *out)
{
	AUTO_FRAMES struct frames eh = { 0 };

	TRY(error_ignore_unless_oom(load_eh_frame(file, &eh)));
	return unwind_table_build_for_runtime(rows, &eh.section, out);
}

// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/helper/parse.h"

#include "libimage/elf/debug_file.h"
#include "libimage/elf/dynamic.h"
#include "libimage/elf/frames.h"
#include "libimage/elf/identity.h"
#include "libimage/elf/symbols.h"
#include "libimage/runtimes/runtime_tables.h"

void parse_deinit(struct parse *parse)
{
	elf_file_close(&parse->file);
	buffer_deinit(&parse->debug_link);
	block_content_deinit(&parse->content);
}

static struct error *read_flags(const struct elf_file *file, uint32_t *flags)
{
	struct elf_dynamic dynamic = { 0 };
	TRY(error_ignore_unless_oom(elf_dynamic_read(file, &dynamic)));

	*flags = (elf_file_segment_of_type(file, PT_INTERP) ? BLOCK_HAS_INTERPRETER : 0U) |
		 (dynamic.needs_libraries ? BLOCK_NEEDS_LIBRARIES : 0U);
	return NULL;
}

static struct error *read_segments(const struct elf_file *file, struct block_content *content)
{
	FOR_EACH(header, &file->segments) {
		struct image_segment segment = {
			{ header->p_offset }, { header->p_vaddr }, header->p_filesz, header->p_flags
		};
		if (header->p_type == PT_LOAD && segment.size)
			TRY(vector_push(&content->segments, segment));
	}
	if ((file->header.e_type != ET_EXEC && file->header.e_type != ET_DYN) ||
	    !content->segments.count)
		return error_new("it is an ELF file, but not a program or a shared library");
	return NULL;
}

static struct error *read_headers(struct parse *parse)
{
	struct elf_file *file = &parse->file;
	struct block_header *header = &parse->content.header;

	TRY(elf_file_open(file, parse->source));
	TRY(read_segments(file, &parse->content));
	TRY(elf_file_read_sections(file));
	FOR_EACH(section, &file->sections) {
		if (section->header.sh_type != SHT_NOBITS)
			TRY(vector_push(&parse->content.section_names, section->name));
	}
	header->machine = file->header.e_machine;
	header->entry.value = file->header.e_entry;
	TRY(read_flags(file, &header->flags));
	if (parse->flags & PARSE_BUILD_ID_ONLY)
		return elf_file_build_id(file, &header->identity.build_id);

	struct debug_link link;
	TRY(debug_link_read(file, &parse->debug_link, &link));
	parse->content.debug_link = link.name;
	if (parse->flags & PARSE_KERNEL)
		TRY(symbols_find_kernel_text(file, &header->kernel_text));
	return elf_file_identify(file, &header->identity);
}

struct error *parse_headers(struct parse *parse, struct buffer *block)
{
	struct error *err = read_headers(parse);
	if (err && err->kind == ERROR_NO_MEMORY)
		return err;
	if (err)
		parse->content.segments.count = 0;
	parse->content.names.problem = err;
	return block_write(&parse->content, block);
}

static struct error *build_unwind_table(struct parse *parse, struct debug_search search,
					const struct runtime_tables *tables)
{
	CLEANUP(runtime_rows_deinit) struct runtime_rows rows = { 0 };
	TRY(runtime_tables_add_rows(tables, &rows));
	if (rows.ranges.count)
		return frames_build_runtime_table(&parse->file, &rows,
						  &parse->content.unwind_table);

	/* Stripping moves .debug_frame to the debug file. */
	AUTO_DEBUG_FILE struct debug_file debug = DEBUG_FILE_NONE;
	search.section = ".debug_frame";
	if (!elf_file_debug_section(&parse->file, search.section))
		TRY(error_ignore_unless_oom(debug_file_find(&parse->file, &search, &debug)));
	return frames_build_unwind_table(&parse->file, debug.file.elf ? &debug.file : NULL,
					 &parse->content.unwind_table);
}

struct error *parse_contents(struct parse *parse, const struct descriptors *debug_files,
			     struct buffer *block)
{
	const struct debug_search search = { .candidates = debug_files->items,
					     .candidate_count = debug_files->count };
	struct elf_names *names = &parse->content.names;
	struct symbol_collector *collector = &parse->content.runtime_symbols;

	names->candidates = search.candidates;
	names->candidate_count = search.candidate_count;
	names->is_vdso = parse->source->fd < 0;
	names->observer = symbol_collector_observer(collector, &parse->file);
	TRY(names_gather(names, &parse->file));
	TRY(symbol_collector_finish(collector));

	AUTO_RUNTIME_TABLES struct runtime_tables tables;
	TRY(runtime_tables_open(&tables, &parse->file));
	TRY(runtime_tables_add_functions(&tables, &names->functions));
	TRY(functions_index(&names->functions));
	if (parse->flags & PARSE_UNWIND_TABLE)
		TRY(build_unwind_table(parse, search, &tables));
	return block_write(&parse->content, block);
}

// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/debug/sections.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "report/debug/decompress.h"

#define NAME_BYTES 24

static const char section_names[SECTION_KINDS][NAME_BYTES] = {
	[SECTION_INFO] = ".debug_info",		[SECTION_ABBREV] = ".debug_abbrev",
	[SECTION_LINE] = ".debug_line",		[SECTION_STR] = ".debug_str",
	[SECTION_LINE_STR] = ".debug_line_str", [SECTION_STR_OFFSETS] = ".debug_str_offsets",
	[SECTION_ADDR] = ".debug_addr",		[SECTION_RANGES] = ".debug_ranges",
	[SECTION_RNGLISTS] = ".debug_rnglists", [SECTION_CU_INDEX] = ".debug_cu_index",
};

/* The start of the synthetic file. */
struct elf_headers {
	Elf64_Ehdr header;
	Elf64_Shdr null_section;
	Elf64_Shdr name_section;
	Elf64_Shdr sections[SECTION_KINDS];
	char no_name;
	char names[sizeof(section_names)];
};

/*
 * The headers are followed by the decompressed sections, then the whole real file, then a page of
 * zeroes that terminates any unterminated string in a damaged file.
 */
struct section_layout {
	struct compressed_section compressed[SECTION_KINDS];
	uint64_t offsets[SECTION_KINDS];
	uint64_t file_offset;
	uint64_t size;
};

/*
 * With -fdebug-types-section, gcc gives each type unit of a .dwo file a .debug_info.dwo of its own.
 * The compilation unit is in the last.
 */
static const struct elf_section *find_split_section(const struct elf_file *file, const char *name)
{
	char split_name[NAME_BYTES + sizeof(".dwo")];
	snprintf(split_name, sizeof(split_name), "%.*s.dwo", NAME_BYTES, name);
	const struct elf_section *last = elf_file_debug_section(file, split_name);
	FOR_EACH(section, &file->sections)
		if (last && strcmp(section->name, last->name) == 0)
			last = section;
	return last;
}

static struct error *plan_layout(const struct elf_file *file, enum debug_half half,
				 struct section_layout *layout)
{
	uint64_t end = sizeof(struct elf_headers);
	for (size_t kind = 0; kind < SECTION_KINDS; kind++) {
		const struct elf_section *section =
			half == DEBUG_SPLIT && kind != SECTION_CU_INDEX
				? find_split_section(file, section_names[kind])
				: elf_file_debug_section(file, section_names[kind]);
		if (section)
			TRY(decompress_examine(file, section, &layout->compressed[kind]));
		layout->offsets[kind] = end;
		if (layout->compressed[kind].compression != COMPRESSION_NONE)
			end += layout->compressed[kind].size + 1;
	}

	uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
	layout->file_offset = roundup(end, page);
	layout->size = layout->file_offset + roundup(file->size, page) + page;
	for (size_t kind = 0; kind < SECTION_KINDS; kind++)
		if (layout->compressed[kind].compression == COMPRESSION_NONE)
			layout->offsets[kind] =
				layout->file_offset + layout->compressed[kind].extent.offset.value;
	return layout->size == (size_t)layout->size ? NULL : error_new("it is too large");
}

static struct error *map(struct debug_sections *sections, const struct elf_file *file,
			 const struct section_layout *layout)
{
	uint8_t *memory = mmap(NULL, (size_t)layout->size, PROT_READ | PROT_WRITE,
			       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (memory == MAP_FAILED)
		return error_errno(errno, "there is no room for it");
	sections->memory = memory;
	sections->size = (size_t)layout->size;

	const struct buffer *held = &file->source->memory;
	if (held->bytes.items)
		memcpy(memory + layout->file_offset, held->bytes.items, held->bytes.count);
	else if (mmap(memory + layout->file_offset, (size_t)file->size, PROT_READ,
		      MAP_PRIVATE | MAP_FIXED, file->source->fd, 0) == MAP_FAILED)
		return error_errno(errno, "it cannot be mapped");

	/* This is only a hint. It avoids most page faults during decompression. */
	madvise(memory, (size_t)layout->file_offset, MADV_HUGEPAGE);
	return NULL;
}

static struct error *fill(struct debug_sections *sections, const struct section_layout *layout)
{
	const uint8_t *file = sections->memory + layout->file_offset;
	struct decompress_job jobs[SECTION_KINDS];
	size_t count = 0;
	for (size_t kind = 0; kind < SECTION_KINDS; kind++) {
		const struct compressed_section *compressed = &layout->compressed[kind];
		uint8_t *bytes = sections->memory + layout->offsets[kind];
		sections->content[kind] = cursor_over(bytes, (size_t)compressed->size);
		if (compressed->compression == COMPRESSION_NONE)
			continue;
		struct cursor from = cursor_over(file + compressed->extent.offset.value,
						 (size_t)compressed->extent.size);
		jobs[count++] = (struct decompress_job){ compressed->compression, from, bytes,
							 (size_t)compressed->size };
	}
	return decompress_all(jobs, count);
}

static void write_headers(struct debug_sections *sections, const struct cursor parts[SECTION_KINDS])
{
	struct elf_headers *headers = (struct elf_headers *)sections->memory;
	headers->header = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_type = ET_DYN,
		.e_machine = sections->machine,
		.e_version = EV_CURRENT,
		.e_shoff = offsetof(struct elf_headers, null_section),
		.e_ehsize = sizeof(Elf64_Ehdr),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = 2 + SECTION_KINDS,
		.e_shstrndx = 1,
	};
	headers->name_section = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
					      .sh_offset = offsetof(struct elf_headers, no_name),
					      .sh_size = 1 + sizeof(headers->names) };
	memcpy(headers->names, section_names, sizeof(headers->names));
	for (uint32_t kind = 0; kind < SECTION_KINDS; kind++) {
		/* libdw gets one unit of a package at a time, so it must not see the index. */
		bool is_shown = parts[kind].left && kind != SECTION_CU_INDEX;
		headers->sections[kind] = (Elf64_Shdr){
			.sh_name = 1 + kind * NAME_BYTES,
			.sh_type = SHT_PROGBITS,
			.sh_offset = is_shown ? (uint64_t)(parts[kind].at - sections->memory) : 0,
			.sh_size = is_shown ? parts[kind].left : 0,
		};
	}
}

/*
 * Finds the address range of the code. It uses sections, because the executable segment may start
 * at address 0.
 */
static void find_code(struct debug_sections *sections, const struct elf_file *file)
{
	sections->code_start.value = UINT64_MAX;
	FOR_EACH(section, &file->sections) {
		const GElf_Shdr *header = &section->header;
		if (!(header->sh_flags & SHF_EXECINSTR))
			continue;
		sections->code_start.value = MIN(sections->code_start.value, header->sh_addr);
		sections->code_end.value =
			MAX(sections->code_end.value, header->sh_addr + header->sh_size);
	}
}

struct error *debug_sections_open(struct debug_sections *sections, const struct elf_file *file,
				  enum debug_half half)
{
	struct section_layout layout = { 0 };
	TRY(plan_layout(file, half, &layout));
	TRY(map(sections, file, &layout));
	TRY(fill(sections, &layout));
	find_code(sections, file);
	sections->machine = file->header.e_machine;
	return NULL;
}

void debug_sections_close(struct debug_sections *sections)
{
	if (sections->memory)
		munmap(sections->memory, sections->size);
	*sections = (struct debug_sections){ 0 };
}

/* libdw reads the section headers only when it opens a file, so each view may rewrite them. */
struct error *debug_sections_view(struct debug_sections *sections,
				  const struct cursor parts[SECTION_KINDS], struct dwarf_view *view)
{
	write_headers(sections, parts);
	view->elf = elf_memory((char *)sections->memory, sections->size);
	view->dwarf = view->elf ? dwarf_begin_elf(view->elf, DWARF_C_READ, NULL) : NULL;
	return view->dwarf ? NULL : error_new("%s", dwarf_errmsg(-1));
}

void dwarf_view_close(struct dwarf_view *view)
{
	dwarf_end(view->dwarf);
	elf_end(view->elf);
	*view = (struct dwarf_view){ 0 };
}

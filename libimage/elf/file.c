// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/elf/file.h"

#include <errno.h>

#include "libbase/clock.h"
#include "libbase/file.h"
#include "libbase/text.h"

void elf_source_deinit(struct elf_source *source)
{
	file_close(&source->fd);
	buffer_deinit(&source->memory);
}

bool elf_file_holds(const struct elf_file *file, struct elf_extent extent)
{
	return extent.offset.value <= file->size && extent.size <= file->size - extent.offset.value;
}

bool elf_file_read(const struct elf_file *file, struct file_offset offset, void *bytes, size_t size)
{
	if (!elf_file_holds(file, (struct elf_extent){ offset, size }))
		return false;
	if (!file->source->memory.bytes.items)
		return file_read_at(file->source->fd, bytes, size, offset.value) == (ssize_t)size;
	memcpy(bytes, file->source->memory.bytes.items + offset.value, size);
	return true;
}

static struct error *read_size_and_times(struct elf_file *file)
{
	const struct elf_source *source = file->source;
	struct stat status = { 0 };
	if ((source->fd >= 0 || !source->memory.bytes.items) && fstat(source->fd, &status) < 0)
		return error_errno(errno, "it cannot be read");
	file->size =
		source->memory.bytes.items ? source->memory.bytes.count : (uint64_t)status.st_size;
	file->modified = clock_nanoseconds(status.st_mtim);
	return NULL;
}

/* Runs before libelf, which immediately allocates for as many sections as a file claims. */
static struct error *check_header(const struct elf_file *file)
{
	union {
		Elf32_Ehdr elf32;
		Elf64_Ehdr elf64;
	} header;
	if (!elf_file_read(file, (struct file_offset){ 0 }, &header, sizeof(header)) ||
	    memcmp(header.elf64.e_ident, ELFMAG, SELFMAG) != 0)
		return error_new("it is not an ELF file");
	if (header.elf64.e_ident[EI_DATA] != ELFDATA2LSB)
		return error_new("it is not a little-endian ELF file");

	/* Only object files have so many sections that the count does not fit the header. */
	bool overflows = header.elf64.e_ident[EI_CLASS] == ELFCLASS64
				 ? header.elf64.e_shoff && !header.elf64.e_shnum
				 : header.elf32.e_shoff && !header.elf32.e_shnum;
	return overflows ? error_new("its ELF header claims too many sections") : NULL;
}

/* libelf's error codes are not public, but errno shows when malloc() failed. */
static struct error *libelf_error(const char *otherwise)
{
	return errno == ENOMEM ? error_no_memory() : error_new("%s", otherwise);
}

struct error *elf_file_open(struct elf_file *file, const struct elf_source *source)
{
	*file = (struct elf_file){ .source = source };
	TRY(read_size_and_times(file));
	TRY(check_header(file));

	elf_version(EV_CURRENT);
	errno = 0;
	char *memory = (char *)source->memory.bytes.items;
	file->elf = memory ? elf_memory(memory, source->memory.bytes.count)
			   : elf_begin(source->fd, ELF_C_READ, NULL);
	if (!file->elf || !gelf_getehdr(file->elf, &file->header))
		return libelf_error("its ELF header is damaged");

	for (int i = 0; i < file->header.e_phnum; i++) {
		GElf_Phdr segment;
		if (file->header.e_phnum == PN_XNUM || !gelf_getphdr(file->elf, i, &segment))
			return libelf_error("its ELF program headers are damaged");
		TRY(vector_push(&file->segments, segment));
	}
	return NULL;
}

void elf_file_close(struct elf_file *file)
{
	elf_end(file->elf);
	vector_deinit(&file->segments);
	vector_deinit(&file->sections);
	*file = (struct elf_file){ 0 };
}

struct error *elf_file_read_sections(struct elf_file *file)
{
	if (file->sections.count)
		return NULL;

	errno = 0;
	for (size_t i = 0; i < file->header.e_shnum; i++) {
		struct elf_section section = { .handle = elf_getscn(file->elf, i), .name = "" };
		if (!section.handle || !gelf_getshdr(section.handle, &section.header)) {
			file->sections.count = 0;
			return errno == ENOMEM ? error_no_memory() : NULL;
		}
		TRY(vector_push(&file->sections, section));
	}

	const struct elf_section *names = elf_file_section_at(file, file->header.e_shstrndx);
	if (!names || names->header.sh_size > 4 * MIB || (names->header.sh_flags & SHF_COMPRESSED))
		return NULL;
	FOR_EACH(section, &file->sections) {
		const char *name =
			elf_strptr(file->elf, file->header.e_shstrndx, section->header.sh_name);
		if (name)
			section->name = name;
	}
	return errno == ENOMEM ? error_no_memory() : NULL;
}

const struct elf_section *elf_file_section(const struct elf_file *file, const char *name)
{
	FOR_EACH(section, &file->sections)
		if (section->header.sh_type != SHT_NOBITS && strcmp(section->name, name) == 0)
			return section;
	return NULL;
}

const struct elf_section *elf_file_debug_section(const struct elf_file *file, const char *name)
{
	FOR_EACH(section, &file->sections)
		if (section->header.sh_type != SHT_NOBITS &&
		    text_starts_with(section->name, ".zdebug") &&
		    strcmp(section->name + strlen(".z"), name + strlen(".")) == 0)
			return section;
	return elf_file_section(file, name);
}

const struct elf_section *elf_file_section_of_type(const struct elf_file *file, uint32_t type)
{
	FOR_EACH(section, &file->sections)
		if (section->header.sh_type == type)
			return section;
	return NULL;
}

const struct elf_section *elf_file_section_at(const struct elf_file *file, uint64_t index)
{
	if (!index || index >= file->sections.count)
		return NULL;
	const struct elf_section *section = &file->sections.items[index];
	return section->header.sh_type == SHT_NOBITS ? NULL : section;
}

const GElf_Shdr *elf_file_symbol_section(const struct elf_file *file, const GElf_Sym *symbol)
{
	if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx >= SHN_LORESERVE)
		return NULL;
	if (!file->has_synthetic_sections)
		return symbol->st_shndx < file->sections.count
			       ? &file->sections.items[symbol->st_shndx].header
			       : NULL;

	/* The symbol's index refers to the section table that was removed. */
	FOR_EACH(section, &file->sections) {
		const GElf_Shdr *header = &section->header;
		if ((header->sh_flags & SHF_EXECINSTR) &&
		    symbol->st_value - header->sh_addr < header->sh_size)
			return header;
	}
	return NULL;
}

const GElf_Phdr *elf_file_segment_of_type(const struct elf_file *file, uint32_t type)
{
	FOR_EACH(segment, &file->segments)
		if (segment->p_type == type)
			return segment;
	return NULL;
}

static const GElf_Phdr *segment_at(const struct elf_file *file, struct elf_vaddr address)
{
	FOR_EACH(segment, &file->segments)
		if (segment->p_type == PT_LOAD && address.value >= segment->p_vaddr &&
		    address.value - segment->p_vaddr < segment->p_filesz)
			return segment;
	return NULL;
}

struct elf_extent elf_file_extent_at(const struct elf_file *file, struct elf_vaddr address)
{
	const GElf_Phdr *segment = segment_at(file, address);
	if (!segment)
		return (struct elf_extent){ 0 };
	uint64_t skipped = address.value - segment->p_vaddr;
	return (struct elf_extent){ { segment->p_offset + skipped }, segment->p_filesz - skipped };
}

bool elf_file_is_code(const struct elf_file *file, struct elf_vaddr start, uint64_t size)
{
	const GElf_Phdr *segment = segment_at(file, start);
	return segment && (segment->p_flags & PF_X) &&
	       size <= segment->p_filesz - (start.value - segment->p_vaddr);
}

static struct error *check_size(const struct elf_file *file, struct elf_extent extent)
{
	if (!elf_file_holds(file, extent))
		return error_new("it is cut short or damaged");
	if (extent.size > ELF_SECTION_MAX_BYTES)
		return error_new("it has a section of over %zu MiB", ELF_SECTION_MAX_BYTES / MIB);
	return NULL;
}

struct error *elf_file_load(const struct elf_file *file, struct elf_extent extent,
			    struct buffer *out)
{
	buffer_clear(out);
	TRY(check_size(file, extent));

	/* One more, so that ending a string table with a NUL does not double its memory. */
	TRY(vector_reserve(&out->bytes, (size_t)extent.size + 1));
	if (!elf_file_read(file, extent.offset, out->bytes.items, (size_t)extent.size))
		return error_new("it cannot be read to its end");
	out->bytes.count = (size_t)extent.size;
	return NULL;
}

struct error *elf_file_load_section(const struct elf_file *file, const struct elf_section *section,
				    struct buffer *out)
{
	if (!(section->header.sh_flags & SHF_COMPRESSED))
		return elf_file_load(file, elf_section_extent(section), out);

	buffer_clear(out);
	TRY(check_size(file, elf_section_extent(section)));

	/* The header is gone if the section has been decompressed before. */
	GElf_Chdr header;
	if (gelf_getchdr(section->handle, &header) &&
	    (header.ch_size > ELF_SECTION_MAX_BYTES || elf_compress(section->handle, 0, 0) < 0))
		return error_new("its section %s cannot be decompressed", section->name);
	const Elf_Data *data = elf_getdata(section->handle, NULL);
	if (!data || !data->d_buf || data->d_type == ELF_T_CHDR)
		return error_new("its section %s is damaged", section->name);
	buffer_put(out, data->d_buf, data->d_size);
	return buffer_check(out);
}

void elf_window_deinit(struct elf_window *window)
{
	buffer_deinit(&window->held);
}

struct error *elf_window_view(struct elf_window *window, uint64_t position, size_t size,
			      struct cursor *view)
{
	*view = (struct cursor){ 0 };
	if (position >= window->extent.size)
		return NULL;

	uint64_t left = window->extent.size - position;
	size = (size_t)MIN(size, left);
	if (position < window->held_from ||
	    position - window->held_from + size > window->held.bytes.count) {
		struct elf_extent part = { { window->extent.offset.value + position },
					   MIN(MAX(size, ELF_WINDOW_BYTES), left) };
		window->held_from = position;
		TRY(elf_file_load(window->file, part, &window->held));
	}
	*view = cursor_over(window->held.bytes.items + (position - window->held_from), size);
	return NULL;
}

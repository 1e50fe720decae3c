// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/debug/module_link.h"

#include <sys/stat.h>

#include "libbase/clock.h"
#include "libbase/text.h"
#include "libimage/elf/symbols.h"
#include "report/debug/decompress.h"
#include "report/platform/relocations.h"

/* An instruction's target exceeds its relocation's by the bytes from the field to its end. */
#define ADDEND_SLACK 16
#define MAX_ADDEND (16 * MIB)

struct linker {
	const struct elf_file *file;
	struct buffer image;	     /* a copy of the file, to which sections may be appended */
	VECTOR(Elf64_Shdr) sections; /* the new headers */
	VECTOR(Elf64_Sym) symbols;
	const struct elf_section *symtab;
};

static void linker_deinit(struct linker *linker)
{
	buffer_deinit(&linker->image);
	vector_deinit(&linker->sections);
	vector_deinit(&linker->symbols);
}

struct error *module_check(const struct elf_file *file)
{
	if (file->header.e_type != ET_REL || !elf_file_section_of_type(file, SHT_SYMTAB))
		return error_new("it is not a kernel module");
	if (elf_file_word_size(file) != sizeof(uint64_t))
		return error_new("hotbin reads only 64-bit kernel modules");
	return NULL;
}

/* Lasts until the image grows. It is a failed cursor if the file does not hold the section. */
static struct cursor content_of(const struct linker *linker, const Elf64_Shdr *section)
{
	struct cursor image = cursor_over(linker->image.bytes.items, linker->image.bytes.count);
	cursor_bytes(&image, section->sh_type == SHT_NOBITS ? UINT64_MAX : section->sh_offset);
	return cursor_slice(&image, section->sh_size);
}

static struct error *read_symbols(struct linker *linker)
{
	linker->symtab = elf_file_section_of_type(linker->file, SHT_SYMTAB);
	struct cursor entries = content_of(linker, &linker->symtab->header);
	if (entries.failed)
		return error_new("its symbol table is damaged");
	while (entries.left >= sizeof(Elf64_Sym)) {
		Elf64_Sym symbol;
		cursor_copy(&entries, &symbol, sizeof(symbol));
		if (symbol.st_shndx < MIN(linker->sections.count, SHN_LORESERVE))
			symbol.st_value += linker->sections.items[symbol.st_shndx].sh_addr;
		TRY(vector_push(&linker->symbols, symbol));
	}
	return NULL;
}

/* The section that `section` has the relocations of, if that is one that reports read. */
static const struct elf_section *relocated_by(const struct linker *linker,
					      const struct elf_section *section)
{
	const struct elf_section *target =
		elf_file_section_at(linker->file, section->header.sh_info);
	if (section->header.sh_type != SHT_RELA || !target)
		return NULL;
	bool is_read = (target->header.sh_flags & SHF_EXECINSTR) ||
		       text_starts_with(target->name, ".debug_") ||
		       text_starts_with(target->name, ".zdebug_") ||
		       strcmp(target->name, ".eh_frame") == 0;
	return is_read ? target : NULL;
}

static bool next_relocation(struct cursor *entries, Elf64_Rela *entry)
{
	cursor_copy(entries, entry, sizeof(*entry));
	return !entries->failed;
}

/*
 * Code refers to members of the kernel's structures and arrays. So each undefined symbol gets as
 * its size the largest offset that is used with it, and that much room on either side.
 */
static void place_undefined_symbols(struct linker *linker, struct elf_vaddr next)
{
	FOR_EACH(section, &linker->file->sections) {
		if (!relocated_by(linker, section))
			continue;
		Elf64_Rela entry;
		for (struct cursor rest = content_of(linker, &section->header);
		     next_relocation(&rest, &entry);) {
			uint64_t index = ELF64_R_SYM(entry.r_info);
			if (!index || index >= linker->symbols.count)
				continue;
			Elf64_Sym *symbol = &linker->symbols.items[index];
			uint64_t offset = MIN((uint64_t)entry.r_addend, -(uint64_t)entry.r_addend);
			if (symbol->st_shndx == SHN_UNDEF && offset < MAX_ADDEND)
				symbol->st_size = MAX(symbol->st_size, offset + ADDEND_SLACK);
		}
	}

	/* Some instructions hold only the page of an address, so a symbol starts its own. */
	FOR_EACH(symbol, &linker->symbols) {
		if (symbol->st_shndx != SHN_UNDEF || !symbol->st_size)
			continue;
		symbol->st_value = roundup(next.value + symbol->st_size, 4 * KIB);
		next.value = symbol->st_value + symbol->st_size;
	}
}

/* Relocations apply to the decompressed bytes, which go to the end of the image. */
static struct error *decompress_section(struct linker *linker, const struct elf_section *section,
					Elf64_Shdr *header)
{
	struct compressed_section compressed;
	TRY(decompress_examine(linker->file, section, &compressed));
	if (compressed.compression == COMPRESSION_NONE ||
	    header->sh_offset != section->header.sh_offset)
		return NULL;
	if (linker->image.bytes.count + compressed.size > ELF_SECTION_MAX_BYTES)
		return error_new("it is too large");

	/* A .zdebug section is compressed by its name, which would have to change. */
	if (!(header->sh_flags & SHF_COMPRESSED))
		return error_new("hotbin cannot relocate its section %s", section->name);
	header->sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	header->sh_offset = linker->image.bytes.count;
	header->sh_size = compressed.size;
	struct decompress_job job = { compressed.compression, .size = (size_t)compressed.size };
	job.to = buffer_extend(&linker->image, job.size);
	TRY_ALLOC(job.to);
	job.from = cursor_over(linker->image.bytes.items + compressed.extent.offset.value,
			       (size_t)compressed.extent.size);
	return decompress_all(&job, 1);
}

/*
 * A pair of zeroes ends a list in .debug_ranges, so an empty range at address 0 would cut it short.
 * As a linker does, this moves such a range to address 1.
 */
static void keep_range_list_whole(uint8_t *section, const Elf64_Rela *entry)
{
	static const uint8_t zeroes[2 * sizeof(uint64_t)];
	if (entry->r_offset % sizeof(zeroes) != sizeof(uint64_t))
		return;
	uint8_t *pair = section + entry->r_offset - sizeof(uint64_t);
	if (memcmp(pair, zeroes, sizeof(zeroes)) == 0)
		pair[0] = pair[sizeof(uint64_t)] = 1;
}

static bool apply(const struct linker *linker, const Elf64_Shdr *section, const Elf64_Rela *entry)
{
	uint64_t index = ELF64_R_SYM(entry->r_info);
	if (index >= linker->symbols.count || entry->r_offset > section->sh_size)
		return false;
	const struct relocation relocation = {
		.machine = linker->file->header.e_machine,
		.type = (uint32_t)ELF64_R_TYPE(entry->r_info),
		.target = linker->symbols.items[index].st_value + (uint64_t)entry->r_addend,
		.place = { section->sh_addr + entry->r_offset },
	};
	return relocation_apply(relocation,
				linker->image.bytes.items + section->sh_offset + entry->r_offset,
				(size_t)(section->sh_size - entry->r_offset));
}

/*
 * An instruction whose relocation is not known is listed as objdump lists it. In debug data, one
 * would give wrong lines.
 */
static struct error *relocate(struct linker *linker, const struct elf_section *entries,
			      const struct elf_section *target)
{
	Elf64_Shdr *header = &linker->sections.items[target - linker->file->sections.items];
	TRY(decompress_section(linker, target, header));
	bool is_ranges = strcmp(target->name, ".debug_ranges") == 0;

	Elf64_Rela entry;
	for (struct cursor rest = content_of(linker, &entries->header);
	     next_relocation(&rest, &entry);) {
		bool is_applied = apply(linker, header, &entry);
		if (!is_applied && !(header->sh_flags & SHF_ALLOC))
			return error_new(
				"hotbin cannot apply a relocation of type %u to its section %s",
				(unsigned)ELF64_R_TYPE(entry.r_info), target->name);
		if (is_applied && is_ranges && entry.r_offset + sizeof(uint64_t) <= header->sh_size)
			keep_range_list_whole(linker->image.bytes.items + header->sh_offset,
					      &entry);
	}
	return NULL;
}

static void pad_image(struct linker *linker)
{
	while (linker->image.bytes.count % sizeof(uint64_t) && !linker->image.failed)
		buffer_put_u8(&linker->image, 0);
}

static struct error *write_headers(struct linker *linker)
{
	struct buffer *image = &linker->image;
	if (linker->symbols.count)
		memcpy(image->bytes.items + linker->symtab->header.sh_offset, linker->symbols.items,
		       linker->symbols.count * sizeof(Elf64_Sym));

	pad_image(linker);
	Elf64_Ehdr header = linker->file->header;
	header.e_type = ET_EXEC;
	header.e_shoff = image->bytes.count;
	buffer_put(image, linker->sections.items, linker->sections.count * sizeof(Elf64_Shdr));

	header.e_phoff = image->bytes.count;
	header.e_phentsize = sizeof(Elf64_Phdr);
	header.e_phnum = 0;
	FOR_EACH(section, &linker->sections) {
		if (!(section->sh_flags & SHF_EXECINSTR) || section->sh_type == SHT_NOBITS)
			continue;
		const Elf64_Phdr segment = { .p_type = PT_LOAD,
					     .p_flags = PF_R | PF_X,
					     .p_offset = section->sh_offset,
					     .p_vaddr = section->sh_addr,
					     .p_filesz = section->sh_size,
					     .p_memsz = section->sh_size };
		buffer_put(image, &segment, sizeof(segment));
		header.e_phnum++;
	}
	memcpy(image->bytes.items, &header, sizeof(header));
	return buffer_check(image);
}

static struct error *link_image(struct linker *linker, const struct module_layout *layout)
{
	const struct elf_file *file = linker->file;
	TRY(module_check(file));
	TRY(elf_file_load(file, (struct elf_extent){ .size = file->size }, &linker->image));
	for (size_t i = 0; i < file->sections.count; i++) {
		TRY(vector_push(&linker->sections, file->sections.items[i].header));
		linker->sections.items[i].sh_addr = layout->addresses.items[i].value;
	}
	TRY(read_symbols(linker));
	place_undefined_symbols(linker, layout->end);
	FOR_EACH(section, &file->sections) {
		const struct elf_section *target = relocated_by(linker, section);
		if (target)
			TRY(relocate(linker, section, target));
	}
	return write_headers(linker);
}

struct error *module_link(struct elf_source *source, struct elf_file *file,
			  const struct module_layout *layout)
{
	CLEANUP(linker_deinit) struct linker linker = { .file = file };
	TRY(link_image(&linker, layout));

	elf_file_close(file);
	buffer_deinit(&source->memory);
	source->memory = linker.image;
	linker.image = (struct buffer){ 0 };
	TRY(elf_file_open(file, source));

	/* Listings compare this with the times of source files. */
	struct stat status;
	if (fstat(source->fd, &status) == 0)
		file->modified = clock_nanoseconds(status.st_mtim);
	return elf_file_read_sections(file);
}

static struct error *add_targets(struct symbol_table *table, struct functions *targets)
{
	for (uint64_t i = 1; i < table->count; i++) {
		GElf_Sym symbol;
		char *name;
		TRY(symbol_table_get(table, i, &symbol, &name));
		if (symbol.st_shndx == SHN_UNDEF || GELF_ST_TYPE(symbol.st_info) == STT_OBJECT)
			TRY(functions_add(targets,
					  (struct image_function){ .name = name,
								   .start = { symbol.st_value },
								   .size = symbol.st_size },
					  ALIAS_GLOBAL));
	}
	return NULL;
}

struct error *module_read_targets(const struct elf_file *linked, struct functions *targets)
{
	FOR_EACH(section, &linked->sections) {
		const GElf_Shdr *header = &section->header;
		if ((header->sh_flags & SHF_ALLOC) && !(header->sh_flags & SHF_EXECINSTR))
			TRY(functions_add(targets,
					  (struct image_function){ .name = section->name,
								   .start = { header->sh_addr },
								   .size = header->sh_size },
					  ALIAS_LABEL));
	}

	CLEANUP(symbol_table_close) struct symbol_table table = { 0 };
	const struct elf_section *symtab = elf_file_section_of_type(linked, SHT_SYMTAB);
	if (symtab)
		TRY(symbol_table_open(&table, linked, symtab));
	struct error *err = add_targets(&table, targets);
	TRY(error_first(functions_keep_text(targets, &table.names), err));
	return functions_index(targets);
}

// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/elf/synthetic_sections.h"

#include "libimage/elf/dynamic.h"
#include "libimage/elf/relocation.h"
#include "libimage/machines/machines.h"

enum {
	MAX_CODE_SECTIONS = 16,

	/* No linker's PLT header is longer, nor its code for one function, .plt.sec included. */
	PLT_HEADER_MAX_BYTES = 64,
	PLT_ENTRY_MAX_BYTES = 32,
	PLT_ALIGNMENT = 16,
};

static struct elf_window window_at(const struct elf_file *file, uint64_t address)
{
	struct elf_extent extent = elf_file_extent_at(file, (struct elf_vaddr){ address });
	extent.size = address ? MIN(extent.size, ELF_SECTION_MAX_BYTES) : 0;
	return (struct elf_window){ .file = file, .extent = extent };
}

static struct error *read_u32(struct elf_window *window, uint64_t position, uint32_t *value)
{
	struct cursor in;
	TRY(elf_window_view(window, position, sizeof(*value), &in));
	*value = cursor_u32(&in);
	return in.failed ? error_new("its symbol hash table is damaged") : NULL;
}

/* The table does not state the count. The last symbol ends the chain that starts highest. */
static struct error *count_by_gnu_hash(struct elf_window *table, uint64_t *count)
{
	enum {
		BUCKET_COUNT,
		FIRST_HASHED,
		BLOOM_WORDS,
		HEADER_FIELDS = 4
	};
	uint32_t header[HEADER_FIELDS];
	uint64_t position = 0;
	for (size_t i = 0; i < HEADER_FIELDS; i++, position += sizeof(uint32_t))
		TRY(read_u32(table, position, &header[i]));
	position += (uint64_t)header[BLOOM_WORDS] * elf_file_word_size(table->file);

	uint32_t highest = 0;
	for (uint32_t i = 0; i < header[BUCKET_COUNT]; i++, position += sizeof(uint32_t)) {
		uint32_t first;
		TRY(read_u32(table, position, &first));
		highest = MAX(highest, first);
	}

	uint64_t next = MAX(highest, header[FIRST_HASHED]);
	for (uint32_t hash = !highest; !(hash & 1); next++)
		TRY(read_u32(table, position + (next - header[FIRST_HASHED]) * sizeof(hash),
			     &hash));
	*count = next;
	return NULL;
}

static struct error *count_symbols(const struct elf_file *file, const struct elf_dynamic *dynamic,
				   uint64_t *count)
{
	uint64_t old_hash = dynamic->values[DT_HASH];
	AUTO_ELF_WINDOW struct elf_window table =
		window_at(file, old_hash ? old_hash : dynamic->gnu_hash);
	if (!old_hash)
		return count_by_gnu_hash(&table, count);

	uint32_t chain_count;
	TRY(read_u32(&table, sizeof(uint32_t), &chain_count));
	*count = chain_count;
	return NULL;
}

/* The section is empty if the file does not hold its address, and ends with its segment. */
static struct error *add(struct elf_file *file, const char *name, GElf_Shdr header)
{
	struct elf_extent extent = elf_file_extent_at(file, (struct elf_vaddr){ header.sh_addr });
	header.sh_offset = extent.offset.value;
	header.sh_size = MIN(header.sh_size, extent.size);
	header.sh_flags |= SHF_ALLOC;
	return vector_push(&file->sections, (struct elf_section){ .header = header, .name = name });
}

static GElf_Shdr header_of(uint32_t type, uint64_t address, uint64_t size)
{
	return (GElf_Shdr){ .sh_type = type, .sh_addr = address, .sh_size = size };
}

static struct error *add_code(struct elf_file *file, const char *name, uint64_t address,
			      uint64_t size)
{
	GElf_Shdr header = header_of(SHT_PROGBITS, address, size);
	header.sh_flags = SHF_EXECINSTR;
	return add(file, name, header);
}

/* What the relocations of one table refer to. */
struct relocation_survey {
	uint64_t count;
	uint64_t symbol_count; /* the highest index of a symbol, plus one */
	struct elf_vaddr lowest_slot;
	struct elf_vaddr highest_slot;
};

static struct error *survey(const struct elf_file *file, GElf_Shdr table,
			    struct relocation_survey *result)
{
	size_t size = relocation_size(file, &table);
	AUTO_ELF_WINDOW struct elf_window window = window_at(file, table.sh_addr);

	*result =
		(struct relocation_survey){ .count = MIN(table.sh_size, window.extent.size) / size,
					    .lowest_slot = { UINT64_MAX } };
	for (uint64_t i = 0; i < result->count; i++) {
		struct cursor entry;
		TRY(elf_window_view(&window, i * size, size, &entry));
		const struct relocation relocation = relocation_decode(file, entry);
		uint64_t slot = relocation.slot.value;
		result->symbol_count = MAX(result->symbol_count, relocation.symbol + 1);
		result->lowest_slot.value = MIN(result->lowest_slot.value, slot);
		result->highest_slot.value = MAX(result->highest_slot.value, slot);
	}
	return NULL;
}

/* `min_count` covers the imports, which DT_GNU_HASH leaves out if nothing is exported. */
static struct error *add_symbols(struct elf_file *file, const struct elf_dynamic *dynamic,
				 uint64_t min_count)
{
	const uint64_t *values = dynamic->values;
	uint64_t count = 0;
	if (!values[DT_SYMTAB] || !values[DT_STRTAB])
		return NULL;
	TRY(error_ignore_unless_oom(count_symbols(file, dynamic, &count)));

	GElf_Shdr symbols = header_of(SHT_DYNSYM, values[DT_SYMTAB],
				      MAX(count, min_count) * elf_file_symbol_size(file));
	symbols.sh_link = (uint32_t)file->sections.count;
	TRY(add(file, ".dynstr", header_of(SHT_STRTAB, values[DT_STRTAB], values[DT_STRSZ])));
	TRY(add(file, ".dynsym", symbols));

	/* Versions of one function are aliases, and must not pass for folded functions. */
	return dynamic->defines_versions
		       ? add(file, ".gnu.version_d", header_of(SHT_GNU_verdef, 0, 0))
		       : NULL;
}

/* A stub in .plt.got may be shorter than the others, and the next section may follow it. */
static size_t min_stub_size(const struct elf_machine *machine, struct stub_code code, size_t size)
{
	struct elf_vaddr slot;
	code.bytes.left = machine->stub_alignment;
	return machine->decode_stub(&code, &slot) ? machine->stub_alignment : size;
}

/*
 * The size of the PLT that `code` starts with. It reaches to the last stub that jumps through a
 * slot of DT_JMPREL, which no other code uses, and on through the stubs that follow with no gap.
 */
static uint64_t measure_plt(const struct elf_machine *machine, struct stub_code code,
			    const struct relocation_survey *slots)
{
	const uint64_t start = code.address.value;
	uint64_t next = start;
	uint64_t end = start;

	while (code.bytes.left >= machine->stub_alignment) {
		struct elf_vaddr slot;
		size_t size = machine->decode_stub(&code, &slot);
		bool is_lazy = size && slot.value >= slots->lowest_slot.value &&
			       slot.value <= slots->highest_slot.value;
		if (is_lazy || (size && code.address.value == next)) {
			next = code.address.value + size;
			end = is_lazy ? next
				      : code.address.value + min_stub_size(machine, code, size);
		}
		stub_code_advance(&code, size ? size : machine->stub_alignment);
	}
	return end - start;
}

/* Until it is bound, a slot points into the PLT's header or the entry that follows the header. */
static struct error *add_plt(struct elf_file *file, struct elf_vaddr got,
			     const struct relocation_survey *slots)
{
	const struct elf_machine *machine = elf_machine_find(file->header.e_machine);
	AUTO_ELF_WINDOW struct elf_window first_slot = window_at(file, slots->lowest_slot.value);
	struct cursor in;
	TRY(elf_window_view(&first_slot, 0, elf_file_word_size(file), &in));
	struct elf_vaddr start = { elf_file_word(file, &in) / PLT_ALIGNMENT * PLT_ALIGNMENT };
	if (!machine->decode_stub || !elf_file_is_code(file, start, PLT_ALIGNMENT))
		return NULL;

	AUTO_ELF_WINDOW struct elf_window plt = window_at(file, start.value);
	struct stub_code code = { .address = start };
	uint64_t max_size =
		PLT_HEADER_MAX_BYTES + slots->count * PLT_ENTRY_MAX_BYTES + ELF_WINDOW_BYTES;
	TRY(elf_window_view(&plt, 0, (size_t)MIN(max_size, plt.extent.size), &code.bytes));
	if (machine->find_got_base)
		code.got = machine->find_got_base(code.bytes, got);

	TRY(add(file, ".got.plt", header_of(SHT_PROGBITS, got.value, 0)));
	return add_code(file, ".plt", start.value, measure_plt(machine, code, slots));
}

static struct error *add_dynamic_sections(struct elf_file *file)
{
	struct elf_dynamic dynamic = { 0 };
	TRY(elf_dynamic_read(file, &dynamic));

	const uint64_t *values = dynamic.values;
	const GElf_Shdr data_table =
		values[DT_RELA] ? header_of(SHT_RELA, values[DT_RELA], values[DT_RELASZ])
				: header_of(SHT_REL, values[DT_REL], values[DT_RELSZ]);
	const GElf_Shdr plt_table = header_of(values[DT_PLTREL] == DT_RELA ? SHT_RELA : SHT_REL,
					      values[DT_JMPREL], values[DT_PLTRELSZ]);
	struct relocation_survey data;
	struct relocation_survey plt;
	TRY(survey(file, data_table, &data));
	TRY(survey(file, plt_table, &plt));

	TRY(add_symbols(file, &dynamic, MAX(data.symbol_count, plt.symbol_count)));
	if (!plt.count)
		return NULL;
	if (data.count)
		TRY(add(file, ".rel.dyn", data_table));
	TRY(add(file, ".rel.plt", plt_table));
	return add_plt(file, (struct elf_vaddr){ values[DT_PLTGOT] }, &plt);
}

struct error *synthetic_sections_add(struct elf_file *file)
{
	/* Some tools leave the null section, and the table of section names. */
	FOR_EACH(section, &file->sections) {
		if (section->header.sh_type != SHT_NULL && section->header.sh_type != SHT_STRTAB)
			return NULL;
	}

	file->has_synthetic_sections = true;
	if (!file->sections.count)
		TRY(vector_push(&file->sections, (struct elf_section){ .name = "" }));
	TRY(error_ignore_unless_oom(add_dynamic_sections(file)));

	size_t added = 0;
	FOR_EACH(segment, &file->segments) {
		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
		    added++ < MAX_CODE_SECTIONS)
			TRY(add_code(file, ".text", segment->p_vaddr, segment->p_filesz));
	}
	return NULL;
}

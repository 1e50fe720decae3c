// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/elf/plt.h"

#include "libbase/table.h"
#include "libbase/text.h"
#include "libimage/elf/relocation.h"
#include "libimage/machines/machines.h"

struct stub {
	struct elf_vaddr slot; /* the GOT slot that it jumps through */
	struct elf_vaddr start;
	uint64_t size;
};

struct named_stub {
	struct stub stub;
	size_t name; /* its position in `names` plus one, or 0 */
};

struct plt {
	const struct elf_file *file;
	const struct elf_machine *machine;
	const struct symbols *symbols;
	TABLE(struct elf_vaddr, struct named_stub) stubs; /* by slot */
	size_t unmatched;
	uint64_t bytes_read;
	struct symbol_table imports;
	struct buffer names;
};

static void plt_deinit(struct plt *plt)
{
	table_deinit(&plt->stubs);
	symbol_table_close(&plt->imports);
	buffer_deinit(&plt->names);
}

static struct error *find_got_base(const struct elf_file *file, const struct elf_machine *machine,
				   struct elf_vaddr *base)
{
	const struct elf_section *got = elf_file_section(file, ".got.plt");
	if (!got)
		got = elf_file_section(file, ".got"); /* `-z now` merges the two */
	const struct elf_section *plt = elf_file_section(file, ".plt");
	if (!machine->find_got_base || !got || !plt)
		return NULL;

	AUTO_ELF_WINDOW struct elf_window window = { .file = file,
						     .extent = elf_section_extent(plt) };
	struct cursor head;
	TRY(elf_window_view(&window, 0, 16, &head));
	*base = machine->find_got_base(head, (struct elf_vaddr){ got->header.sh_addr });
	return NULL;
}

/* A file can claim thousands of sections that all cover the same huge extent. */
static struct error *check_budget(struct plt *plt, const struct elf_section *section)
{
	if (section->header.sh_size > ELF_SECTION_MAX_BYTES - plt->bytes_read)
		return error_new("its PLT or its relocations are too large");
	plt->bytes_read += section->header.sh_size;
	return NULL;
}

static bool holds_stubs(const struct elf_section *section)
{
	return section->header.sh_type == SHT_PROGBITS &&
	       (section->header.sh_flags & SHF_EXECINSTR) &&
	       (text_starts_with(section->name, ".plt") || strcmp(section->name, ".iplt") == 0);
}

/* Steps over the next stub and anything before it. Returns false when there are no more. */
static bool next_stub(const struct elf_machine *machine, struct stub_code *code, struct stub *stub)
{
	while (machine->decode_stub && code->bytes.left) {
		size_t size = machine->decode_stub(code, &stub->slot);
		stub->start = code->address;
		stub->size = size;
		stub_code_advance(code, size ? size : machine->stub_alignment);
		if (size)
			return true;
	}
	return false;
}

static struct error *find_stubs(struct plt *plt)
{
	struct stub_code code = { 0 };
	TRY(find_got_base(plt->file, plt->machine, &code.got));

	AUTO_BUFFER struct buffer content = { 0 };
	FOR_EACH(section, &plt->file->sections) {
		if (!holds_stubs(section))
			continue;
		TRY(check_budget(plt, section));
		TRY(elf_file_load(plt->file, elf_section_extent(section), &content));
		code.bytes = cursor_over(content.bytes.items, content.bytes.count);
		code.address.value = section->header.sh_addr;
		for (struct stub stub; next_stub(plt->machine, &code, &stub);) {
			struct named_stub *entry = table_intern(&plt->stubs, &stub.slot);
			TRY_ALLOC(entry);
			entry->stub = stub;
		}
	}
	plt->unmatched = plt->stubs.count;
	return NULL;
}

/* An IRELATIVE relocation has no symbol, but the address of an IFUNC's resolver. */
static const char *resolver_name(const struct plt *plt, const struct relocation *relocation)
{
	struct elf_vaddr address = { relocation->addend };
	if (plt->machine->has_addend_in_slot) {
		uint8_t bytes[4];
		struct elf_extent slot = elf_file_extent_at(plt->file, relocation->slot);
		if (!slot.size || !elf_file_read(plt->file, slot.offset, bytes, sizeof(bytes)))
			return "";
		struct cursor content = cursor_over(bytes, sizeof(bytes));
		address.value = cursor_u32(&content);
	}
	const struct function_range *resolver = functions_find(&plt->symbols->resolvers, address);
	return resolver ? resolver->name : "";
}

static struct error *match(struct plt *plt, const struct relocation *relocation)
{
	bool indirect = relocation->type == plt->machine->irelative_type;
	if (!indirect && (!relocation->symbol || !plt->imports.count))
		return NULL;
	struct named_stub *entry = table_find(&plt->stubs, &relocation->slot);
	if (!entry || entry->name)
		return NULL;

	GElf_Sym symbol;
	char *imported = NULL;
	if (!indirect)
		TRY(symbol_table_get(&plt->imports, relocation->symbol, &symbol, &imported));
	const char *name = imported ? imported : resolver_name(plt, relocation);
	if (!*name)
		return NULL;
	if (plt->names.bytes.count > ELF_SECTION_MAX_BYTES)
		return error_new("the names of its PLT stubs are too long");

	plt->unmatched--;
	entry->name = plt->names.bytes.count + 1;
	buffer_put_text(&plt->names, name);
	buffer_put(&plt->names, "@plt", sizeof("@plt"));
	return buffer_check(&plt->names);
}

static struct error *match_section(struct plt *plt, const struct elf_section *section)
{
	const struct elf_file *file = plt->file;
	size_t size = relocation_size(file, &section->header);
	AUTO_ELF_WINDOW struct elf_window window = { .file = file,
						     .extent = elf_section_extent(section) };

	TRY(check_budget(plt, section));
	uint64_t count = section->header.sh_size / size;
	for (uint64_t i = 0; i < count && plt->unmatched; i++) {
		struct cursor entry;
		TRY(elf_window_view(&window, i * size, size, &entry));
		const struct relocation relocation = relocation_decode(file, entry);
		TRY(match(plt, &relocation));
	}
	return NULL;
}

static struct error *match_all(struct plt *plt)
{
	const struct elf_section *imports = elf_file_section_of_type(plt->file, SHT_DYNSYM);
	if (imports)
		TRY(symbol_table_open(&plt->imports, plt->file, imports));

	/* Backwards, because .rela.plt often spares us the far larger .rela.dyn before it. */
	for (size_t i = plt->file->sections.count; i-- > 0;) {
		const struct elf_section *section = &plt->file->sections.items[i];
		if ((section->header.sh_type == SHT_RELA || section->header.sh_type == SHT_REL) &&
		    (section->header.sh_flags & SHF_ALLOC))
			TRY(match_section(plt, section));
	}
	return NULL;
}

struct error *plt_read(const struct elf_file *file, struct symbols *symbols)
{
	CLEANUP(plt_deinit)
	struct plt plt = { .file = file,
			   .machine = elf_machine_find(file->header.e_machine),
			   .symbols = symbols };
	TRY(find_stubs(&plt));
	if (!plt.stubs.count)
		return NULL;
	TRY(match_all(&plt));

	const char *names = (const char *)plt.names.bytes.items;
	TRY(functions_keep_text(symbols->functions, &plt.names));
	FOR_EACH(entry, &plt.stubs) {
		if (!entry->name)
			continue;
		struct image_function stub = { .name = names + entry->name - 1,
					       .start = entry->stub.start,
					       .size = entry->stub.size };
		TRY(functions_add(symbols->functions, stub, ALIAS_GLOBAL));
	}
	return NULL;
}

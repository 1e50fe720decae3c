// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/debug/module_layout.h"

#include "libbase/text.h"
#include "libimage/elf/symbols.h"

#define UNPLACED UINT64_MAX

/* Larger sizes and addresses are damage. The limit keeps all sums from overflowing. */
#define MAX_ADDRESS (UINT64_C(1) << 30)

/* A function that the session names. */
struct recorded_function {
	uint64_t name_hash;
	struct elf_vaddr start;
	unsigned matches; /* symbols of that name in the file; static functions can share one */
	GElf_Sym symbol;
};

typedef TABLE(uint64_t, struct recorded_function) recorded_functions;

void module_layout_deinit(struct module_layout *layout)
{
	vector_deinit(&layout->addresses);
}

static uint64_t aligned(uint64_t address, const GElf_Shdr *section)
{
	return roundup(address, MAX(section->sh_addralign, 1));
}

static bool is_code(const GElf_Shdr *section)
{
	return (section->sh_flags & SHF_ALLOC) && (section->sh_flags & SHF_EXECINSTR);
}

static struct error *start_layout(struct module_layout *layout, const struct elf_file *file)
{
	FOR_EACH(section, &file->sections) {
		const GElf_Shdr *header = &section->header;
		bool is_loaded = header->sh_flags & SHF_ALLOC;
		if (is_loaded &&
		    (header->sh_size > MAX_ADDRESS || header->sh_addralign > MAX_ADDRESS))
			return error_new("its section %s is damaged", section->name);
		TRY(vector_push(&layout->addresses,
				(struct elf_vaddr){ is_loaded ? UNPLACED : 0 }));
	}
	return NULL;
}

/* A loaded module also holds data and symbols, so a sample's address may be past its code. */
static void place_the_rest(struct module_layout *layout, const struct elf_file *file)
{
	struct elf_vaddr *addresses = layout->addresses.items;
	uint64_t highest = 0;
	uint64_t total = 0;
	for (size_t i = 0; i < file->sections.count; i++) {
		const GElf_Shdr *header = &file->sections.items[i].header;
		if (addresses[i].value != UNPLACED)
			highest = MAX(highest, addresses[i].value);
		if (header->sh_flags & SHF_ALLOC)
			total += header->sh_size;
	}

	uint64_t next = roundup(highest + total + 8 * MIB, 16 * MIB);
	for (size_t i = 0; i < file->sections.count; i++) {
		const GElf_Shdr *header = &file->sections.items[i].header;
		if (addresses[i].value != UNPLACED)
			continue;
		addresses[i].value = aligned(next, header);
		next = addresses[i].value + header->sh_size;
	}
	layout->end.value = next;
}

static uint64_t hash_name(const char *name)
{
	return XXH3_64bits(name, strlen(name));
}

static struct error *match_symbols(const struct elf_file *file, recorded_functions *functions)
{
	const struct elf_section *section = elf_file_section_of_type(file, SHT_SYMTAB);
	if (!section)
		return NULL;

	CLEANUP(symbol_table_close) struct symbol_table table = { 0 };
	TRY(symbol_table_open(&table, file, section));
	for (uint64_t i = 1; i < table.count; i++) {
		GElf_Sym symbol;
		char *name;
		TRY(symbol_table_get(&table, i, &symbol, &name));
		struct recorded_function *function =
			table_find(functions, &(uint64_t){ hash_name(name) });
		if (function) {
			function->matches++;
			function->symbol = symbol;
		}
	}
	return NULL;
}

/* A function's recorded address, less its offset in its section, is the section's address. */
static struct error *place_by_symbols(struct module_layout *layout, const struct elf_file *file,
				      const struct profile *profile, image_id image)
{
	AUTO_TABLE recorded_functions functions = { 0 };
	FOR_EACH_DEFINED(symbol, &profile->symbols) {
		if (symbol->image != image || !symbol->name)
			continue;
		uint64_t hash = hash_name(profile_text(profile, symbol->name));
		struct recorded_function *function = table_intern(&functions, &hash);
		TRY_ALLOC(function);
		function->start = symbol->start;
	}
	TRY(match_symbols(file, &functions));

	FOR_EACH(function, &functions) {
		size_t index = function->symbol.st_shndx;
		if (function->matches != 1 || index >= file->sections.count ||
		    !is_code(&file->sections.items[index].header))
			continue;
		uint64_t address = function->start.value - function->symbol.st_value;
		struct elf_vaddr *known = &layout->addresses.items[index];
		if (address > MAX_ADDRESS || (known->value != UNPLACED && known->value != address))
			return error_new("its functions are not where they were recorded");
		known->value = address;
	}
	return NULL;
}

/* A module says in its "vermagic" whether the kernel was built with CONFIG_MODULE_UNLOAD. */
static struct error *read_keeps_exit(const struct elf_file *file, bool *keeps_exit)
{
	AUTO_BUFFER struct buffer content = { 0 };
	const struct elf_section *section = elf_file_section(file, ".modinfo");
	if (section)
		TRY(elf_file_load_section(file, section, &content));

	*keeps_exit = true;
	for (struct cursor rest = cursor_over(content.bytes.items, content.bytes.count);
	     rest.left;) {
		const char *entry = cursor_string(&rest);
		if (text_starts_with(entry, "vermagic="))
			*keeps_exit = strstr(entry, " mod_unload") != NULL;
	}
	return NULL;
}

/* The kernel fills these with trampolines, and gives them another size than the file does. */
static bool is_sized_by_kernel(const char *name)
{
	return strcmp(name, ".plt") == 0 || strcmp(name, ".text.ftrace_trampoline") == 0;
}

/*
 * The kernel puts sections of code end to end, in the file's order, except for those that it frees
 * after loading. Stores their addresses in `predicted`, which starts as a copy of what the symbols
 * showed. Returns false if the symbols contradict those rules.
 */
static bool predict(const struct elf_file *file, bool keeps_exit, struct elf_vaddr *predicted)
{
	uint64_t next = 0;
	FOR_EACH(section, &file->sections) {
		if (!is_code(&section->header) || text_starts_with(section->name, ".init") ||
		    (!keeps_exit && text_starts_with(section->name, ".exit")))
			continue;
		struct elf_vaddr *address = &predicted[section - file->sections.items];
		if (next != UNPLACED && !is_sized_by_kernel(section->name)) {
			next = aligned(next, &section->header);
			if (address->value != UNPLACED && address->value != next)
				return false;
			address->value = next;
		}
		next = address->value == UNPLACED ? UNPLACED
						  : address->value + section->header.sh_size;
	}
	return true;
}

struct error *module_layout_recorded(struct module_layout *layout, const struct elf_file *file,
				     const struct profile *profile, image_id image)
{
	bool keeps_exit;
	TRY(read_keeps_exit(file, &keeps_exit));
	TRY(start_layout(layout, file));
	TRY(place_by_symbols(layout, file, profile, image));

	AUTO_VECTOR VECTOR(struct elf_vaddr) predicted = { 0 };
	FOR_EACH(address, &layout->addresses)
		TRY(vector_push(&predicted, *address));
	if (predict(file, keeps_exit, predicted.items))
		for (size_t i = 0; i < predicted.count; i++)
			layout->addresses.items[i] = predicted.items[i];
	place_the_rest(layout, file);
	return NULL;
}

/* Stripping renumbers the sections, but keeps the order of those that are loaded. */
struct error *module_layout_copy(struct module_layout *layout, const struct elf_file *file,
				 const struct elf_file *linked)
{
	TRY(start_layout(layout, file));
	size_t next = 0;
	for (size_t i = 0; i < file->sections.count; i++) {
		const struct elf_section *section = &file->sections.items[i];
		if (!is_code(&section->header))
			continue;
		while (next < linked->sections.count &&
		       !is_code(&linked->sections.items[next].header))
			next++;
		const struct elf_section *twin =
			next < linked->sections.count ? &linked->sections.items[next++] : NULL;
		if (!twin || strcmp(twin->name, section->name) != 0 ||
		    twin->header.sh_size != section->header.sh_size)
			return error_new("its debug file has other sections of code");
		layout->addresses.items[i].value = twin->header.sh_addr;
	}
	place_the_rest(layout, file);
	return NULL;
}

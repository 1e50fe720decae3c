// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/elf/symbols.h"
#include "libimage/machines/machines.h"

struct error *symbol_table_open(struct symbol_table *table, const struct elf_file *file,
				const struct elf_section *section)
{
	const struct elf_section *names = elf_file_section_at(file, section->header.sh_link);
	if (!names || names->header.sh_type != SHT_STRTAB ||
	    section->header.sh_size > ELF_SECTION_MAX_BYTES ||
	    (section->header.sh_flags & SHF_COMPRESSED))
		return error_new("its symbol table is damaged");

	TRY(elf_file_load_section(file, names, &table->names));
	buffer_put_u8(&table->names, 0);
	TRY(buffer_check(&table->names));
	table->entries = (struct elf_window){ .file = file, .extent = elf_section_extent(section) };
	table->count = section->header.sh_size / elf_file_symbol_size(file);
	return NULL;
}

void symbol_table_close(struct symbol_table *table)
{
	elf_window_deinit(&table->entries);
	buffer_deinit(&table->names);
	*table = (struct symbol_table){ 0 };
}

/* Not gelf_getsym(), which would hold the whole table in memory. */
static struct error *read_entry(struct elf_window *entries, uint64_t index, GElf_Sym *symbol)
{
	size_t size = elf_file_symbol_size(entries->file);
	struct cursor entry;
	TRY(elf_window_view(entries, index * size, size, &entry));

	symbol->st_name = cursor_u32(&entry);
	if (size == sizeof(Elf32_Sym)) {
		symbol->st_value = cursor_u32(&entry);
		symbol->st_size = cursor_u32(&entry);
	}
	symbol->st_info = cursor_u8(&entry);
	symbol->st_other = cursor_u8(&entry);
	symbol->st_shndx = cursor_u16(&entry);
	if (size == sizeof(Elf64_Sym)) {
		symbol->st_value = cursor_u64(&entry);
		symbol->st_size = cursor_u64(&entry);
	}
	return NULL;
}

struct error *symbol_table_get(struct symbol_table *table, uint64_t index, GElf_Sym *symbol,
			       char **name)
{
	*symbol = (GElf_Sym){ 0 };
	if (index < table->count)
		TRY(read_entry(&table->entries, index, symbol));
	size_t last = table->names.bytes.count - 1;
	*name = (char *)table->names.bytes.items + MIN(symbol->st_name, last);
	return NULL;
}

void symbols_deinit(struct symbols *symbols)
{
	vector_deinit(&symbols->labels.list);
	functions_deinit(&symbols->resolvers);
	ada_units_deinit(&symbols->ada);
}

/* The section of a symbol that names code, or NULL. In debug files it has no content. */
static const GElf_Shdr *code_section(const struct elf_file *file, const GElf_Sym *symbol)
{
	unsigned type = GELF_ST_TYPE(symbol->st_info);
	const GElf_Shdr *section = elf_file_symbol_section(file, symbol);
	if (!section || (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE))
		return NULL;

	bool is_code = type != STT_NOTYPE || (section->sh_flags & SHF_EXECINSTR);
	bool is_inside = symbol->st_value - section->sh_addr < section->sh_size;
	return is_code && is_inside ? section : NULL;
}

/* ARM's and RISC-V's mapping symbols, assemblers' own labels, and annobin's notes. */
static bool is_marker_symbol(const GElf_Sym *symbol, const char *name)
{
	return GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE && (name[0] == '$' || name[0] == '.');
}

/* Cuts "@@VERSION" or "@VERSION" off `name`. A single '@' marks a non-default, obsolete version. */
static enum alias_rank rank_and_trim(const GElf_Sym *symbol, char *name)
{
	char *version = strchr(name + 1, '@');
	bool obsolete = version && version[1] != '@';
	if (version && strcmp(version, "@plt") != 0)
		*version = '\0';

	if (GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE)
		return ALIAS_LABEL;
	if (obsolete)
		return ALIAS_OBSOLETE;
	switch (GELF_ST_BIND(symbol->st_info)) {
	case STB_LOCAL:
		return ALIAS_LOCAL;
	case STB_WEAK:
		return ALIAS_WEAK;
	default:
		return ALIAS_GLOBAL;
	}
}

static struct error *add_symbol(struct symbols *symbols, const struct elf_file *file,
				const GElf_Sym *symbol, char *name)
{
	const GElf_Shdr *section = code_section(file, symbol);
	if (!section || !*name || is_marker_symbol(symbol, name))
		return NULL;

	unsigned type = GELF_ST_TYPE(symbol->st_info);
	struct image_function function = { .name = name,
					   .start = { symbol->st_value },
					   .size = symbol->st_size };
	if (type != STT_NOTYPE)
		function.start.value &= ~elf_machine_find(file->header.e_machine)->symbol_flags;

	enum alias_rank rank = rank_and_trim(symbol, name);
	if (type == STT_GNU_IFUNC) {
		TRY(functions_add(
			&symbols->resolvers,
			(struct image_function){ .name = name, .start = function.start, .size = 1 },
			rank));
		rank = ALIAS_INDIRECT;
	}
	if (GELF_ST_BIND(symbol->st_info) == STB_LOCAL && symbol->st_other == STV_DEFAULT)
		symbols->has_locals = true;

	struct elf_vaddr end = { section->sh_addr + section->sh_size };
	if (!function.size)
		return vector_push(
			&symbols->labels.list,
			(struct label){ .start = function.start,
					.section_start = { section->sh_addr },
					.section_end = end,
					.name = name,
					.rank = rank,
					.is_local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL });
	function.size = MIN(function.size, end.value - function.start.value);
	return functions_add(symbols->functions, function, rank);
}

static struct error *add_symbols(struct symbols *symbols, struct symbol_table *table)
{
	for (uint64_t i = 1; i < table->count; i++) {
		GElf_Sym symbol;
		char *name;
		TRY(symbol_table_get(table, i, &symbol, &name));
		if (symbols->observer.on_symbol)
			TRY(symbols->observer.on_symbol(symbols->observer.context, &symbol, name));
		TRY(ada_units_note(&symbols->ada, &symbol, name));
		TRY(add_symbol(symbols, table->entries.file, &symbol, name));
	}
	return NULL;
}

struct error *symbols_read(struct symbols *symbols, const struct elf_file *file,
			   const struct elf_section *section)
{
	if (!section)
		return NULL;

	CLEANUP(symbol_table_close) struct symbol_table table = { 0 };
	TRY(symbol_table_open(&table, file, section));
	TRY(folded_survey(&symbols->functions->folded, file, section));

	/*
	 * Keep the string table even after a failure, since the symbols read so far point into it.
	 */
	struct error *err = add_symbols(symbols, &table);
	struct error *keep_err = functions_keep_text(symbols->functions, &table.names);
	TRY(error_first(keep_err, err));
	return labels_find_uses(&symbols->labels, file);
}

struct error *symbols_place_labels(struct symbols *symbols)
{
	return labels_place(&symbols->labels, symbols->functions, !symbols->has_locals);
}

struct error *symbols_find_kernel_text(const struct elf_file *file, struct elf_vaddr *text)
{
	const struct elf_section *section = elf_file_section_of_type(file, SHT_SYMTAB);
	if (!section)
		return error_new("it has been stripped of its symbols");

	CLEANUP(symbol_table_close) struct symbol_table table = { 0 };
	TRY(symbol_table_open(&table, file, section));
	for (uint64_t i = 1; i < table.count; i++) {
		GElf_Sym symbol;
		char *name;
		TRY(symbol_table_get(&table, i, &symbol, &name));
		if (strcmp(name, "_text") == 0) {
			text->value = symbol.st_value;
			return NULL;
		}
	}
	return error_new("it lacks the symbol _text");
}

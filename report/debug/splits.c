// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/debug/splits.h"

#include <dwarf.h>
#include <fcntl.h>
#include <inttypes.h>

#include "libbase/file.h"
#include "libbase/text.h"
#include "libimage/elf/symbols.h"
#include "report/debug/archive_layout.h"
#include "report/debug/package_index.h"

struct package {
	int fd; /* -1 once it has been read */
	struct debug_sections sections;
};

/* Aliases can differ in size, and then nothing is known. */
struct symbol_size {
	struct elf_vaddr start;
	uint64_t size;
	bool is_ambiguous;
};

struct splits {
	const struct debug_sections *sections;
	VECTOR(struct package) packages;
	TABLE(struct elf_vaddr, struct symbol_size) sizes;
	char directory[PATH_MAX]; /* of the file with the skeletons, with its last slash */
	struct string_pool paths;
};

/* The search for one unit. */
struct split_lookup {
	struct splits *splits;
	Dwarf_Die *skeleton;
	struct split_unit *unit;
	struct scopes *scopes;
};

void split_unit_close(struct split_unit *unit)
{
	dwarf_view_close(&unit->view);
	debug_sections_close(&unit->dwo);
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

const char *split_name(Dwarf_Die *die)
{
	const char *name = text_of(die, DW_AT_dwo_name);
	return name ? name : text_of(die, DW_AT_GNU_dwo_name);
}

void splits_destroy(struct splits *splits)
{
	if (!splits)
		return;
	FOR_EACH(package, &splits->packages) {
		file_close(&package->fd);
		debug_sections_close(&package->sections);
	}
	vector_deinit(&splits->packages);
	table_deinit(&splits->sizes);
	string_pool_deinit(&splits->paths);
	free(splits);
}

static struct error *read_sizes(struct splits *splits, const struct elf_file *file)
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
		if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !symbol.st_size)
			continue;
		struct symbol_size *known =
			table_intern(&splits->sizes, &(struct elf_vaddr){ symbol.st_value });
		TRY_ALLOC(known);
		known->is_ambiguous |= known->size && known->size != symbol.st_size;
		known->size = symbol.st_size;
	}
	return NULL;
}

static struct error *prepare(struct splits *splits, struct debug_files files)
{
	if (file_real_path(file_fd_path(files.main->source->fd).text, splits->directory))
		splits->directory[text_base_name(splits->directory) - splits->directory] = '\0';
	else
		splits->directory[0] = '\0';

	TRY(vector_reserve(&splits->packages, files.package_count));
	for (size_t i = 0; i < files.package_count; i++)
		splits->packages.items[splits->packages.count++] =
			(struct package){ .fd = fcntl(files.packages[i], F_DUPFD_CLOEXEC, 0) };
	return error_ignore_unless_oom(read_sizes(splits, files.main));
}

struct error *splits_create(struct debug_files files, const struct debug_sections *sections,
			    struct splits **splits)
{
	*splits = calloc(1, sizeof(**splits));
	TRY_ALLOC(*splits);
	(*splits)->sections = sections;
	struct error *err = prepare(*splits, files);
	if (err)
		splits_destroy(TAKE(*splits));
	return err;
}

/* Takes `fd`. A damaged file leaves the sections closed, and so empty. */
static struct error *read_sections(int fd, struct debug_sections *sections)
{
	CLEANUP(elf_source_deinit) struct elf_source source = { .fd = fd };
	AUTO_ELF_FILE struct elf_file file = { 0 };
	struct error *err = elf_file_open(&file, &source);
	if (!err)
		err = elf_file_read_sections(&file);
	if (!err)
		err = debug_sections_open(sections, &file, DEBUG_SPLIT);
	if (err)
		debug_sections_close(sections);
	return error_ignore_unless_oom(err);
}

/* A .dwo file may also hold type units and, after link-time optimization, other split units. */
static bool find_unit(Dwarf *dwarf, uint64_t wanted, Dwarf_Die *die)
{
	uint8_t type;
	uint64_t id;
	for (Dwarf_CU *unit = NULL;
	     dwarf_get_units(dwarf, unit, &unit, NULL, &type, die, NULL) == 0;)
		if (type == DW_UT_split_compile &&
		    dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL) == 0 &&
		    id == wanted)
			return true;
	return false;
}

static bool has_sizes_of_symbols(const struct splits *splits, const struct scopes *scopes)
{
	FOR_EACH(span, &scopes->all.items[0].children.all) {
		/* A function in several pieces may have one symbol for more than one of them. */
		if (dwarf_hasattr(&scopes->all.items[span->owner].die, DW_AT_ranges))
			continue;
		const struct symbol_size *symbol = table_find(&splits->sizes, &span->start);
		if (symbol && !symbol->is_ambiguous &&
		    symbol->size != span->end.value - span->start.value)
			return false;
	}
	return true;
}

static struct error *enter_unit(const struct split_lookup *lookup, struct debug_sections *sections,
				bool *is_found)
{
	struct split_unit *unit = lookup->unit;
	struct cursor parts[SECTION_KINDS];
	memcpy(parts, sections->content, sizeof(parts));
	if (!parts[SECTION_INFO].left ||
	    (parts[SECTION_CU_INDEX].left && !package_index_select(parts, unit->origin.id)))
		return NULL;

	Dwarf_Die die;
	TRY(debug_sections_view(sections, parts, &unit->view));
	if (!find_unit(unit->view.dwarf, unit->origin.id, &die))
		return NULL;
	TRY(scopes_init(lookup->scopes,
			ranges_of_split_unit(lookup->splits->sections, lookup->skeleton,
					     parts[SECTION_RNGLISTS]),
			&die));
	*is_found = has_sizes_of_symbols(lookup->splits, lookup->scopes);
	return NULL;
}

static struct error *try_sections(const struct split_lookup *lookup,
				  struct debug_sections *sections, bool *is_found)
{
	*is_found = false;
	struct error *err = enter_unit(lookup, sections, is_found);
	if (!*is_found) {
		scopes_deinit(lookup->scopes);
		split_unit_close(lookup->unit);
		lookup->unit->origin.is_stale = true;
	}
	return error_ignore_unless_oom(err);
}

static struct error *try_packages(const struct split_lookup *lookup)
{
	bool is_found = false;
	for (size_t i = 0; i < lookup->splits->packages.count && !is_found; i++) {
		struct package *package = &lookup->splits->packages.items[i];
		if (package->fd >= 0)
			TRY(read_sections(file_take(&package->fd), &package->sections));
		TRY(try_sections(lookup, &package->sections, &is_found));
		if (is_found)
			lookup->unit->origin.package = i + 1;
	}
	return NULL;
}

/* Does nothing once the unit has been found. */
PRINTF_LIKE(2, 3)
static struct error *try_dwo(const struct split_lookup *lookup, const char *format, ...)
{
	struct split_unit *unit = lookup->unit;
	if (split_is_found(&unit->origin))
		return NULL;

	AUTO_BUFFER struct buffer path = { 0 };
	va_list args;
	va_start(args, format);
	buffer_vprintf(&path, format, args);
	va_end(args);

	struct stat status;
	int fd = file_open_regular(AT_FDCWD, buffer_text(&path), &status);
	if (fd < 0)
		return buffer_check(&path);
	bool is_found;
	TRY(read_sections(fd, &unit->dwo));
	TRY(try_sections(lookup, &unit->dwo, &is_found));
	if (!is_found)
		return NULL;

	string_id id;
	TRY(string_pool_add(&lookup->splits->paths, buffer_text(&path), &id));
	unit->origin.path = string_pool_text(&lookup->splits->paths, id);
	return NULL;
}

struct error *splits_open_unit(struct splits *splits, Dwarf_Die *skeleton, struct split_unit *unit,
			       struct scopes *scopes)
{
	const struct split_lookup lookup = { splits, skeleton, unit, scopes };
	const char *name = unit->origin.name = split_name(skeleton);
	if (dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &unit->origin.id, NULL, NULL) != 0)
		return NULL;
	TRY(try_packages(&lookup));

	/* Where it was built comes last, since a later build may have replaced the file there. */
	TRY(try_dwo(&lookup, "%s" ARCHIVE_DWO_FORMAT, splits->directory, unit->origin.id));
	TRY(try_dwo(&lookup, "%s%s", splits->directory,
		    *name == '/' ? text_base_name(name) : name));
	const char *directory = text_of(skeleton, DW_AT_comp_dir);
	if (*name == '/' || !directory)
		return try_dwo(&lookup, "%s", name);
	return try_dwo(&lookup, "%s/%s", directory, name);
}

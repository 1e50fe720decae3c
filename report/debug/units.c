// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/debug/units.h"

#include <dwarf.h>
#include <fcntl.h>
#include <unistd.h>

#include "libbase/file.h"
#include "libbase/text.h"
#include "report/debug/line_table.h"
#include "report/debug/scopes.h"

struct unit_content {
	struct line_table lines;
	struct scopes scopes;
	struct split_file split;
};

struct unit {
	Dwarf_Die die;
	struct unit_content *content; /* NULL until it is hit */
};

struct units {
	struct debug_sections sections;
	struct debug_sections supplement;
	VECTOR(struct unit) all;
	struct spans spans;
	struct string_pool paths;

	/* The debug data's real file, which libdw must know to find .dwo files beside it. */
	int fd;
	Dwarf *located;
};

void units_destroy(struct units *units)
{
	if (!units)
		return;
	FOR_EACH(unit, &units->all) {
		if (!unit->content)
			continue;
		line_table_deinit(&unit->content->lines);
		scopes_deinit(&unit->content->scopes);
		free(unit->content);
	}
	dwarf_end(units->located);
	file_close(&units->fd);
	vector_deinit(&units->all);
	spans_deinit(&units->spans);
	string_pool_deinit(&units->paths);
	debug_sections_close(&units->sections);
	debug_sections_close(&units->supplement);
	free(units);
}

static struct error *index_units(struct units *units)
{
	Dwarf *dwarf = units->sections.dwarf;
	Dwarf_CU *handle = NULL;
	Dwarf_Die die;
	int status;
	while ((status = dwarf_get_units(dwarf, handle, &handle, NULL, NULL, &die, NULL)) == 0) {
		if (!die.addr)
			continue; /* of a version that libdw does not know */
		TRY(scopes_add_ranges(&units->sections, &die, units->all.count, &units->spans));
		TRY(vector_push(&units->all, (struct unit){ .die = die }));
	}
	spans_index(&units->spans);
	if (status < 0)
		return error_new("%s", dwarf_errmsg(-1));
	return units->spans.all.count ? NULL : error_new("it describes no code");
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

static const char *split_name(Dwarf_Die *die)
{
	const char *name = text_of(die, DW_AT_dwo_name);
	return name ? name : text_of(die, DW_AT_GNU_dwo_name);
}

static bool has_splits(const struct units *units)
{
	FOR_EACH(unit, &units->all) {
		if (split_name(&unit->die))
			return true;
	}
	return false;
}

static struct error *open_units(struct units *units, struct debug_files files)
{
	units->fd = fcntl(files.main->source->fd, F_DUPFD_CLOEXEC, 0);
	TRY(debug_sections_open(&units->sections, files.main));
	if (files.supplement) {
		TRY(debug_sections_open(&units->supplement, files.supplement));
		dwarf_setalt(units->sections.dwarf, units->supplement.dwarf);
	}
	TRY(index_units(units));
	if (!has_splits(units))
		file_close(&units->fd);
	return NULL;
}

struct error *units_create(struct debug_files files, struct units **units)
{
	*units = calloc(1, sizeof(**units));
	TRY_ALLOC(*units);
	struct error *err = open_units(*units, files);
	if (err)
		units_destroy(TAKE(*units));
	return error_context(err, "its debug data is unusable");
}

/* libdw checks that the file belongs to this build, but would wait for ever on a FIFO. */
static bool is_regular(const char *path)
{
	struct stat status;
	return file_stat_regular(path, &status);
}

static bool enter_split(Dwarf_Die skeleton, Dwarf_Die *die)
{
	Dwarf_Die split;
	if (dwarf_cu_info(skeleton.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) || !split.addr)
		return false;
	*die = split;
	return true;
}

/* Leaves `path` empty if the file is not there. */
static void enter_moved_split(struct units *units, Dwarf_Die *die, const char *name,
			      struct buffer *path)
{
	char own[PATH_MAX];
	if (!file_real_path(file_fd_path(units->fd).text, own))
		return;
	buffer_printf(path, "%.*s%s", (int)(text_base_name(own) - own), own, name);
	bool is_there = is_regular(buffer_text(path));
	if (is_there && !units->located)
		units->located = dwarf_begin(units->fd, DWARF_C_READ);

	Dwarf_Die skeleton;
	if (!is_there || !dwarf_offdie(units->located, dwarf_dieoffset(die), &skeleton) ||
	    !enter_split(skeleton, die))
		buffer_clear(path);
}

/* With -gsplit-dwarf a unit keeps its lines, and its functions are in a .dwo file. */
static struct error *follow_split(struct units *units, Dwarf_Die *die, const char *directory,
				  struct split_file *split)
{
	split->name = split_name(die);
	if (!split->name)
		return NULL;

	AUTO_BUFFER struct buffer path = { 0 };
	if (*split->name != '/' && directory)
		buffer_printf(&path, "%s/", directory);
	buffer_put_text(&path, split->name);
	bool is_there = is_regular(buffer_text(&path));
	if (!is_there || !enter_split(*die, die)) {
		/* libdw falls back on the original path, which must not be a FIFO. */
		bool is_safe = is_there || access(buffer_text(&path), F_OK) < 0;
		buffer_clear(&path);
		if (is_safe && *split->name != '/')
			enter_moved_split(units, die, split->name, &path);
	}
	string_id id;
	TRY(string_pool_add(&units->paths, buffer_text(&path), &id));
	split->path = string_pool_text(&units->paths, id);
	return buffer_check(&path);
}

static struct error *read_content(struct units *units, Dwarf_Die die, struct unit_content *content)
{
	struct line_origin origin = { .sections = &units->sections,
				      .directory = text_of(&die, DW_AT_comp_dir) };
	Dwarf_Attribute attribute;
	if (dwarf_formudata(dwarf_attr(&die, DW_AT_stmt_list, &attribute), &origin.offset) == 0)
		TRY(line_table_read(&content->lines, origin));
	TRY(follow_split(units, &die, origin.directory, &content->split));
	return scopes_init(&content->scopes, &units->sections, &die);
}

static struct error *add_chain(struct units *units, struct unit_content *content,
			       struct elf_vaddr address, struct position_list *positions)
{
	const struct line_row *row = line_table_find(&content->lines, address);
	const struct scope *scope;
	TRY(scopes_find(&content->scopes, address, &scope));
	if (!row && !scope)
		return NULL;

	struct line_row location = row ? *row : (struct line_row){ .file = UINT32_MAX };
	do {
		struct position position = { .function = "",
					     .line = location.line,
					     .discriminator = location.discriminator };
		TRY(line_header_path(&content->lines.header, location.file, &units->paths,
				     &position.file));
		if (scope) {
			position.function = scope->name;
			position.symbol_address = scope->symbol_address;
			position.function_line = scope->declaration_line;
			location = (struct line_row){ .file = scope->call_file,
						      .line = scope->call_line,
						      .discriminator = scope->call_discriminator };
			scope = scopes_caller(&content->scopes, scope);
		}
		TRY(vector_push(&positions->all, position));
	} while (scope);
	return NULL;
}

struct error *units_locate(struct units *units, struct elf_vaddr address,
			   struct position_list *positions)
{
	const struct span *span = spans_find(&units->spans, address);
	if (!span)
		return NULL;

	struct unit *unit = &units->all.items[span->owner];
	if (!unit->content) {
		unit->content = calloc(1, sizeof(*unit->content));
		TRY_ALLOC(unit->content);
		TRY(read_content(units, unit->die, unit->content));
	}
	return add_chain(units, unit->content, address, positions);
}

struct error *units_list_splits(const struct units *units, split_files *splits)
{
	FOR_EACH(unit, &units->all) {
		if (unit->content && unit->content->split.name)
			TRY(vector_push(splits, unit->content->split));
	}
	return NULL;
}

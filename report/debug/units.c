// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/debug/units.h"

#include <dwarf.h>
#include <sys/stat.h>

#include "report/debug/line_table.h"
#include "report/debug/scopes.h"

struct unit_content {
	struct line_table lines;
	struct scopes scopes;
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

static struct error *open_units(struct units *units, struct debug_files files)
{
	TRY(debug_sections_open(&units->sections, files.main));
	if (files.supplement) {
		TRY(debug_sections_open(&units->supplement, files.supplement));
		dwarf_setalt(units->sections.dwarf, units->supplement.dwarf);
	}
	return index_units(units);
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

static const char *text_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

/* With -gsplit-dwarf a unit keeps its lines, and its functions are in a .dwo file. */
static struct error *follow_split(Dwarf_Die *die, const char *directory)
{
	const char *name = text_of(die, DW_AT_dwo_name);
	if (!name)
		name = text_of(die, DW_AT_GNU_dwo_name);
	if (!name)
		return NULL;

	/* libdw checks that the file belongs to this build, but would wait for ever on a FIFO. */
	AUTO_BUFFER struct buffer path = { 0 };
	if (*name != '/' && directory)
		buffer_printf(&path, "%s/", directory);
	buffer_put_text(&path, name);
	struct stat status;
	Dwarf_Die split;
	if (stat(buffer_text(&path), &status) == 0 && S_ISREG(status.st_mode) &&
	    dwarf_cu_info(die->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 && split.addr)
		*die = split;
	return buffer_check(&path);
}

static struct error *read_content(const struct units *units, Dwarf_Die die,
				  struct unit_content *content)
{
	struct line_origin origin = { .sections = &units->sections,
				      .directory = text_of(&die, DW_AT_comp_dir) };
	Dwarf_Attribute attribute;
	if (dwarf_formudata(dwarf_attr(&die, DW_AT_stmt_list, &attribute), &origin.offset) == 0)
		TRY(line_table_read(&content->lines, origin));
	TRY(follow_split(&die, origin.directory));
	return scopes_init(&content->scopes, &units->sections, &die);
}

static struct error *add_chain(struct units *units, struct unit_content *content,
			       struct link_addr address, struct position_list *positions)
{
	const struct line_row *row = line_table_find(&content->lines, address);
	const struct scope *scope;
	TRY(scopes_find(&content->scopes, address, &scope));
	if (!row && !scope)
		return NULL;

	struct line_row place = row ? *row : (struct line_row){ .file = UINT32_MAX };
	do {
		struct position position = { .function = "",
					     .line = place.line,
					     .discriminator = place.discriminator };
		TRY(line_header_path(&content->lines.header, place.file, &units->paths,
				     &position.file));
		if (scope) {
			position.function = scope->name;
			position.function_line = scope->declaration_line;
			place = (struct line_row){ .file = scope->call_file,
						   .line = scope->call_line,
						   .discriminator = scope->call_discriminator };
			scope = scopes_caller(&content->scopes, scope);
		}
		TRY(vector_push(&positions->all, position));
	} while (scope);
	return NULL;
}

struct error *units_locate(struct units *units, struct link_addr address,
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

// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/debug/units.h"

#include <dwarf.h>

#include "report/debug/line_table.h"

struct unit_content {
	struct line_table lines;
	struct scopes scopes;
	struct split_unit split;
};

struct unit {
	Dwarf_Die die;
	struct unit_content *content; /* NULL until it is hit */
};

struct units {
	struct debug_sections sections;
	struct debug_sections supplement;
	struct dwarf_view view;
	struct dwarf_view supplement_view;
	struct splits *splits; /* NULL if no unit is split */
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
		split_unit_close(&unit->content->split);
		free(unit->content);
	}
	splits_destroy(units->splits);
	dwarf_view_close(&units->view);
	dwarf_view_close(&units->supplement_view);
	vector_deinit(&units->all);
	spans_deinit(&units->spans);
	string_pool_deinit(&units->paths);
	debug_sections_close(&units->sections);
	debug_sections_close(&units->supplement);
	free(units);
}

static struct error *index_units(struct units *units)
{
	const struct range_reader ranges = { .sections = &units->sections };
	Dwarf *dwarf = units->view.dwarf;
	Dwarf_CU *handle = NULL;
	Dwarf_Die die;
	int status;
	while ((status = dwarf_get_units(dwarf, handle, &handle, NULL, NULL, &die, NULL)) == 0) {
		if (!die.addr)
			continue; /* of a version that libdw does not know */
		TRY(ranges_add(&ranges, &die, units->all.count, &units->spans));
		TRY(vector_push(&units->all, (struct unit){ .die = die }));
	}
	spans_index(&units->spans);
	if (status < 0)
		return error_new("%s", dwarf_errmsg(-1));
	return units->spans.all.count ? NULL : error_new("it describes no code");
}

static bool has_splits(const struct units *units)
{
	FOR_EACH(unit, &units->all) {
		if (split_name(&unit->die))
			return true;
	}
	return false;
}

static struct error *open_supplement(struct units *units, const struct elf_file *file)
{
	TRY(debug_sections_open(&units->supplement, file, DEBUG_ORDINARY));

	/*
	 * A supplement may have only strings, but libdw refuses a file with neither DIEs nor lines.
	 * It is never asked for lines, so any bytes will do for those.
	 */
	struct cursor parts[SECTION_KINDS];
	memcpy(parts, units->supplement.content, sizeof(parts));
	parts[SECTION_LINE] = parts[SECTION_STR];
	TRY(debug_sections_view(&units->supplement, parts, &units->supplement_view));
	dwarf_setalt(units->view.dwarf, units->supplement_view.dwarf);
	return NULL;
}

static struct error *open_units(struct units *units, struct debug_files files)
{
	TRY(debug_sections_open(&units->sections, files.main, DEBUG_ORDINARY));
	TRY(debug_sections_view(&units->sections, units->sections.content, &units->view));
	if (files.supplement)
		TRY(open_supplement(units, files.supplement));
	TRY(index_units(units));
	return has_splits(units) ? splits_create(files, &units->sections, &units->splits) : NULL;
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

static struct error *read_content(struct units *units, Dwarf_Die die, struct unit_content *content)
{
	Dwarf_Attribute attribute;
	struct line_origin origin = {
		.sections = &units->sections,
		.directory = dwarf_formstring(dwarf_attr(&die, DW_AT_comp_dir, &attribute)),
	};
	if (dwarf_formudata(dwarf_attr(&die, DW_AT_stmt_list, &attribute), &origin.offset) == 0)
		TRY(line_table_read(&content->lines, origin));
	if (split_name(&die))
		TRY(splits_open_unit(units->splits, &die, &content->split, &content->scopes));
	if (split_is_found(&content->split.origin))
		return NULL;

	/* clang's -fsplit-dwarf-inlining keeps a copy of the inlined calls in the skeleton. */
	return scopes_init(&content->scopes, (struct range_reader){ .sections = &units->sections },
			   &die);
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

struct error *units_list_splits(const struct units *units, split_origins *splits)
{
	FOR_EACH(unit, &units->all) {
		if (unit->content && unit->content->split.origin.name)
			TRY(vector_push(splits, unit->content->split.origin));
	}
	return NULL;
}

struct error *units_check_splits(const struct units *units)
{
	const struct split_origin *first = NULL;
	size_t count = 0;
	FOR_EACH(unit, &units->all) {
		const struct split_origin *origin =
			unit->content ? &unit->content->split.origin : NULL;
		if (origin && origin->name && !split_is_found(origin) && !count++)
			first = origin;
	}
	if (!first)
		return NULL;

	const char *cause = first->is_stale
				    ? "the .dwo or .dwp file is of another build, or damaged"
				    : "no .dwo or .dwp file was found";
	if (count == 1)
		return error_new("for %s, %s", first->name, cause);
	return error_new("for %s and %zu more, %s", first->name, count - 1, cause);
}

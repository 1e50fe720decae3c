// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/debug/scopes.h"

#include <dwarf.h>

/* Older versions of dwarf.h lack it. */
#define AT_GNU_DISCRIMINATOR 0x2136

enum search {
	SEARCH_FUNCTIONS,	 /* in namespaces, where nearly all are */
	SEARCH_NESTED_FUNCTIONS, /* everywhere, which means reading the whole unit */
	SEARCH_CALLS,
};

/* The out-of-line copy of a function that may also have been inlined. */
struct instance {
	void *declaration;
	struct elf_vaddr start;
};

void scopes_deinit(struct scopes *scopes)
{
	FOR_EACH(scope, &scopes->all)
		spans_deinit(&scope->children);
	vector_deinit(&scopes->all);
	table_deinit(&scopes->instances);
	naming_deinit(&scopes->naming);
}

static bool may_hold_wanted(enum search search, int tag)
{
	switch (tag) {
	case DW_TAG_namespace:
	case DW_TAG_module:
		return search != SEARCH_CALLS;
	case DW_TAG_lexical_block:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
		return search != SEARCH_FUNCTIONS;
	default:
		return search == SEARCH_NESTED_FUNCTIONS;
	}
}

static struct error *add_child(struct scopes *scopes, size_t parent, Dwarf_Die *die)
{
	/* Declarations far outnumber definitions, and this needs only their abbreviation. */
	if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
		return NULL;
	TRY(ranges_add(&scopes->ranges, die, scopes->all.count,
		       &scopes->all.items[parent].children));
	return vector_push(&scopes->all, (struct scope){ .die = *die, .parent = parent });
}

static struct error *index_children(struct scopes *scopes, size_t parent, enum search search)
{
	int wanted = search == SEARCH_CALLS ? DW_TAG_inlined_subroutine : DW_TAG_subprogram;
	AUTO_VECTOR VECTOR(Dwarf_Die) pending = { 0 };
	TRY(vector_push(&pending, scopes->all.items[parent].die));
	while (pending.count) {
		Dwarf_Die die = pending.items[--pending.count];
		for (int end = dwarf_child(&die, &die); !end; end = dwarf_siblingof(&die, &die)) {
			int tag = dwarf_tag(&die);
			if (tag == wanted)
				TRY(add_child(scopes, parent, &die));
			if (may_hold_wanted(search, tag) && dwarf_haschildren(&die) > 0)
				TRY(vector_push(&pending, die));
		}
	}
	spans_index(&scopes->all.items[parent].children);
	return NULL;
}

struct error *scopes_init(struct scopes *scopes, struct range_reader ranges, const Dwarf_Die *unit)
{
	*scopes = (struct scopes){ .ranges = ranges };
	TRY(vector_push(&scopes->all, (struct scope){ .die = *unit }));
	return index_children(scopes, 0, SEARCH_FUNCTIONS);
}

static uint32_t number_or(Dwarf_Attribute *attribute, uint32_t fallback)
{
	Dwarf_Word value;
	return dwarf_formudata(attribute, &value) == 0 ? (uint32_t)value : fallback;
}

static struct error *index_instances(struct scopes *scopes)
{
	scopes->has_instances = true;
	FOR_EACH(span, &scopes->all.items[0].children.all) {
		Dwarf_Die *die = &scopes->all.items[span->owner].die;
		if (!dwarf_hasattr(die, DW_AT_abstract_origin))
			continue;
		void *declaration = naming_declaration(*die).addr;
		struct instance *instance = table_intern(&scopes->instances, &declaration);
		TRY_ALLOC(instance);
		instance->start = span->start;
	}
	return NULL;
}

static struct error *find_instance(struct scopes *scopes, struct scope *scope)
{
	if (!naming_lacks_linkage_name(&scope->die))
		return NULL;
	if (!scopes->has_instances)
		TRY(index_instances(scopes));

	void *declaration = naming_declaration(scope->die).addr;
	const struct instance *instance = table_find(&scopes->instances, &declaration);
	if (instance)
		scope->symbol_address = instance->start;
	return NULL;
}

static struct error *read_scope(struct scopes *scopes, size_t index)
{
	struct scope *scope = &scopes->all.items[index];
	if (scope->is_read)
		return NULL;

	Dwarf_Die *die = &scope->die;
	Dwarf_Attribute found;
	TRY(naming_function(&scopes->naming, die, &scope->name));
	TRY(find_instance(scopes, scope));
	scope->is_read = true;
	scope->declaration_line = number_or(naming_inherited(die, DW_AT_decl_line, &found), 0);
	scope->call_line = number_or(dwarf_attr(die, DW_AT_call_line, &found), 0);
	scope->call_discriminator = number_or(dwarf_attr(die, AT_GNU_DISCRIMINATOR, &found), 0);
	scope->call_file = number_or(dwarf_attr(die, DW_AT_call_file, &found), UINT32_MAX);
	return index_children(scopes, index, SEARCH_CALLS);
}

struct error *scopes_find(struct scopes *scopes, struct elf_vaddr address,
			  const struct scope **scope)
{
	const struct span *span = spans_find(&scopes->all.items[0].children, address);
	if (!span && !scopes->has_nested) {
		scopes->has_nested = true;
		TRY(index_children(scopes, 0, SEARCH_NESTED_FUNCTIONS));
		span = spans_find(&scopes->all.items[0].children, address);
	}

	*scope = NULL;
	while (span) {
		size_t index = span->owner;
		TRY(read_scope(scopes, index));
		*scope = &scopes->all.items[index];
		span = spans_find(&(*scope)->children, address);
	}
	return NULL;
}

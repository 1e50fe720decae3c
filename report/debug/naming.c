// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/debug/naming.h"

#include <dwarf.h>

#include "libbase/text.h"

/* Bounds the walks over DIE references, which may form a cycle in damaged data. */
#define MAX_STEPS 32

/*
 * A DIE has no link to its parent. The parent is found from the unit downwards, by a binary search
 * of each DIE's children, which are cached here.
 */
struct die_children {
	void *parent;
	VECTOR(Dwarf_Die) children;
};

void naming_deinit(struct naming *naming)
{
	FOR_EACH(list, &naming->child_lists)
		vector_deinit(&list->children);
	table_deinit(&naming->child_lists);
	string_pool_deinit(&naming->qualified);
}

/* Steps from `die` to the child that is or holds `target`, if there is one. */
static struct error *step_towards(struct naming *naming, const Dwarf_Die *target, Dwarf_Die *die,
				  bool *found)
{
	struct die_children *list = table_intern(&naming->child_lists, &die->addr);
	TRY_ALLOC(list);
	Dwarf_Die child;
	if (!list->children.count)
		for (int end = dwarf_child(die, &child); !end;
		     end = dwarf_siblingof(&child, &child))
			TRY(vector_push(&list->children, child));

	size_t low = 0;
	for (size_t high = list->children.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (list->children.items[middle].addr <= target->addr)
			low = middle + 1;
		else
			high = middle;
	}
	*found = low > 0;
	if (*found)
		*die = list->children.items[low - 1];
	return NULL;
}

/* Finds the nearest DIE around `die` that names a scope. Its `addr` is NULL if there is none. */
static struct error *find_enclosing(struct naming *naming, Dwarf_Die die, Dwarf_Die *enclosing)
{
	*enclosing = (Dwarf_Die){ 0 };
	Dwarf_Die at;
	bool found = dwarf_diecu(&die, &at, NULL, NULL);
	while (found) {
		TRY(step_towards(naming, &die, &at, &found));
		if (!found || at.addr == die.addr)
			break;
		if (dwarf_tag(&at) != DW_TAG_lexical_block)
			*enclosing = at;
	}
	return NULL;
}

/*
 * libdw looks for the target of DW_FORM_ref_sup4 and DW_FORM_ref_sup8 in the referring file, not in
 * its supplement. GNU's form means the same, if the unit's offsets have that size.
 */
static bool follow_reference(Dwarf_Attribute link, Dwarf_Die *target)
{
	if (link.form == DW_FORM_ref_sup4 || link.form == DW_FORM_ref_sup8) {
		uint8_t offset_size;
		if (dwarf_cu_info(link.cu, NULL, NULL, NULL, NULL, NULL, NULL, &offset_size) != 0 ||
		    offset_size != (link.form == DW_FORM_ref_sup4 ? 4 : 8))
			return false;
		link.form = DW_FORM_GNU_ref_alt;
	}
	return dwarf_formref_die(&link, target);
}

/* Steps to the abstract origin or the declaration of `die`, if it has one. */
static bool step_to_origin(Dwarf_Die *die)
{
	Dwarf_Attribute link;
	Dwarf_Die origin;
	if ((!dwarf_attr(die, DW_AT_abstract_origin, &link) &&
	     !dwarf_attr(die, DW_AT_specification, &link)) ||
	    !follow_reference(link, &origin))
		return false;
	*die = origin;
	return true;
}

/* Only the declaration is sure to stand inside its namespace or class. */
Dwarf_Die naming_declaration(Dwarf_Die die)
{
	int steps = 0;
	while (steps < MAX_STEPS && step_to_origin(&die))
		steps++;
	return die;
}

Dwarf_Attribute *naming_inherited(const Dwarf_Die *die, unsigned name, Dwarf_Attribute *found)
{
	Dwarf_Die at = *die;
	for (int steps = 0; !dwarf_attr(&at, name, found); steps++)
		if (steps == MAX_STEPS || !step_to_origin(&at))
			return NULL;
	return found;
}

static const char *scope_name(Dwarf_Die *scope, const char *member)
{
	const char *name = dwarf_diename(scope);
	if (name)
		return name;
	if (dwarf_tag(scope) == DW_TAG_namespace)
		return "(anonymous namespace)";
	return text_starts_with(member, "operator()") ? "{lambda}" : "{unnamed type}";
}

static struct error *qualify(struct naming *naming, Dwarf_Die die, const char **name)
{
	const char *parts[MAX_STEPS] = { *name };
	size_t count = 1;
	for (; count < MAX_STEPS; count++) {
		TRY(find_enclosing(naming, naming_declaration(die), &die));
		if (!die.addr)
			break;
		parts[count] = scope_name(&die, parts[count - 1]);
	}

	AUTO_BUFFER struct buffer text = { 0 };
	while (count--)
		buffer_printf(&text, "%s%s", parts[count], count ? "::" : "");
	string_id id;
	TRY(string_pool_add(&naming->qualified, buffer_text(&text), &id));
	*name = string_pool_text(&naming->qualified, id);
	return buffer_check(&text);
}

static bool is_cxx(Dwarf_Die *die)
{
	Dwarf_Die unit;
	int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : 0;
	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

/* Names are in an abstract origin or a declaration, which under LTO is in another unit. */
static const char *inherited_text(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	return dwarf_formstring(naming_inherited(die, attribute, &found));
}

static const char *linkage_name(Dwarf_Die *die)
{
	const char *name = inherited_text(die, DW_AT_linkage_name);
	return name ? name : inherited_text(die, DW_AT_MIPS_linkage_name);
}

bool naming_lacks_linkage_name(Dwarf_Die *die)
{
	/* An external function with no linkage name is extern "C". */
	Dwarf_Attribute found;
	return !linkage_name(die) && is_cxx(die) && !naming_inherited(die, DW_AT_external, &found);
}

struct error *naming_function(struct naming *naming, Dwarf_Die *die, const char **name)
{
	*name = linkage_name(die);
	if (*name)
		return NULL;

	const char *plain = inherited_text(die, DW_AT_name);
	*name = plain ? plain : "";
	if (!plain || !naming_lacks_linkage_name(die))
		return NULL;
	return qualify(naming, *die, name);
}

// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/elf/ada.h"

#include <ctype.h>

#include "libbase/text.h"

#define SUBPROGRAM_PREFIX "_ada_"

/* The list is stored in sessions. Units beyond this many bytes keep their mangled names. */
#define ADA_UNITS_MAX_BYTES (256 * KIB)

void ada_units_deinit(struct ada_units *units)
{
	string_pool_deinit(&units->roots);
}

/* The top-level unit is the lower-case identifier up to the first "__" or the suffix "_E". */
static struct error *add_root(struct ada_units *units, const char *name)
{
	size_t length = 0;
	while (islower((unsigned char)name[length + (name[length] == '_')]) ||
	       isdigit((unsigned char)name[length + (name[length] == '_')]))
		length++;
	if (!islower((unsigned char)*name) ||
	    units->roots.text_bytes + units->roots.strings.count + length >= ADA_UNITS_MAX_BYTES)
		return NULL;
	string_id id;
	return string_pool_add_bytes(&units->roots, name, length, &id);
}

struct error *ada_units_note(struct ada_units *units, const GElf_Sym *symbol, const char *name)
{
	/* A package has a counter of its elaborations. A library-level subprogram has a prefix. */
	if (GELF_ST_TYPE(symbol->st_info) == STT_OBJECT && islower((unsigned char)*name))
		return text_ends_with(name, "_E") ? add_root(units, name) : NULL;
	if (name[0] != '_' || name[1] == 'Z')
		return NULL;
	units->uses_gnat |= text_starts_with(name, "__gnat_");
	if (!text_starts_with(name, SUBPROGRAM_PREFIX))
		return NULL;
	return add_root(units, name + strlen(SUBPROGRAM_PREFIX));
}

struct error *ada_units_list(const struct ada_units *units, struct buffer *list)
{
	if (!units->uses_gnat)
		return NULL;
	FOR_EACH(root, &units->roots.strings)
		buffer_printf(list, "%s ", root->text);
	buffer_put_u8(list, 0);
	return buffer_check(list);
}

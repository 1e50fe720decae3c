// SPDX-License-Identifier: GPL-3.0-or-later
#include "agents/hotspot.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* HotSpot exports its VMStructs and VMTypes tables, and the offset of each column. */
static const char fields[] = "Struct";
static const char types[] = "Type";

static const void *find_export(void *jvm, const char *table, const char *prefix, const char *suffix)
{
	char symbol[64];
	snprintf(symbol, sizeof(symbol), "gHotSpotVM%s%s%s", table, prefix, suffix);
	return dlsym(jvm, symbol);
}

static const void *cell(void *jvm, const char *table, const char *row, const char *column)
{
	const uint64_t *offset = find_export(jvm, table, "Entry", column);
	return row && offset ? row + *offset : NULL;
}

/* Finds the VMStructs row for `field` of JVMFlag, or JVMFlag's VMTypes row if `field` is NULL. */
static const char *find_row(void *jvm, const char *table, const char *field)
{
	const char *const *rows = find_export(jvm, table, "s", "");
	const uint64_t *stride = find_export(jvm, table, "Entry", "ArrayStride");
	const uint64_t *type_offset = find_export(jvm, table, "Entry", "TypeNameOffset");
	if (!rows || !*rows || !stride || !type_offset)
		return NULL;

	for (const char *row = *rows;; row += *stride) {
		const char *type = *(const char *const *)(row + *type_offset);
		if (!type)
			return NULL;
		if (strcmp(type, "JVMFlag") != 0)
			continue;
		if (!field)
			return row;
		const char *const *name = cell(jvm, table, row, "FieldNameOffset");
		if (name && *name && strcmp(*name, field) == 0)
			return row;
	}
}

static const void *field_cell(void *jvm, const char *field, const char *column)
{
	return cell(jvm, fields, find_row(jvm, fields, field), column);
}

static const bool *find_flag(void *jvm, const char *wanted)
{
	const char *const *const *flags = field_cell(jvm, "flags", "AddressOffset");
	const size_t *const *count = field_cell(jvm, "numFlags", "AddressOffset");
	const uint64_t *name_offset = field_cell(jvm, "_name", "OffsetOffset");
	const uint64_t *value_offset = field_cell(jvm, "_addr", "OffsetOffset");
	const uint64_t *size = cell(jvm, types, find_row(jvm, types, NULL), "SizeOffset");
	if (!flags || !*flags || !count || !*count || !name_offset || !value_offset || !size)
		return NULL;

	for (size_t i = 0; i < **count; i++) {
		const char *flag = **flags + i * *size;
		const char *name = *(const char *const *)(flag + *name_offset);
		if (name && strcmp(name, wanted) == 0)
			return *(const bool *const *)(flag + *value_offset);
	}
	return NULL;
}

const bool *hotspot_flag(JavaVM *vm, const char *name)
{
	/* A program that embeds a JVM may keep its symbols out of the global scope. */
	Dl_info library;
	void *jvm =
		dladdr(*vm, &library) ? dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
	if (!jvm)
		return NULL;

	const bool *value = find_flag(jvm, name);
	dlclose(jvm);
	return value;
}

// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A symbol by which a language runtime is recognised, and through which its state is found in a
 * running process. symbol_collector.c lists the names that are kept.
 */
#pragma once

#include <string.h>

#include "libbase/address.h"

enum {
	MAX_RUNTIME_SYMBOLS = 64
};

struct runtime_symbol {
	char name[64]; /* padded with NULs, but not always ended by one */
	struct elf_vaddr address;
	uint64_t size;
	uint8_t initial_value[2048]; /* its first bytes in the file; the rest is zeroes */
};

struct runtime_symbols {
	const struct runtime_symbol *items;
	size_t count;
};

/* Returns NULL if the image does not define the symbol. */
static inline const struct runtime_symbol *runtime_symbols_find(struct runtime_symbols symbols,
								const char *name)
{
	for (size_t i = 0; i < symbols.count; i++) {
		if (strncmp(symbols.items[i].name, name, sizeof(symbols.items[i].name)) == 0)
			return &symbols.items[i];
	}
	return NULL;
}

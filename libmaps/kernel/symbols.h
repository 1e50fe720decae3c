// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A table of kernel symbols. kallsyms gives no sizes, so each symbol reaches to the next, and
 * entries with no name mark where code ends. A finished table is one block of bytes that holds no
 * pointers, so that it can be stored and used again as it is.
 */
#pragma once

#include "libbase/buffer.h"
#include "libbase/cursor.h"
#include "libmaps/kernel/kallsyms.h"

struct kernel_symbol {
	struct runtime_addr start;
	uint32_t name; /* its position in the names; 0 for no name */
	uint32_t rank; /* enum alias_rank */
};

/* All zeroes is an empty builder. */
struct kernel_symbols_builder {
	VECTOR(struct kernel_symbol) symbols;
	struct buffer names;
};

void kernel_symbols_builder_deinit(struct kernel_symbols_builder *builder);

/* A symbol that is not code only ends the one before it. */
MUST_CHECK struct error *kernel_symbols_add(struct kernel_symbols_builder *builder,
					    const struct kallsyms_symbol *symbol);

/* Replaces the content of `block`. `text` is where the kernel's image starts. */
MUST_CHECK struct error *kernel_symbols_finish(struct kernel_symbols_builder *builder,
					       struct runtime_addr text, struct buffer *block);

/* A view of a block, which must outlive it. All zeroes is an empty table. */
struct kernel_symbols {
	struct runtime_addr text;
	const struct kernel_symbol *items;
	size_t count;
	const char *names;
	size_t names_size;
};

/* The block must be aligned to 8 bytes. Fails if it is malformed. */
MUST_CHECK bool kernel_symbols_view(struct cursor block, struct kernel_symbols *symbols);

struct kernel_function {
	const char *name;
	struct runtime_addr start;
	uint64_t size;
};

MUST_CHECK bool kernel_symbols_find(const struct kernel_symbols *symbols,
				    struct runtime_addr address, struct kernel_function *function);

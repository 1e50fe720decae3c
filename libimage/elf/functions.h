// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The address ranges of an image's functions. Ranges may nest, and the innermost one wins. All
 * zeroes is an empty table. Additions are seen by look-ups only after functions_index().
 */
#pragma once

#include "libbase/buffer.h"
#include "libimage/elf/alias.h"
#include "libimage/elf/folded.h"

struct functions {
	VECTOR(struct function_range) ranges;
	size_t indexed;
	VECTOR(void *) texts; /* the blocks that names point into */
	struct folded_index folded;
};

void functions_deinit(struct functions *functions);

/* An empty or impossible range is ignored. The name is not copied. */
MUST_CHECK struct error *functions_add(struct functions *functions, struct image_function function,
				       enum alias_rank rank);

/* Takes over the memory of `text`, so that names may point into it. */
MUST_CHECK struct error *functions_keep_text(struct functions *functions, struct buffer *text);

/*
 * Sorts the ranges, and keeps the best name of those that are equal. The first call finds
 * the folded functions too, so all symbol tables must have been read by then.
 */
MUST_CHECK struct error *functions_index(struct functions *functions);

/* The result lasts until the next addition. */
const struct function_range *functions_find(const struct functions *functions,
					    struct elf_vaddr address);

/* The same as plain values, which are all zeroes if no range holds `address`. */
static inline struct image_function functions_describe(const struct functions *functions,
						       struct elf_vaddr address)
{
	__auto_type found = functions_find(functions, address);
	return found ? (struct image_function){ found->name, found->start, found->size,
						folded_find(&functions->folded, found) }
		     : (struct image_function){ 0 };
}

/* The first range that starts after `address`, or NULL. */
const struct function_range *functions_after(const struct functions *functions,
					     struct elf_vaddr address);

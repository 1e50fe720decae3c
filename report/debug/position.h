// SPDX-License-Identifier: GPL-3.0-or-later
/* Places in source code. Their strings are the profiled program's own bytes, and never NULL. */
#pragma once

#include "libbase/address.h"
#include "libbase/vector.h"

/* What is not known is "" or 0. */
struct position {
	const char *function; /* not demangled: the linkage name, where there is one */
	const char *file;     /* the full path, as the compiler saw it */
	uint32_t line;
	uint32_t discriminator; /* tells apart the blocks of one line */
	uint32_t function_line; /* where the function is declared */

	/* If DWARF omits the function's linkage name: an address whose ELF symbol has that name. */
	struct elf_vaddr symbol_address;
};

/*
 * The positions of one instruction, innermost first. Each but the last is in an inlined function,
 * and the next one is its call. The last is in the function that holds the code.
 */
struct position_chain {
	const struct position *items;
	size_t count;
};

/* The position that an instruction's samples are attributed to, or NULL. */
static inline const struct position *position_chain_own(struct position_chain chain,
							bool omits_inlines)
{
	return chain.count ? &chain.items[omits_inlines ? chain.count - 1 : 0] : NULL;
}

struct position_list {
	VECTOR(struct position) all;
};

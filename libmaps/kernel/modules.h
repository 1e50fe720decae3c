// SPDX-License-Identifier: GPL-3.0-or-later
/* A snapshot of the code that the kernel loaded or generated: modules, BPF programs and the like.
 */
#pragma once

#include "libbase/string_pool.h"
#include "libmaps/kernel/symbols.h"

struct kernel_module {
	string_id name; /* with its brackets */

	/* Both are 0 for what kallsyms lists like a module though it is none, such as [bpf]. */
	struct runtime_addr start;
	uint64_t size;
};

/* All zeroes is an empty snapshot. */
struct kernel_modules {
	struct string_pool names;
	TABLE(string_id, struct kernel_module) modules; /* a symbol's owner is an index */
	struct buffer block;
	struct kernel_symbols symbols;
};

/* Replaces the snapshot with one from the files `kallsyms` and `modules`. */
MUST_CHECK struct error *kernel_modules_read(struct kernel_modules *modules, const char *kallsyms,
					     const char *list);
void kernel_modules_deinit(struct kernel_modules *modules);

/* Returns NULL if no function is known at `address`. */
const struct kernel_module *kernel_modules_find(const struct kernel_modules *modules,
						struct runtime_addr address,
						struct kernel_function *function);

// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Tracks which module was at which address, and when. The kernel sends no record when a module is
 * loaded, so /proc/modules is polled. A module is certain only between two polls that both saw the
 * same load of it. Times are on CLOCK_MONOTONIC.
 */
#pragma once

#include "libimage/elf/types.h"
#include "libmaps/kernel/symbols.h"

/* A line of /proc/modules. */
struct listed_module {
	const char *name;
	struct runtime_addr start;
	uint64_t size;
};

/*
 * Steps through the text of /proc/modules, which it cuts up. Skips malformed lines and hidden
 * addresses. Returns false at the end.
 */
MUST_CHECK bool module_list_next(char **rest, struct listed_module *module);

/* One load of a module. */
struct kernel_module {
	char *name; /* with its brackets */
	char *path; /* NULL if it is not known */
	struct build_id build_id;
	uint64_t sysfs_inode; /* of its directory, which is new for each load; 0 if unknown */
	struct runtime_addr start;
	uint64_t size; /* since Linux 6.4 this includes data, which lies elsewhere */

	uint64_t absent_at; /* the last poll before it was loaded, or 0 */
	uint64_t first_seen;
	uint64_t last_seen;
	uint64_t gone_at; /* the first poll after it was unloaded, or UINT64_MAX */

	bool is_described;
	struct kernel_symbols_builder builder;
	struct buffer block;
	struct kernel_symbols symbols;
};

/* All zeroes is empty, except that the paths must be set, and must outlive this. */
struct kernel_modules {
	const char *list;
	const char *kallsyms;
	const char *sys;
	const char *directory; /* the one with modules.dep */

	VECTOR(struct kernel_module) loads;
	uint64_t looked_at; /* 0 if never */
};

void kernel_modules_deinit(struct kernel_modules *modules);

/* Reads /proc/modules, and drops modules unloaded long ago. Call it before the first sample. */
MUST_CHECK struct error *kernel_modules_poll(struct kernel_modules *modules);

/* The module that may have been at `address` at `time`, or NULL. Valid until the next poll. */
MUST_CHECK struct error *kernel_modules_find(struct kernel_modules *modules,
					     struct runtime_addr address, uint64_t time,
					     const struct kernel_module **found);

static inline bool kernel_module_is_certain(const struct kernel_module *module, uint64_t time)
{
	return module->first_seen <= time && time <= module->last_seen;
}

/* Reads a file of ELF notes under `sys`. One that is missing leaves the id empty. */
MUST_CHECK struct error *kernel_read_build_id(const char *sys, const char *name,
					      struct build_id *id);

// SPDX-License-Identifier: GPL-3.0-or-later
/* Named ranges of kernel addresses, owned by a range_map that starts as all zeroes. */
#pragma once

#include "libbase/range_map.h"
#include "libimage/elf/types.h"

struct kernel_region {
	struct runtime_addr start;
	uint64_t size;
	struct build_id build_id;
	const char *ksymbol_image; /* such as "[bpf]"; `name` is then the function */
	uint64_t uncertain_size;   /* how much of its end may belong to other code */
	uint64_t known_at;	   /* the time of its load record, or 0 */
	uint64_t certain_at; /* until then, the code that it replaced may still have been there */
	uint32_t reloads;    /* the same code was loaded again, before its unload was reported */
	size_t references;
	char name[];
};

/* Adds a copy of `prototype` with that name, replacing whatever it overlaps. */
MUST_CHECK struct error *kernel_regions_add(struct range_map *regions,
					    const struct kernel_region *prototype,
					    const char *name);

MUST_CHECK struct error *kernel_regions_erase(struct range_map *regions, struct runtime_addr start,
					      uint64_t size);

// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Disjoint ranges of runtime addresses, each with a value. A new range trims or splits whatever it
 * overlaps. Every operation takes logarithmic time for each range that it touches.
 */
#pragma once

#include "libbase/address.h"
#include "libbase/error.h"

struct range {
	struct runtime_addr start;
	struct runtime_addr end; /* exclusive */
	void *value;
};

/* Each range holds one reference to its value, so the halves of a split hold two. */
struct range_references {
	void (*ref)(void *value);
	void (*unref)(void *value);
};

/* A zeroed map is empty. `references` may stay NULL if the values outlive the map. */
struct range_map {
	const struct range_references *references;
	void *tree;
	size_t count;
};

/* Leaves the map empty and usable. */
void range_map_deinit(struct range_map *map);

/* An empty range changes nothing. After a failure, the range may be left unmapped. */
MUST_CHECK struct error *range_map_insert(struct range_map *map, struct range range);
MUST_CHECK struct error *range_map_erase(struct range_map *map, struct runtime_addr start,
					 struct runtime_addr end);

/* Adds all ranges of `from` to `map`. */
MUST_CHECK struct error *range_map_insert_all(struct range_map *map, const struct range_map *from);

/* The result lasts until the map changes. */
const struct range *range_map_find(const struct range_map *map, struct runtime_addr address);

/* The same for any one range that overlaps `range`. */
const struct range *range_map_find_overlap(const struct range_map *map, struct range range);

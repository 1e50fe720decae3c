// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/address_space.h"

#include "libbase/range_map.h"

struct address_space {
	struct range_map ranges;
	uint64_t version;
	uint64_t highest_address;
	size_t references;
};

static void ref_mapping(void *mapping)
{
	mapping_ref(mapping);
}

static void unref_mapping(void *mapping)
{
	mapping_unref(mapping);
}

static const struct range_references mapping_references = { ref_mapping, unref_mapping };

struct address_space *address_space_ref(struct address_space *space)
{
	if (space)
		space->references++;
	return space;
}

void address_space_unref(struct address_space *space)
{
	if (!space || --space->references)
		return;
	range_map_deinit(&space->ranges);
	free(space);
}

static struct error *make_private(struct address_space **space)
{
	if (*space && (*space)->references == 1)
		return NULL;

	struct address_space *copy = malloc(sizeof(*copy));
	TRY_ALLOC(copy);
	*copy = (struct address_space){ .ranges.references = &mapping_references, .references = 1 };

	struct error *err = *space ? range_map_insert_all(&copy->ranges, &(*space)->ranges) : NULL;
	if (err) {
		address_space_unref(copy);
		return err;
	}
	copy->highest_address = *space ? (*space)->highest_address : 0;
	address_space_unref(*space);
	*space = copy;
	return NULL;
}

struct error *address_space_map(struct address_space **space, struct mapping *mapping)
{
	TRY(make_private(space));
	(*space)->version = ++mapping->cache->last_serial;
	(*space)->highest_address = MAX((*space)->highest_address, mapping->key.end.value - 1);
	return range_map_insert(&(*space)->ranges,
				(struct range){ mapping->key.start, mapping->key.end, mapping });
}

const struct mapping *address_space_find(const struct address_space *space,
					 struct runtime_addr address)
{
	const struct range *range = space ? range_map_find(&space->ranges, address) : NULL;
	return range ? range->value : NULL;
}

unsigned address_space_width(const struct address_space *space)
{
	return space ? 64 - (unsigned)__builtin_clzll(space->highest_address | 1) : 0;
}

uint64_t address_space_version(const struct address_space *space)
{
	return space ? space->version : 0;
}

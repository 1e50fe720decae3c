// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/kernel/region.h"

#include <string.h>

static void ref(void *value)
{
	struct kernel_region *region = value;
	region->references++;
}

static void unref(void *value)
{
	struct kernel_region *region = value;
	if (!--region->references)
		free(region);
}

static const struct range_references references = { ref, unref };

static struct runtime_addr end_of(struct runtime_addr start, uint64_t size)
{
	return (struct runtime_addr){ start.value + MIN(size, UINT64_MAX - start.value) };
}

struct error *kernel_regions_add(struct range_map *regions, const struct kernel_region *prototype,
				 const char *name)
{
	size_t name_size = strlen(name) + 1;
	struct kernel_region *region = malloc(sizeof(*region) + name_size);
	TRY_ALLOC(region);
	*region = *prototype;
	region->references = 1;
	memcpy(region->name, name, name_size);

	const struct range range = { region->start, end_of(region->start, region->size), region };
	regions->references = &references;
	struct error *err = range_map_insert(regions, range);
	unref(region);
	return err;
}

struct error *kernel_regions_erase(struct range_map *regions, struct runtime_addr start,
				   uint64_t size)
{
	return range_map_erase(regions, start, end_of(start, size));
}

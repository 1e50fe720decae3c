// SPDX-License-Identifier: GPL-3.0-or-later
/* The memory of a made-up process: one range of bytes, outside which nothing can be read. */
#pragma once

#include <string.h>

#include "libmaps/remote_memory.h"

struct fake_memory {
	struct remote_memory memory;
	struct runtime_addr start;
	const uint8_t *bytes;
	size_t size;
	size_t reads; /* so far */
};

static inline size_t fake_memory_read(struct remote_memory *memory, struct runtime_addr address,
				      void *to, size_t size)
{
	struct fake_memory *fake = (struct fake_memory *)memory;
	uint64_t offset = address.value - fake->start.value;

	fake->reads++;
	if (offset >= fake->size || !size)
		return 0;
	size = MIN(size, fake->size - (size_t)offset);
	memcpy(to, fake->bytes + offset, size);
	return size;
}

static inline struct fake_memory fake_memory_over(struct runtime_addr start, const void *bytes,
						  size_t size)
{
	return (struct fake_memory){ { .read = fake_memory_read }, start, bytes, size, 0 };
}

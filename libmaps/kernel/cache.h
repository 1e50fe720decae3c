// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Caches the kernel's symbol table in a file until the next boot. Kernel addresses are secret, and
 * a planted file would give wrong names, so the directory and the file must be private to this
 * user. No failure is reported: without the cache, a run is only slower.
 */
#pragma once

#include "libbase/address.h"
#include "libbase/cursor.h"

struct kernel_cache_key {
	char boot_id[40]; /* zero after its end */
	struct runtime_addr first_function;
};

struct kernel_cache {
	int directory; /* negative if there is none */
	struct kernel_cache_key key;
	void *mapping;
	size_t mapping_size;
};

#define KERNEL_CACHE_NONE ((struct kernel_cache){ .directory = -1 })

/* Creates the directory if needed. NULL means $XDG_RUNTIME_DIR/hotbin, or else /tmp/hotbin-UID. */
void kernel_cache_open(struct kernel_cache *cache, const char *directory,
		       const struct kernel_cache_key *key);
void kernel_cache_close(struct kernel_cache *cache);

/* Call it once. The block is aligned to 8 bytes, and lasts until the cache is closed. */
MUST_CHECK bool kernel_cache_load(struct kernel_cache *cache, struct cursor *block);

void kernel_cache_store(const struct kernel_cache *cache, struct cursor block);

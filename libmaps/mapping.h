// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The first level of the image cache. A mapping is immutable and reference-counted. Processes share
 * one only when its path, start, end, offset and file all agree. The end matters because JVMs put
 * anonymous regions of different sizes at one address, and sharing those would lose the samples in
 * the longer one's tail.
 */
#pragma once

#include "libmaps/image_cache.h"

enum mapping_kind {
	MAPPING_FILE,
	MAPPING_VDSO,
	MAPPING_ANONYMOUS, /* only the range is shared; JIT symbols are per process */
	MAPPING_JITDUMP,   /* no code: a runtime maps the file only to make it known */
};

struct mapping_key {
	XXH128_hash_t path_hash;
	struct runtime_addr start;
	struct runtime_addr end;
	struct file_offset offset; /* in the image, which may be a member of the file */
	struct file_identity file;
	uint64_t image; /* a file can be rewritten and keep its inode */
};

struct mapping {
	struct mapping_key key;
	enum mapping_kind kind;
	uint64_t serial;	/* never used for another mapping of this cache */
	struct image *image;	/* NULL where there is no ELF file */
	char *problem;		/* why a file has no image */
	const char *local_path; /* set by the image_finder; may be NULL */
	bool is_deleted;	/* the file had no name when it was mapped, as with a memfd */
	bool lacked_descriptor; /* a jitdump was not opened: no descriptor was free */
	int dump_fd;		/* a jitdump, or -1 */
	struct mapping_cache *cache;
	size_t references;
	char path[]; /* without " (deleted)" */
};

struct cached_mapping {
	struct mapping_key key;
	struct mapping *mapping;
};

/* All zeroes is an empty cache. It must stay in place, and outlive its mappings. */
struct mapping_cache {
	TABLE(struct mapping_key, struct cached_mapping) mappings;
	struct image_cache images;
	uint64_t last_serial;
};

void mapping_cache_deinit(struct mapping_cache *cache);

/*
 * Finds or creates the mapping, opens its file, and gives the caller a reference. An unusable file
 * is not an error: its mapping has a `problem` instead of an image.
 */
MUST_CHECK struct error *mapping_cache_get(struct mapping_cache *cache,
					   const struct mmap_event *event, struct map_origin origin,
					   struct mapping **mapping);

struct mapping *mapping_ref(struct mapping *mapping);

/* Accepts NULL. */
void mapping_unref(struct mapping *mapping);

/* Besides anonymous memory, a JIT may use a scratch file that it maps twice. */
static inline bool mapping_may_hold_jit_code(const struct mapping *mapping)
{
	return mapping->kind == MAPPING_ANONYMOUS ||
	       (mapping->kind == MAPPING_FILE && !mapping->image && mapping->path[0] == '/');
}

/* Whether it may be a copy of a file's text. A copy that has the ELF header passes for an image. */
static inline bool mapping_may_be_copy(const struct mapping *mapping)
{
	return mapping_may_hold_jit_code(mapping) ||
	       (mapping->kind == MAPPING_FILE && mapping->is_deleted);
}

/* Also correct after later mappings have trimmed this one, since it uses the original start. */
static inline struct file_offset mapping_file_offset(const struct mapping *mapping,
						     struct runtime_addr address)
{
	return (struct file_offset){ address.value - mapping->key.start.value +
				     mapping->key.offset.value };
}

// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Looks up a process's address: its mapping, its JIT code and its unwind row. This runs for every
 * frame of every sample, so symbolized addresses are kept in a two-way set-associative cache.
 */
#pragma once

#include "libmaps/jit/jit.h"
#include "libmaps/process.h"
#include "libsession/profile.h"
#include "libstack/row_cache.h"
#include "libstack/runtimes/runtime_frame.h"

/*
 * The result of a lookup. Its pointers are valid until the process's mappings or JIT code change.
 */
struct code {
	struct runtime_addr address;
	uint32_t flags;		   /* enum frame_flag */
	frame_id frame;		   /* 0 unless the address has been symbolized before */
	const struct cfi_row *row; /* NULL if it is unmapped, or its image is not loaded */

	const struct mapping
		*mapping; /* NULL if it is unmapped; not looked up if `frame` is known */
	struct jit_code *jit_code;
	bool is_provisional; /* JIT code whose name, and so whose row, may yet change */

	/* For code that a runtime in the process reads itself. `mapping` is NULL if it succeeds. */
	struct runtime_instance *runtime;
	struct code_answer described;
};

struct code_cache_entry {
	uint64_t space; /* an address space's version, or a key for kernel or JIT code */
	struct runtime_addr address;
	uint32_t flags;
	frame_id frame; /* 0 in a free entry */
	const struct cfi_row *row;
};

struct code_cache {
	bool wants_rows;
	uint64_t generation; /* of the profile that the frame ids belong to; never 0 */
	unsigned index_bits;
	struct code_cache_entry *entries;
	struct row_cache rows;
};

/* Without `wants_rows`, no unwind data is read, and a code's `row` means nothing. */
MUST_CHECK struct error *code_cache_init(struct code_cache *cache, bool wants_rows);
void code_cache_deinit(struct code_cache *cache);

/* Drops every frame id. Call it when the profile is replaced. */
void code_cache_reset(struct code_cache *cache);

/* Returns the two entries of a set. The first is the one that was hit most recently. */
static inline struct code_cache_entry *code_cache_pair(const struct code_cache *cache,
						       uint64_t space, struct runtime_addr address)
{
	const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
	uint64_t hash = (address.value + space * golden_ratio) * golden_ratio;
	return &cache->entries[hash >> (65 - cache->index_bits) << 1];
}

static inline bool code_cache_entry_matches(const struct code_cache_entry *entry, uint64_t space,
					    const struct code *code)
{
	return entry->address.value == code->address.value && entry->space == space &&
	       entry->flags == code->flags && entry->frame;
}

/* Sets the code's `frame` and `row` if they are cached under `space`. */
static inline bool code_cache_lookup(struct code_cache *cache, uint64_t space, struct code *code)
{
	struct code_cache_entry *pair = code_cache_pair(cache, space, code->address);

	if (!code_cache_entry_matches(&pair[0], space, code)) {
		if (!code_cache_entry_matches(&pair[1], space, code))
			return false;
		struct code_cache_entry promoted = pair[1];
		pair[1] = pair[0];
		pair[0] = promoted;
	}
	code->frame = pair[0].frame;
	code->row = pair[0].row;
	return true;
}

MUST_CHECK struct error *code_cache_find_uncached(struct code_cache *cache,
						  const struct process *process, uint64_t time,
						  struct code *code);

/* Describes the code that was at a user address at `time`. */
MUST_CHECK static inline struct error *code_cache_find(struct code_cache *cache,
						       const struct process *process, uint64_t time,
						       struct runtime_addr address, uint32_t flags,
						       struct code *code)
{
	*code = (struct code){ .address = address, .flags = flags };
	if (code_cache_lookup(cache, address_space_version(process->space), code))
		return NULL;
	return code_cache_find_uncached(cache, process, time, code);
}

/* Completes a code of which `address`, `flags` and `jit_code` are set. */
MUST_CHECK struct error *code_cache_find_jit(struct code_cache *cache, uint32_t pid,
					     struct code *code);

/* For a code that code_cache_find() has described. The distance is not known in JIT code. */
MUST_CHECK struct error *code_cache_find_fp_distance(struct code_cache *cache,
						     const struct process *process,
						     const struct code *code,
						     struct fp_distance *distance);

/* The keys for code_cache_add(), beside an address space's version. */
#define CODE_CACHE_KERNEL UINT64_MAX
uint64_t code_cache_jit_key(uint32_t pid, const struct jit_code *code);

/* Stores a code that has been symbolized. */
void code_cache_add(struct code_cache *cache, uint64_t space, const struct code *code);

/* The image that has to be loaded before the code can be unwound or named, or NULL. */
static inline struct image *code_awaited_image(const struct code *code)
{
	struct image *image = code->mapping ? code->mapping->image : NULL;
	return image && !image_is_loaded(image) ? image : NULL;
}

/* Whether the address is in JIT code, named or not, as opposed to a file's code. */
static inline bool code_is_jit(const struct code *code)
{
	return code->jit_code || (code->mapping && code->mapping->kind == MAPPING_ANONYMOUS);
}

/* Whether the code keeps its frame and row for as long as the address space has its version. */
static inline bool code_is_stable(const struct code *code)
{
	if (!code->mapping)
		return code->row && !code->runtime;
	return !code_is_jit(code) && !mapping_may_hold_jit_code(code->mapping) &&
	       !code_awaited_image(code);
}

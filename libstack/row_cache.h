// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Looks up the unwinder's row for an address, and owns the rows. Rows are interned, because most
 * instructions share theirs with many others: a few hundred serve a whole program.
 */
#pragma once

#include "libbase/table.h"
#include "libimage/image.h"
#include "libmaps/jit/code.h"
#include "libstack/arch/cpu.h"
#include "libstack/derive/fp_distance.h"

/* The row for unknown code: follow the frame pointer. */
extern const struct cfi_row row_frame_pointer;

/* For JIT code whose caller cannot be found. */
extern const struct cfi_row row_jit_cannot_unwind;

struct distinct_row {
	XXH128_hash_t hash;
	struct cfi_row *row;
};

/* The cache holds no reference to the image, so another may reuse its memory; hence the hash. */
struct image_row_key {
	uint64_t image_pointer;
	uint64_t identity_hash;
	struct elf_vaddr address;
	uint64_t is_caller;
};

struct image_row_entry {
	struct image_row_key key;
	const struct cfi_row *row;
};

struct fp_distance_entry {
	struct image_row_key key;
	bool is_filled;
	struct fp_distance distance;
};

/* All zeroes is an empty cache. */
struct row_cache {
	TABLE(XXH128_hash_t, struct distinct_row) rows;
	TABLE(struct image_row_key, struct image_row_entry) image_rows;
	TABLE(struct image_row_key, struct fp_distance_entry) fp_distances;
	struct callee_cache *callees;
};

/* Frees every row that the cache has given out, and leaves it empty. */
void row_cache_deinit(struct row_cache *cache);

/*
 * Finds the row for an address in a loaded image. With `is_caller`, `address` is a return address
 * minus 1. The result is cached, and shared by all processes that map the image.
 */
MUST_CHECK struct error *row_cache_find_in_image(struct row_cache *cache, const struct image *image,
						 struct elf_vaddr address, bool is_caller,
						 const struct cfi_row **row);

/* The same for the distance from the stack pointer to the frame pointer, which few samples need. */
MUST_CHECK struct error *row_cache_find_fp_distance(struct row_cache *cache,
						    const struct image *image,
						    struct elf_vaddr address, bool is_caller,
						    struct fp_distance *distance);

/* The row of the CPU's first signal trampoline, for when its code is not at hand. */
MUST_CHECK struct error *row_cache_find_signal_trampoline(struct row_cache *cache,
							  const struct cpu *cpu,
							  const struct cfi_row **row);

/* Like row_cache_find_in_image() for JIT code, except that the lookup is not cached. */
MUST_CHECK struct error *row_cache_find_in_jit(struct row_cache *cache, struct jit_code *code,
					       struct runtime_addr address, bool is_caller,
					       const struct cfi_row **row);

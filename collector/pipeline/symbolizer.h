// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Turns addresses into the frames of a profile. Each image and function is added to the profile
 * when it is first hit, so that reports need neither the binaries nor the running kernel.
 */
#pragma once

#include "collector/pipeline/code_cache.h"
#include "libmaps/kernel/recorded.h"

struct mapping_image {
	uint64_t serial; /* of the mapping */
	image_id image;
};

/* Saves reading and hashing a function's name for each of its addresses. */
struct recent_symbol {
	struct elf_vaddr start;
	uint64_t size;
	uint64_t generation; /* the code cache's, when the ids were given out */
	image_id image;
	symbol_id symbol;
};

struct symbolizer {
	struct profile *profile;
	struct code_cache *cache;
	struct kernel *kernel;
	struct recorded_kernel *recorded_kernel;
	TABLE(uint64_t, struct mapping_image) images;
	struct recent_symbol recent_symbols[4096];
};

/* The arguments must outlive it. With neither kind of kernel, kernel code has no names. */
void symbolizer_init(struct symbolizer *symbolizer, struct profile *profile,
		     struct code_cache *cache, struct kernel *kernel,
		     struct recorded_kernel *recorded_kernel);
void symbolizer_deinit(struct symbolizer *symbolizer);

/*
 * Clears the cached image ids. Call it when the profile is replaced, and also periodically, to drop
 * the entries of mappings that are gone.
 */
void symbolizer_reset(struct symbolizer *symbolizer);

/* Sets the `frame` of a code that code_cache_find() left without one. */
MUST_CHECK struct error *symbolizer_user_frame(struct symbolizer *symbolizer,
					       const struct process *process, struct code *code);

/* The same after code_cache_find_jit(). `jit` may be NULL. */
MUST_CHECK struct error *symbolizer_jit_frame(struct symbolizer *symbolizer, uint32_t pid,
					      const struct jit *jit, struct code *code);

/* `flags` are those of enum frame_flag. */
MUST_CHECK struct error *symbolizer_kernel_frame(struct symbolizer *symbolizer,
						 struct runtime_addr address, uint64_t time,
						 uint32_t flags, frame_id *frame);
MUST_CHECK struct error *symbolizer_unmapped_frame(struct symbolizer *symbolizer,
						   struct runtime_addr address, uint32_t flags,
						   frame_id *frame);

/* The one frame of all time that has no stack. */
MUST_CHECK struct error *symbolizer_no_stack_frame(struct symbolizer *symbolizer, frame_id *id);

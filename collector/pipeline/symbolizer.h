// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Turns runtime addresses into the frames of a profile. It defines each image and function as it is
 * first hit, so that the session needs neither the binaries nor the kernel afterwards.
 */
#pragma once

#include "collector/pipeline/jit_frames.h"
#include "libmaps/kernel/recorded.h"
#include "libmaps/process.h"
#include "libsession/profile.h"
#include "libstack/row_set.h"

struct named_mapping {
	uint64_t serial;
	image_id image;
};

struct symbolizer {
	struct profile *profile;
	struct kernel *kernel;			 /* not owned; NULL leaves kernel code unnamed */
	struct recorded_kernel *recorded_kernel; /* likewise; it takes the place of `kernel` */
	bool wants_rules;
	uint64_t generation; /* of the profile */

	/* The user sets the time of the sample at hand, and clears the flag. */
	uint64_t time;
	bool is_provisional; /* one of its frames is generated code whose name may yet change */

	unsigned index_bits;
	struct frame_cache_entry *cache;
	TABLE(uint64_t, struct named_mapping) mappings;
	struct row_set jit_rows;
};

MUST_CHECK struct error *symbolizer_init(struct symbolizer *symbolizer, struct profile *profile,
					 struct kernel *kernel, bool wants_rules);
void symbolizer_deinit(struct symbolizer *symbolizer);

struct user_frame {
	frame_id frame;
	const struct cfi_row *row; /* NULL for an unmapped address, or if rules are not wanted */
	bool is_provisional; /* generated code whose name, and so whose rule, may yet change */
};

/* `flags` are those of enum frame_flag. */
MUST_CHECK struct error *symbolizer_user_frame(struct symbolizer *symbolizer,
					       const struct process *process,
					       struct runtime_addr address, uint32_t flags,
					       struct user_frame *found);
MUST_CHECK struct error *symbolizer_kernel_frame(struct symbolizer *symbolizer,
						 struct runtime_addr address, uint64_t time,
						 uint32_t flags, frame_id *frame);
MUST_CHECK struct error *symbolizer_jit_frame(struct symbolizer *symbolizer,
					      struct jit_location place, struct user_frame *found);
MUST_CHECK struct error *symbolizer_unmapped_frame(struct symbolizer *symbolizer,
						   struct runtime_addr address, uint32_t flags,
						   frame_id *frame);

/* Drops what was kept about mappings, most of which will have gone. Call it now and then. */
void symbolizer_trim(struct symbolizer *symbolizer);

/* Drops every id that was kept. Call it when the profile starts afresh. */
void symbolizer_reset(struct symbolizer *symbolizer);

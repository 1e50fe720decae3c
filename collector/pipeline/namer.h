// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Turns runtime addresses into the frames of a profile. It defines each image and function as it is
 * first hit, so that the session needs neither the binaries nor the kernel afterwards.
 */
#pragma once

#include "collector/pipeline/generated.h"
#include "libmaps/kernel/recorded.h"
#include "libmaps/process.h"
#include "libmaps/unwind/rule_set.h"
#include "libsession/profile.h"

struct named_mapping {
	uint64_t serial;
	image_id image;
};

struct namer {
	struct profile *profile;
	struct kernel *kernel;			 /* not owned; NULL leaves kernel code unnamed */
	struct recorded_kernel *recorded_kernel; /* likewise; it takes the place of `kernel` */
	bool wants_rules;
	uint64_t generation; /* of the profile */

	/* The user sets the time of the sample at hand, and clears the flag. */
	uint64_t time;
	bool is_in_doubt; /* one of its frames is generated code whose name may yet change */

	unsigned index_bits;
	struct remembered_frame *remembered;
	TABLE(uint64_t, struct named_mapping) mappings;
	struct rule_set generated_rules;
};

MUST_CHECK struct error *namer_init(struct namer *namer, struct profile *profile,
				    struct kernel *kernel, bool wants_rules);
void namer_deinit(struct namer *namer);

struct user_frame {
	frame_id frame;
	const struct rule *rule; /* NULL for an unmapped address, or if rules are not wanted */
	bool is_in_doubt;	 /* generated code whose name, and so whose rule, may yet change */
};

/* `flags` are those of enum frame_flag. */
MUST_CHECK struct error *namer_user_frame(struct namer *namer, const struct process *process,
					  struct runtime_addr address, uint32_t flags,
					  struct user_frame *found);
MUST_CHECK struct error *namer_kernel_frame(struct namer *namer, struct runtime_addr address,
					    uint64_t time, uint32_t flags, frame_id *frame);
MUST_CHECK struct error *namer_generated_frame(struct namer *namer, struct generated_place place,
					       struct user_frame *found);
MUST_CHECK struct error *namer_unmapped_frame(struct namer *namer, struct runtime_addr address,
					      uint32_t flags, frame_id *frame);

/* Drops what was kept about mappings, most of which will have gone. Call it now and then. */
void namer_trim(struct namer *namer);

/* Drops every id that was kept. Call it when the profile starts afresh. */
void namer_reset(struct namer *namer);

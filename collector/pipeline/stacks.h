// SPDX-License-Identifier: GPL-3.0-or-later
/* Turns a sample into a node of the profile's tree of stacks: kernel frames, on top of user frames.
 */
#pragma once

#include "collector/pipeline/namer.h"
#include "collector/pipeline/record.h"
#include "libmaps/unwind/cpu.h"

enum {
	STACK_MOST_FRAMES = 4096
};

struct stacks {
	struct namer *namer;
	const struct cpu *cpu; /* the kernel's; NULL where only its frame-pointer chain is used */
	struct stack_work *work;
};

MUST_CHECK struct error *stacks_init(struct stacks *stacks, struct namer *namer,
				     const struct cpu *cpu);
void stacks_deinit(struct stacks *stacks);

/* Finds the frame in which the sample fell. */
MUST_CHECK struct error *stacks_leaf(struct stacks *stacks, const struct record *record,
				     const struct process *process, frame_id *leaf);

/* Sets the site's `node` and `stack_end`. A sample that carries no stack gets its leaf alone. */
MUST_CHECK struct error *stacks_place(struct stacks *stacks, const struct record *record,
				      struct process *process, frame_id leaf,
				      struct profile_site *site);

/* Replaces *node by the stack that results if `rename` is given each frame, innermost first. */
MUST_CHECK struct error *stacks_rename(struct stacks *stacks, node_id *node,
				       struct error *(*rename)(void *context, frame_id *frame),
				       void *context);

/* Drops every id that was kept. Call it when the profile starts afresh. */
void stacks_forget(struct stacks *stacks);

/* Roughly the memory that grows with the profile. */
size_t stacks_bytes(const struct stacks *stacks);

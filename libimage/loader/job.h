// SPDX-License-Identifier: GPL-3.0-or-later
/* One load: the conversation with a worker about one file. Any thread may run it. */
#pragma once

#include "libbase/table.h"
#include "libimage/image.h"
#include "libimage/loader/helper.h"

/* What all jobs of a loader share. */
struct job_context {
	struct helper helper;
	uint64_t max_memory;
	uint64_t timeout;

	pthread_mutex_t blocks_lock;
	TABLE(struct block_key, struct known_block) blocks; /* the complete ones */
};

struct known_block {
	struct block_key {
		struct image_identity identity;
		uint32_t flags;
		uid_t owner; /* any user can forge a file with a given identity */
	} key;
	struct block *block;
};

enum job_goal {
	GOAL_HEADERS,
	GOAL_ALL_IF_DEBUG_FILE,
	GOAL_ALL,
};

struct job {
	const struct image_file *file;
	struct image_origin origin;
	uint32_t flags; /* enum parse_flag */
	enum job_goal goal;

	struct image_load result;
	bool is_complete; /* there is no more to learn from the file */
};

void job_context_init(struct job_context *context, uint64_t max_memory, uint64_t timeout);
void job_context_deinit(struct job_context *context);

/* Frees the blocks that only the context holds. */
void job_context_trim(struct job_context *context);

void job_run(struct job *job, struct job_context *context);

/* Frees the results, after which the job may run again. */
void job_reset(struct job *job);

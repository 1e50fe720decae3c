// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Adds profiles of different runs and machines, each in time linear in its size. Reading them into
 * one profile would merge definitions whose fields are equal. This merges them by identity instead:
 *
 * - One build is one image, under the first path seen. Code of unknown build stays with its run, or
 *   with its kernel.
 * - A pid or tid that another run has used gets a new number, and its generated code goes with it.
 * - Events follow events.h.
 */
#pragma once

#include "report/merge/events.h"

/* New pids and tids count up from here, beyond any that Linux gives out. */
#define MERGER_FIRST_NEW_PID 10000000

struct merged_identity {
	/* without its cause, and without a path if the build is known */
	struct profile_image image;
	uint32_t has_segments; /* without them, addresses are file offsets */
	uint64_t scope;	       /* for an unknown build: a hash of its runs or its kernel */
};

_Static_assert(sizeof(struct merged_identity) == sizeof(struct profile_image) + 12,
	       "a key is hashed as bytes, so it must have no padding");

struct merged_image {
	struct merged_identity identity;
	image_id id;
};

struct code_range {
	struct elf_vaddr start;
	uint64_t size;
	uint64_t image;
};

struct merged_range {
	struct code_range range;
	symbol_id symbol;
};

struct pid_origin {
	uint64_t runs;
	uint64_t pid;
};

struct merged_pid {
	struct pid_origin origin;
	uint32_t pid;
};

struct merger {
	struct profile sum; /* valid only after merger_finish() */
	struct merged_events events;
	TABLE(struct merged_identity, struct merged_image) images;
	SET(struct profile_image) defined_images; /* of the sum's images, without their problems */
	TABLE(struct code_range, struct merged_range) ranges;
	TABLE(struct pid_origin, struct merged_pid) pids;
	SET(uint32_t) used_pids;
	uint32_t new_pids;
	uint64_t inputs;
};

/* The merger needs merger_deinit() after a failure too. */
MUST_CHECK struct error *merger_init(struct merger *merger);
void merger_deinit(struct merger *merger);

/* Only a lack of memory makes these fail, and then the sum is of no use. */
MUST_CHECK struct error *merger_add(struct merger *merger, const struct profile *input);
MUST_CHECK struct error *merger_finish(struct merger *merger);

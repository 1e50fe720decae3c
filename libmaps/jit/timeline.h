// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Replays a jitdump, to tell what code lay at an address at some time. It keeps only the code of
 * one moment and the next few changes, so questions must come in time order, or nearly.
 */
#pragma once

#include "libmaps/jit/dump.h"
#include "libmaps/jit/pile.h"

/* It must stay in place. */
struct timeline {
	struct jit_dump dump;
	uint64_t *last_serial;
	struct range_map present;
	struct untimed_code_map timeless; /* from records on another clock */
	VECTOR(struct code_change) ahead; /* read, and from `next` on not yet applied */
	size_t next;
	uint64_t flush_time;	  /* the time of the latest record that was read */
	struct timeline *sibling; /* for its owner */
};

/* Takes `fd`. Serials for code are drawn from *last_serial. */
void timeline_init(struct timeline *timeline, int fd, struct jit_dump_options options,
		   uint64_t *last_serial);
void timeline_deinit(struct timeline *timeline);

/* Applies the changes up to `time`. */
MUST_CHECK struct error *timeline_advance(struct timeline *timeline, uint64_t time);

/* The code that is there now, or NULL. */
struct jit_code *timeline_find(const struct timeline *timeline, struct runtime_addr address);

/* How long code may run before the time of its announcement. */
uint64_t timeline_lateness(const struct timeline *timeline);

/* For an address that was vacant at `time`: the load there that was announced late, or NULL. */
struct jit_code *timeline_find_late(const struct timeline *timeline, struct runtime_addr address,
				    uint64_t time);

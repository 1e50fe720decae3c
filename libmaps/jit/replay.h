// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Replays a jitdump, to find what code was at an address at a given time. It keeps only the code of
 * one moment and the next few changes, so look-ups must come roughly in time order.
 */
#pragma once

#include "libmaps/jit/dump.h"
#include "libmaps/jit/untimed_code.h"

/* It must not be moved. */
struct jitdump_replay {
	struct jit_dump dump;
	uint64_t *last_serial;
	struct range_map present;
	struct untimed_code_map untimed;  /* from records on another clock */
	VECTOR(struct code_change) ahead; /* read, and from `next` on not yet applied */
	size_t next;
	uint64_t latest_time;		/* of the records that were read */
	struct jitdump_replay *sibling; /* the process's next jitdump */
};

/* Takes `fd`. Serials for code are drawn from *last_serial. */
void replay_init(struct jitdump_replay *replay, int fd, struct jit_dump_options options,
		 uint64_t *last_serial);
void replay_deinit(struct jitdump_replay *replay);

/* Applies the changes up to `time`. */
MUST_CHECK struct error *replay_advance(struct jitdump_replay *replay, uint64_t time);

/* The code that is there now, or NULL. */
struct jit_code *replay_find(const struct jitdump_replay *replay, struct runtime_addr address);

/* How long code may run before the time of its load record. */
uint64_t replay_max_delay(const struct jitdump_replay *replay);

/* For an address that had no code at `time`: the code whose load record came late, or NULL. */
struct jit_code *replay_find_late(const struct jitdump_replay *replay, struct runtime_addr address,
				  uint64_t time);

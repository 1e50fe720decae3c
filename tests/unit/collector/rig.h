// SPDX-License-Identifier: GPL-3.0-or-later
/* A pipeline that is fed made-up records, and whose session is then read back. */
#pragma once

#include "collector/pipeline/pipeline.h"
#include "tests/unit/support.h"

struct rig {
	int fd;
	struct run_metadata metadata;
	struct pipeline *pipeline;
	struct profile result;
};

/*
 * There are two events, "first" and "second". `options.setting` is filled in; a `cpu` asks for
 * stacks.
 */
void rig_init(struct rig *rig, struct pipeline_options options);
/* The same with one EVENT_WALL, of 1000 samples a second. */
void rig_init_wall(struct rig *rig, struct pipeline_options options, uint32_t event_flags,
		   uint32_t run_flags);
void rig_deinit(struct rig *rig);

#define AUTO_RIG CLEANUP(rig_deinit)

void rig_add(struct rig *rig, struct record record);

/* These make records of a process's main thread. A path in brackets is never opened. */
struct record made_exec(uint64_t time, uint32_t pid, const char *comm);
struct record made_map(uint64_t time, uint32_t pid, const char *path, uint64_t start,
		       uint64_t size);
struct record made_sample(uint64_t time, uint32_t pid, uint64_t ip);

/* Ends the run, and reads the session into `result`. */
void rig_finish(struct rig *rig);

/* Ends the file, reads it into `result`, and goes on in another. */
void rig_rotate(struct rig *rig);

/* What fell into the images with that path. */
struct weight rig_weight_in(const struct rig *rig, const char *path);

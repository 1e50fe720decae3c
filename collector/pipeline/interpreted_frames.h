// SPDX-License-Identifier: GPL-3.0-or-later
/* Defines the frames of interpreted functions in a profile, in the process's image [jit]. */
#pragma once

#include "libsession/profile.h"
#include "libstack/runtimes/interpreter.h"

struct known_interpreted_frame {
	struct interpreted_frame_key {
		uint64_t function;
		uint32_t pid;
		uint32_t position;
	} key;
	frame_id frame;
};

/* All zeroes is empty. */
struct interpreted_frames {
	struct function_table functions;
	TABLE(struct interpreted_frame_key, struct known_interpreted_frame) known;
};

void interpreted_frames_deinit(struct interpreted_frames *frames);

/* Drops every frame id. Call it when the profile is replaced. */
void interpreted_frames_reset(struct interpreted_frames *frames);

MUST_CHECK struct error *interpreted_frames_find(struct interpreted_frames *frames,
						 struct profile *profile,
						 const struct interpreter *interpreter,
						 struct interpreted_frame_key key, frame_id *id);

// SPDX-License-Identifier: GPL-3.0-or-later

/*
 * One step from a frame in the code cache to its caller. Where a frame may be incomplete, several
 * callers are possible, and each is offered to step_try_caller(), which accepts only a real one.
 */
#pragma once

#include "libstack/derive/emulator.h"
#include "libstack/runtimes/hotspot/blobs.h"
#include "libstack/runtimes/runtime_frame.h"

struct step {
	struct blob_code code; /* of the frame */
	const struct thread_state *state;
	struct code_query query;
	struct runtime_step *result;
};

/* The registers with which a frame would return. */
struct caller {
	uint64_t pc;
	uint64_t sp;
	uint64_t fp;
	bool has_fp;
	bool may_be_native; /* and then only the walk can check it */
};

/* If the caller is a real one, this completes the step. */
MUST_CHECK bool step_try_caller(const struct step *step, struct caller caller);

/* Reads a word that the step needs. If it lies beyond the dump, that becomes the outcome. */
MUST_CHECK bool step_read(const struct step *step, const struct emulator *at, uint64_t address,
			  uint64_t *value);

/* Runs the frame's code onwards. This fills in the source and the function of `options`. */
enum emulator_stop step_emulate(const struct step *step, struct emulator *emulator,
				struct emulator_options options);

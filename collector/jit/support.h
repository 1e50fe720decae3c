// SPDX-License-Identifier: GPL-3.0-or-later
/* `--jit`: makes the JIT engines of engine.h publish their code, and removes their files. */
#pragma once

#include "collector/jit/cleanup.h"
#include "collector/jit/env.h"
#include "collector/jit/tmpdir.h"

/* It must not move once it is initialised. */
struct jit_support {
	void *engine_states[JIT_ENGINE_COUNT];

	/* For a command. */
	struct tmpdir outer;
	struct tmpdir inner;
	struct buffer directory; /* the path of `inner` */
	struct jit_env env;
	struct jit_cleanup cleanup;
};

#define JIT_SUPPORT_NONE ((struct jit_support){ .outer = TMPDIR_NONE, .inner = TMPDIR_NONE })

/* Call before the command `argv`, which may be empty, is forked. */
MUST_CHECK struct error *jit_support_init(struct jit_support *jit, const struct targets *targets,
					  const char *const *argv);

/* Call once the command has ended, since its environment names files that this removes. */
void jit_support_deinit(struct jit_support *jit);

/* Switches on the engines in running targets, which the pipeline must know of already. */
MUST_CHECK struct error *jit_support_attach(struct jit_support *jit, const struct targets *targets,
					    const struct pipeline *pipeline);

/* Undoes that, if it was done. */
void jit_support_detach(struct jit_support *jit);

/* Takes records as they arrive. */
MUST_CHECK struct error *jit_support_on_record(struct jit_support *jit,
					       const struct record *record);

/* Call about once a second. The pipeline has used the records up to `flush_time`. */
MUST_CHECK struct error *jit_support_poll(struct jit_support *jit, struct pipeline *pipeline,
					  uint64_t flush_time);

// SPDX-License-Identifier: GPL-3.0-or-later
/* `--jit`: makes runtimes publish their generated code, and leaves nothing of that behind. */
#pragma once

#include "collector/jit/attacher.h"
#include "collector/jit/litter.h"
#include "collector/jit/scratch.h"
#include "collector/jit/switches.h"
#include "collector/pipeline/pipeline.h"
#include "collector/targets/targets.h"

/* It must stay in place. */
struct runtimes {
	struct agent agent;

	/* For a command. */
	struct scratch outer;
	struct scratch inner;
	struct buffer directory; /* the path of `inner` */
	struct switches switches;
	struct litter litter;

	/* For what runs already. */
	struct attacher *attacher; /* NULL unless JVMs are being attached to */
	bool goes_by_samples;	   /* only a sample shows that a process is a target */
	SET(uint32_t) offered;	   /* in that case */
};

#define RUNTIMES_NONE ((struct runtimes){ .outer = SCRATCH_NONE, .inner = SCRATCH_NONE })

/* Call before the command `argv`, which may be empty, is forked. */
MUST_CHECK struct error *runtimes_init(struct runtimes *runtimes, const struct targets *targets,
				       const char *const *argv);

/* Call once the command has ended, since a JVM does not start without the agent it is given. */
void runtimes_deinit(struct runtimes *runtimes);

/* Starts loading the agent into the JVMs among the targets, which the pipeline has been told of. */
MUST_CHECK struct error *runtimes_attach(struct runtimes *runtimes, const struct targets *targets,
					 const struct pipeline *pipeline);

/* Undoes that, if it was done. */
void runtimes_detach(struct runtimes *runtimes);

/* Takes records as they arrive. */
MUST_CHECK struct error *runtimes_on_record(struct runtimes *runtimes, const struct record *record);

/* Call about once a second. The pipeline has used the records up to `flush_time`. */
MUST_CHECK struct error *runtimes_poll(struct runtimes *runtimes, struct pipeline *pipeline,
				       uint64_t flush_time);

// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The language runtimes in one process. This library only keeps them: it notes the mappings that
 * may hold one, and libstack/runtimes/ later opens each that does.
 */
#pragma once

#include "libmaps/mapping.h"
#include "libmaps/remote_memory.h"

enum {
	MAX_RUNTIME_CANDIDATES = 4
};

/* The first member of what a runtime keeps for one process. */
struct runtime_instance {
	const struct runtime *runtime;
	void (*destroy)(struct runtime_instance *instance);

	/* NULL, or why frames are missing. The pipeline takes it, and notes it in the session. */
	struct error *problem;
};

struct runtime_candidate {
	struct mapping *mapping; /* the code of the program, or of a library */
	bool is_likely;		 /* by its name, so it is worth loading before its first sample */
	bool is_examined;
	struct runtime_instance *instance; /* NULL unless it was examined, and holds a runtime */
};

/* Reference-counted, and shared with the clones of the process. */
struct process_runtimes {
	size_t references;
	struct process_memory memory;
	bool may_have_instance; /* it has an instance, or a candidate that has not been examined */

	/* The pipeline's bookkeeping for an interpreter. */
	uint64_t notified_at;
	uint32_t invalid_stacks; /* in a row */
	bool has_advised;

	size_t count;
	struct runtime_candidate candidates[MAX_RUNTIME_CANDIDATES];
};

/* *runtimes may be NULL. A second mapping of one image, and any past the limit, are ignored. */
MUST_CHECK struct error *process_runtimes_add(struct process_runtimes **runtimes, uint32_t pid,
					      struct mapping *mapping, bool is_likely);

/* Gives a forked child its parent's candidates. It needs instances of its own. */
MUST_CHECK struct error *process_runtimes_inherit(struct process_runtimes **child, uint32_t pid,
						  const struct process_runtimes *parent);

/* Both accept NULL. */
struct process_runtimes *process_runtimes_ref(struct process_runtimes *runtimes);
void process_runtimes_unref(struct process_runtimes *runtimes);

/* Keeps the first problem, and destroys any later one. Returns a lack of memory to the caller. */
MUST_CHECK struct error *runtime_instance_set_problem(struct runtime_instance *instance,
						      struct error *problem);

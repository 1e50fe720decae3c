// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * What --jit knows of one JIT engine: how to make it publish its code, and how to clean up after
 * it. Reading what it publishes is the job of libmaps/jit/. To add an engine:
 *
 * 1. Write collector/jit/NAME.c, which defines `const struct jit_engine NAME_engine`, and list the
 *    file in collector/local.mk. dotnet.c is a short example.
 * 2. Add X(NAME) to JIT_ENGINES below, and describe it in docs/jit.md.
 */
#pragma once

#include "collector/jit/process_files.h"
#include "collector/jit/variables.h"
#include "collector/pipeline/pipeline.h"
#include "collector/targets/targets.h"

#define JIT_ENGINES(X) X(java) X(node) X(dotnet) X(llvm)

/* The directories that --jit has made for a command. */
struct jit_directories {
	const char *output; /* for jitdumps; any user who knows its name may write there */
	const char *shared; /* its parent, for files that the command must read */
	int shared_fd;
};

/* Only `set_variables` is required. `state` is NULL for an engine without `create`. */
struct jit_engine {
	struct error *(*create)(void **state);
	void (*destroy)(void *state);

	/* Appends to the command's environment. The user's own settings must win. */
	struct error *(*set_variables)(void *state, const struct jit_directories *directories,
				       struct buffer *block);

	/*
	 * For an engine that writes outside `output`. `classify` sets a bit in *files for each kind
	 * of file that a process writes only because of set_variables(), and not because its user
	 * asked. The engine defines the bits. `remove_files` removes those files once the process
	 * has ended.
	 */
	struct error *(*classify)(struct buffer *variables, const char *command, unsigned *files);
	void (*remove_files)(const struct process_files *process, unsigned files);

	/* For an engine that can be switched on in a running process: all four, or none. */
	struct error *(*attach)(void *state, const struct targets *targets,
				const struct pipeline *pipeline);
	void (*detach)(void *state); /* also called without attach(), as are the next two */
	struct error *(*on_record)(void *state, const struct record *record);
	struct error *(*next_failure)(void *state); /* to be noted in the session; or NULL */
};

#define DECLARE_ENGINE(name) extern const struct jit_engine name##_engine;
JIT_ENGINES(DECLARE_ENGINE)
#undef DECLARE_ENGINE

#define ENGINE_ROW(name) &name##_engine,
static const struct jit_engine *const jit_engines[] = { JIT_ENGINES(ENGINE_ROW) };
#undef ENGINE_ROW

#define JIT_ENGINE_COUNT ARRAY_COUNT(jit_engines)

/* The results of each engine's `classify`. */
struct jit_files {
	unsigned by_engine[JIT_ENGINE_COUNT];
};

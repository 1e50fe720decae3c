// SPDX-License-Identifier: GPL-3.0-or-later
/* The table of runtimes. Each call here asks all of them; runtime.h describes the hooks. */
#pragma once

#include "libstack/runtimes/runtime.h"

/* Hooks for a process_table, which pass its mappings and jitdumps to the runtimes. */
extern const struct process_hooks runtimes_process_hooks;

/* Sets the instance of a candidate whose image is loaded. Errors are as for a runtime's `open`. */
MUST_CHECK struct error *runtimes_examine(struct process_runtimes *process,
					  struct runtime_candidate *candidate, bool wants_stacks);

/* The instance whose runtime has an `interpreter`, or NULL. `process` may be NULL. */
struct runtime_instance *runtimes_find_interpreter(const struct process_runtimes *process);

/* Whether the candidate is likely to hold a runtime that has `sync`. */
bool runtimes_may_need_sync(const struct runtime_candidate *candidate);

/* Calls `sync` for each of the process's instances that has it. */
MUST_CHECK struct error *runtimes_sync(const struct process_runtimes *process,
				       struct sample_span span);

/* Sets *owner to the instance in whose code the address lies, or to NULL. */
MUST_CHECK struct error *runtimes_describe_code(const struct process_runtimes *process,
						struct code_query query, struct code_answer *answer,
						struct runtime_instance **owner);

enum image_language runtimes_probe_language(const struct image *image);
enum function_kind runtimes_classify_function(const char *name);
struct jit_hints runtimes_describe_jit_code(const struct jit_code *code, const struct cpu *cpu);

/* Whether a stack that ends in a function of this name is complete, if nothing else is known. */
bool runtimes_name_ends_stack(const char *name);

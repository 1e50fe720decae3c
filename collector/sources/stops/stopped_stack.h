// SPDX-License-Identifier: GPL-3.0-or-later
/* Reads the registers, the stack and the interpreted frames of a thread in a ptrace stop. */
#pragma once

#include "collector/pipeline/record.h"
#include "collector/pipeline/snapshot.h"
#include "libstack/runtimes/interpreter.h"

/* Where a thread's stack was at an earlier stop, since /proc is slow to say. Starts as zeroes. */
struct stack_extent {
	struct runtime_addr lowest; /* of the stack pointers so far */
	struct runtime_addr end;
};

struct stopped_stack_request {
	struct task_ids ids;
	size_t max_stack_bytes;
	struct frame_reader *frames;
	struct stack_extent *extent;
};

/* Only the thread's tracer may call this. *snapshot is NULL if the thread has been killed. */
MUST_CHECK struct error *stopped_stack_read(const struct stopped_stack_request *request,
					    struct snapshot **snapshot);

// SPDX-License-Identifier: GPL-3.0-or-later
/* The collector's half of kernel/python.h: tells it of interpreters, and takes their functions. */
#pragma once

#include "collector/pipeline/pipeline.h"
#include "collector/sources/bpf/kernel/abi.h"
#include "libbase/cursor.h"

struct pythons {
	int map_fd;
	struct capture_python *shared;
	uint64_t generation; /* of the function table, when `sent_functions` was last cleared */
};

/* Does nothing for a process that has another interpreter, or is gone. */
MUST_CHECK struct error *pythons_add(struct pythons *pythons,
				     const struct interpreter_process *process);

/* `record` is a struct capture_function, aligned to 8. */
MUST_CHECK struct error *pythons_define(struct pythons *pythons, struct pipeline *pipeline,
					struct cursor record);

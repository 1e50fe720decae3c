// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Reads the stack of a sleeping thread from /proc, without waking or stopping it. Whether the
 * thread slept throughout is for the caller to prove.
 */
#pragma once

#include "collector/pipeline/pipeline.h"
#include "collector/pipeline/snapshot.h"
#include "libmaps/kernel/addresses.h"

/* Zero all but the first two members. */
struct stack_reader {
	size_t stack_bytes; /* the most to copy; 0 for the default */
	bool wants_kernel_frames;

	bool was_denied;		/* this user may not trace some thread */
	struct kernel_addresses kernel; /* loaded at the first need */
	struct buffer text;
	struct buffer chain;
	struct buffer interpreted;
	uint8_t *stack;
};

void stack_reader_deinit(struct stack_reader *reader);

/* Loads the reader's `kernel`, unless that was done. It takes over 50 ms. */
MUST_CHECK struct error *stack_reader_load_kernel(struct stack_reader *reader);

/* *snapshot is NULL if the thread is awake, is gone, or may not be read. */
MUST_CHECK struct error *stack_reader_read(struct stack_reader *reader, struct pipeline *pipeline,
					   struct task_ids ids, struct snapshot **snapshot);

/*
 * Reads a line of /proc/TID/syscall. Fails if the thread was running. Both are 0 in a kernel
 * thread.
 */
MUST_CHECK bool parse_syscall_line(const char *line, struct runtime_addr *stack_pointer,
				   struct runtime_addr *program_counter);

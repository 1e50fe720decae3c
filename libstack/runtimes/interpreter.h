// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The part of a runtime whose frames are on the heap, and not in the copy of the stack. They change
 * too quickly to be read later, so they are captured with the sample: by BPF, or from a thread that
 * sleeps or is stopped. The pipeline then puts them among the native frames.
 */
#pragma once

#include "libbase/buffer.h"
#include "libbase/cursor.h"
#include "libmaps/process_runtimes.h"
#include "libstack/runtimes/function_table.h"
#include "libstack/runtimes/interpreted_stack.h"

/* A thread that does not run while it is read. */
struct off_cpu_thread {
	bool is_main;
	struct runtime_addr stack_pointer;
	struct cursor stack; /* a dump from there on */
};

/* It shares nothing with the instance that made it, so it may be used by another thread. */
struct frame_reader {
	/* Appends a struct interpreted_stack, with the definitions of all its functions. */
	struct error *(*read)(struct frame_reader *reader, struct remote_memory *memory,
			      const struct off_cpu_thread *thread, struct buffer *out);
	void (*destroy)(struct frame_reader *reader);
};

struct native_frame {
	struct runtime_addr address;
	uint64_t size;	      /* on the stack; 0 if it is not known */
	const char *function; /* "" if it has no name */
	bool is_caller;
};

enum loop_match {
	LOOP_NO,
	LOOP_MAYBE, /* it may be a part of the loop that the compiler moved away from the rest */
	LOOP_YES,
};

struct interpreter {
	const char *language;
	const char *name_pattern;     /* a glob that matches the names of all its frames */
	const char *unknown_function; /* the name of a frame whose function could not be read */

	/* As a frame_reader's `read`, for the thread that owns the instance. */
	struct error *(*read)(struct runtime_instance *instance, struct remote_memory *memory,
			      const struct off_cpu_thread *thread, struct buffer *out);
	struct error *(*create_reader)(const struct runtime_instance *instance,
				       struct frame_reader **reader);

	/* Whether the frame is a call of the interpreter's native loop. */
	enum loop_match (*match_loop)(struct runtime_instance *instance,
				      const struct native_frame *frame);

	/* Adds the definitions that a reader has written, and stops at a malformed one. */
	struct error *(*define)(struct cursor definitions, struct function_table *table);
};

static inline void frame_reader_destroy(struct frame_reader *reader)
{
	if (reader)
		reader->destroy(reader);
}

// SPDX-License-Identifier: GPL-3.0-or-later

/* Reads a Java method's name and lines, from the address of its `Method`. */
#pragma once

#include "libstack/runtimes/hotspot/vm.h"
#include "libstack/runtimes/runtime_frame.h"

/* What a `Method` leads to. */
struct method_header {
	uint64_t bytecodes; /* their address */
	uint64_t pool;
	uint32_t size; /* from the bytecodes to the end of the tables that follow them */
	uint16_t flags;
	uint16_t code_size;
	uint32_t name_index;
	uint32_t signature_index;
};

struct java_line {
	uint32_t start; /* a bytecode index */
	uint32_t number;
	struct runtime_frame *interpreted; /* NULL until it is needed */
};

struct java_method {
	struct method_header header;
	const char *name;
	const char *file;
	size_t line_count;
	struct java_line *lines; /* the first has the number 0, and stands for any unknown line */

	uint64_t valid_since; /* a sample from then on, if it has this address, has this method */
	uint64_t read_at;
	uint64_t last_ran;
};

/*
 * The method that was at the address at some moment since `time`, or NULL. To know that it was
 * there at `time` itself, check `valid_since`.
 */
struct java_method *method_find(struct vm *vm, uint64_t address, uint64_t time);

/* The method that a frame of the current sample has at this address, or NULL if it is unproven. */
struct java_method *method_find_running(struct vm *vm, uint64_t address);

/* Says that a sample at `time` was running the method, which saves reading it again for a while. */
static inline void method_note_run(struct java_method *method, uint64_t time)
{
	method->last_ran = MAX(method->last_ran, time);
}

/* The line of a bytecode. For an index that is not known, use method->lines. */
struct java_line *method_line(const struct java_method *method, uint32_t index);

/* The frame of the interpreter as it runs this line, or NULL. */
struct runtime_frame *method_interpreted_frame(struct vm *vm, const struct java_method *method,
					       struct java_line *line);

// SPDX-License-Identifier: GPL-3.0-or-later OR GPL-2.0-only
/* What the collector shares with the code in walk.h, which BPF runs too. */
#pragma once

#include <stdbool.h>

#include "libstack/runtimes/interpreted_stack.h"

enum {
	PYTHON_MAX_FRAMES = 1536, /* a function that calls itself takes one for all its calls */
	PYTHON_MAX_STEPS = 8192,  /* along the frames of one thread */
	PYTHON_MAX_THREADS = 8192,
	PYTHON_MAX_TEXT_BYTES = 1024,
	PYTHON_MAX_LINE_TABLE_BYTES = 65536,
	PYTHON_MAX_STACK_TEXT_BYTES = 1048576, /* bounds the time that one sample takes */
};

/*
 * Where one process's interpreter keeps things. The members are offsets into the structure that
 * they are grouped under, and each `size` is enough to read all of that group's.
 */
struct python_layout {
	uint64_t interpreters; /* the address of _PyRuntime.interpreters.head */
	uint8_t minor;	       /* 11 for Python 3.11 */

	struct {
		uint16_t next, threads;
	} interpreter; /* PyInterpreterState */

	struct {
		uint8_t size, next, interpreter, id;
		uint8_t frame; /* in 3.11 and 3.12, the _PyCFrame that points to it */
	} thread;	       /* PyThreadState */

	struct {
		uint8_t size, frame, previous; /* all 0 in the versions that have none */
	} cframe;			       /* _PyCFrame */

	struct {
		uint8_t size, previous, code, instruction;
		uint8_t kind;	  /* `is_entry` in 3.11, and `owner` later */
		uint8_t bytecode; /* `tlbc_index`, or 0 unless threads have their own bytecode */
	} frame;		  /* PyFrameObject up to 3.10, and _PyInterpreterFrame later */

	struct {
		uint8_t size, type, name, file, line_table, first_line;
		uint8_t thread_bytecodes; /* `co_tlbc` */
		uint16_t bytecode; /* the size of the fixed part, which it follows from 3.11 on */
	} code;			   /* PyCodeObject */

	struct {
		uint8_t length, state;
		uint8_t kind_bit; /* in `state`; the bits `compact` and `ascii` follow the three */
		uint8_t ascii_size, compact_size;
	} string; /* PyUnicodeObject */

	struct {
		uint8_t length, data;
	} bytes; /* PyBytesObject */

	uint8_t type_basic_size; /* in a PyTypeObject */
};

/* The start of a string or of a bytes object. */
struct python_text {
	uint32_t size;	    /* of all of it, in bytes */
	uint32_t unit_size; /* of a character: 1, 2 or 4; or 0 if the text could not be read */
	uint64_t words[PYTHON_MAX_TEXT_BYTES / sizeof(uint64_t)];
};

/* The definition of a function. The part of its line table that does not fit follows it. */
struct python_function {
	uint64_t id;
	uint64_t address;
	uint32_t first_line;
	uint32_t minor;
	uint64_t more_line_bytes;
	struct python_text name;
	struct python_text file;
	struct python_text line_table;
};

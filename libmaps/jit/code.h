// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * One load of JIT code, reference-counted. Each load is a separate object, so a reused address is
 * resolved by the sample's time. Its bytes and line numbers are read from the jitdump only once it
 * is sampled.
 */
#pragma once

#include "libbase/address.h"
#include "libbase/buffer.h"
#include "libbase/range_map.h"

#define JIT_NAME_MAX_BYTES (64 * KIB)
#define JIT_RECORD_MAX_BYTES (64 * MIB)

/* A part of a jitdump. Its size is 0 where there is none. */
struct dump_extent {
	struct file_offset offset;
	uint32_t size;
};

/* What a jitdump holds about a load, besides its name. The last three are whole records' bodies. */
struct code_extents {
	struct dump_extent bytes;
	struct dump_extent lines;
	struct dump_extent inlines;
	struct dump_extent unwind;
};

struct source_position {
	const char *function; /* NULL for the code's own name */
	const char *file;
	uint32_t line;
};

struct source_range {
	uint32_t start; /* offsets into the code */
	uint32_t end;
	uint32_t first; /* an index among the positions; the innermost comes first */
	uint32_t depth;
};

struct code_details {
	struct buffer bytes;
	struct buffer source; /* the record that the positions point into */
	VECTOR(struct source_position) positions;
	VECTOR(struct source_range) ranges; /* in rising order */
};

struct jit_dump;

struct jit_code {
	size_t references;
	uint64_t serial; /* unique in its process, and never 0 */
	struct runtime_addr start;
	uint64_t size;
	const struct jit_dump *dump; /* NULL for code from a perf map */
	struct code_extents extents;
	struct code_details *details; /* NULL until jit_code_read() */

	/* The collector's cache of this code's symbol in the current profile. Starts as zeroes. */
	uint64_t profile_generation;
	uint32_t profile_symbol;

	char name[];
};

/* Starts with one reference. Returns NULL without memory. */
struct jit_code *jit_code_create(struct runtime_addr start, uint64_t size, const char *name);
struct jit_code *jit_code_ref(struct jit_code *code);
void jit_code_unref(struct jit_code *code);

/* Drops the reference in *code and sets it to NULL. Fit for CLEANUP(). */
static inline void jit_code_drop(struct jit_code **code)
{
	jit_code_unref(TAKE(*code));
}

/* For a range_map of code. */
extern const struct range_references jit_code_references;

static inline struct range jit_code_range(struct jit_code *code)
{
	return (struct range){ code->start, { code->start.value + code->size }, code };
}

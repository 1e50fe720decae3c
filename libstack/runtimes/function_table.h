// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The interpreted functions that captured frames refer to. A function's id is a hash of its
 * content, so an entry stays right after the interpreter has freed the function, or reused its
 * address. Memory is bounded by keeping two generations, of which the older is dropped whole.
 */
#pragma once

#include "libbase/address.h"
#include "libbase/table.h"
#include "libbase/vector.h"

#define FUNCTION_GENERATION_BYTES (8 * MIB)

/* The instructions from `position` up to the next range's. */
struct line_range {
	uint32_t position;
	uint32_t line; /* 0 if they have none */
};

typedef VECTOR(struct line_range) line_ranges;

struct interpreted_function {
	uint64_t id;
	struct runtime_addr address; /* of the object that it was first seen in */
	char *name;
	char *file;
	uint32_t first_line;
	line_ranges lines; /* in rising order */
};

struct function_generation {
	TABLE(uint64_t, struct interpreted_function) functions;
	size_t bytes;
};

/* All zeroes is an empty table. */
struct function_table {
	struct function_generation current;
	struct function_generation previous;
	uint64_t generation; /* when this rises, functions must be added again to stay known */
};

void interpreted_function_deinit(struct interpreted_function *function);

/* `position` is as in a struct interpreted_frame. Returns 0 if the line is not known. */
uint32_t interpreted_function_line(const struct interpreted_function *function, uint16_t position);

void function_table_deinit(struct function_table *table);

/* Whether adding the function again would change nothing. */
bool function_table_is_current(const struct function_table *table, uint64_t id);

/* Takes what the function owns, and leaves it zeroed, unless this fails. */
MUST_CHECK struct error *function_table_add(struct function_table *table,
					    struct interpreted_function *function);

/* The result, which may be NULL, is valid until the next addition. */
const struct interpreted_function *function_table_find(const struct function_table *table,
						       uint64_t id);

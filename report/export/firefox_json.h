// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * What the parts of the Firefox Profiler's format share. A table there is an object with one array
 * for each column, and rows refer to each other by their index.
 */
#pragma once

#include <inttypes.h>

#include "libbase/clock.h"
#include "libbase/json.h"

/* A reference to no row. */
#define NO_ROW UINT32_MAX

/* The indexes into meta.categories. */
enum firefox_category {
	CATEGORY_OTHER,
	CATEGORY_USER,
	CATEGORY_KERNEL,
	CATEGORY_JIT,
	CATEGORY_INTERPRETED,
	CATEGORY_BLOCKED,
	CATEGORY_PREEMPTED,
	CATEGORIES,
};

/* Writes one column: `write` is called with a NULL key and the arguments, for each `row`. */
#define PUT_COLUMN(json, key, table, write, ...)          \
	({                                                \
		json_begin_array(json, key);              \
		FOR_EACH(row, table)                      \
			write(json, NULL, ##__VA_ARGS__); \
		json_end_array(json);                     \
	})

static inline void begin_table(struct json *json, const char *key, size_t rows)
{
	json_begin_object(json, key);
	json_write_u64(json, "length", rows);
}

/* For the many columns that hold null where a value is not known. */
static inline void put_optional(struct json *json, const char *key, uint64_t value, uint64_t none)
{
	if (value == none)
		json_write_null(json, key);
	else
		json_write_u64(json, key, value);
}

/* All times in the format are in milliseconds. This is exact, and has no trailing zeroes. */
static inline void put_milliseconds(struct json *json, const char *key, uint64_t nanoseconds)
{
	uint64_t fraction = nanoseconds % MILLISECOND;
	int digits = 6;

	for (; digits && fraction % 10 == 0; digits--)
		fraction /= 10;
	json_write_raw(json, key, "%" PRIu64 "%s%.*" PRIu64, nanoseconds / MILLISECOND,
		       digits ? "." : "", digits, fraction);
}

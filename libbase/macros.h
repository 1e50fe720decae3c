// SPDX-License-Identifier: GPL-3.0-or-later
/* Small language helpers that every other file may use. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h> /* MIN and MAX */

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_at, rest_at) __attribute__((format(printf, format_at, rest_at)))

#define ARRAY_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Negative, zero or positive, as qsort() wants it, with no subtraction to overflow. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
#define CACHE_LINE ((size_t)64)

/* Calls function(&variable) when the variable leaves its scope. */
#define CLEANUP(function) __attribute__((cleanup(function)))

static inline void free_indirect(void *pointer)
{
	free(*(void **)pointer);
}

#define AUTO_FREE CLEANUP(free_indirect)

/* Moves a pointer out of a variable, so that its cleanup has nothing to do. */
#define TAKE(pointer)                           \
	({                                      \
		__auto_type taken_ = (pointer); \
		(pointer) = NULL;               \
		taken_;                         \
	})

/* Walks anything that has `items` and `count`: a VECTOR, a TABLE or a SET. */
#define FOR_EACH(item, container)                   \
	for (__auto_type item = (container)->items; \
	     (item) && (item) < (container)->items + (container)->count; (item)++)

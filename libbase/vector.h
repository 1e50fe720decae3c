// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A growing array. All zeroes is an empty vector. Growing moves the items, so pointers to them last
 * only until the next addition.
 */
#pragma once

#include "libbase/error.h"

struct vector {
	void *items;
	size_t count;
	size_t capacity;
};

#define VECTOR(type)                  \
	union {                       \
		struct vector raw;    \
		struct {              \
			type *items;  \
			size_t count; \
		};                    \
	}

/* Makes room for `extra` more items. */
#define vector_reserve(vector, extra) \
	vector_reserve_raw(&(vector)->raw, sizeof(*(vector)->items), extra)

/* Appends an item. Like vector_reserve(), evaluates to an error or NULL. */
#define vector_push(vector, ...)                                   \
	({                                                         \
		__auto_type vector_ = (vector);                    \
		__typeof__(*vector_->items) item_ = (__VA_ARGS__); \
		struct error *grown_ = vector_reserve(vector_, 1); \
		if (!grown_)                                       \
			vector_->items[vector_->count++] = item_;  \
		grown_;                                            \
	})

#define vector_sort(vector, compare) \
	vector_sort_raw(&(vector)->raw, sizeof(*(vector)->items), compare)

/* Takes any VECTOR, and leaves it empty. */
void vector_deinit(void *vector);

#define AUTO_VECTOR CLEANUP(vector_deinit)

MUST_CHECK bool vector_grow(struct vector *vector, size_t item_size, size_t extra);
void vector_sort_raw(struct vector *vector, size_t item_size,
		     int (*compare)(const void *, const void *));

MUST_CHECK static inline struct error *vector_reserve_raw(struct vector *vector, size_t item_size,
							  size_t extra)
{
	if (!vector->items || extra > vector->capacity - vector->count)
		TRY_ALLOC(vector_grow(vector, item_size, extra));
	return NULL;
}

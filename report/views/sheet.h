// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The table that a view builds and a writer prints. Its rows form a tree: each level splits the
 * rows of the level above by some keys. Each row has one weight for each class, a class being the
 * samples that may be added together: those of one event.
 */
#pragma once

#include "report/views/keys.h"

struct view {
	struct key_list levels[KEY_KINDS];
	size_t depth;
	double threshold; /* the least percentage of some class that a row needs */
};

/* Adds a level with one key. */
void view_add_level(struct view *view, enum key key);

struct row {
	struct row_key {
		uint32_t parent;	    /* an index among the sheet's rows */
		uint32_t values[KEY_KINDS]; /* those of its own level and the levels above */
	} key;
	uint32_t depth;		      /* 0 for the root, which holds the totals */
	const struct weight *weights; /* by class */
	struct {
		const struct row **items;
		size_t count;
	} children; /* those that reach the threshold, the heaviest first */
};

struct sample_class {
	event_id event;
};

/* Starts as all zeroes. */
struct sheet {
	const struct dataset *data;
	struct view view;
	VECTOR(struct sample_class) classes;
	TABLE(struct row_key, struct row) rows;
	VECTOR(struct weight) weights;
	VECTOR(const struct row *) order; /* every row's children */
};

MUST_CHECK struct error *sheet_build(struct sheet *sheet, struct dataset *data,
				     const struct view *view);
void sheet_deinit(struct sheet *sheet);

static inline const struct row *sheet_root(const struct sheet *sheet)
{
	return &sheet->rows.items[0];
}

/* Every key of every level, the outermost first. */
struct key_list sheet_keys(const struct sheet *sheet);

static inline struct cell row_cell(const struct sheet *sheet, const struct row *row, enum key key)
{
	return key_cell(sheet->data, key, row->key.values[key]);
}

/* Whether the threshold left any row of the deepest level at or below `row`. */
bool row_has_leaves(const struct sheet *sheet, const struct row *row);

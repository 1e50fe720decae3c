// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A report as flat records: one for each class of each row of a table's deepest level, or one for
 * each call of a tree or row of a comparison.
 */
#pragma once

#include "report/formats/formats.h"

struct flat_record {
	const struct key_list *keys;
	struct cell cells[KEY_KINDS]; /* in the order of `keys` */
	struct weight weight;
	struct weight total; /* with callees */
	struct weight class_total;
	event_id event;
	function_id function; /* where `keys` has the symbol or the function */

	/* In a table. */
	const struct row *row;
	size_t class;
	struct weight running; /* its class's running total, with this record */

	/* In a tree, which is visited depth first. */
	uint32_t depth; /* 0 for the outermost functions */

	/* In a comparison, in place of the weights. */
	const struct change *change;
	const struct weight *self; /* by side, if it compares stacks; else NULL */
};

enum {
	MAX_DIFF_FIELDS = 14
};

/* The numbers of a comparison's row, in the order that CSV and JSON give them. */
struct diff_fields {
	struct diff_field {
		const char *name;
		long double value; /* wide enough for any count; NAN if there is none */
		int digits;
	} items[MAX_DIFF_FIELDS];
	size_t count;
};

/* `self` is as in a record. */
struct diff_fields record_diff_fields(const struct comparison *comparison,
				      const struct change *change, const struct weight *self);

/* The view's keys, led by those of its classes, if there are several. Details may add the line. */
struct key_list record_keys(const struct document *document);

typedef struct error *record_visitor(const struct flat_record *record, void *context);

/* Visits the records that have samples and reach the threshold, in the report's order. */
MUST_CHECK struct error *records_visit(const struct document *document, record_visitor *visit,
				       void *context);

/* Indents the name of a tree's record, in text. */
void record_put_indent(struct buffer *out, const struct flat_record *record);

/*
 * A cell for JSON, whose rows have one member for the label of code that has no name. If the symbol
 * and the function both have none, they are the same code, and only the symbol keeps its label.
 */
static inline struct cell record_sole_label(const struct flat_record *record, size_t index)
{
	struct cell cell = record->cells[index];

	if (record->keys->items[index] == KEY_FUNCTION && key_list_has(record->keys, KEY_SYMBOL))
		cell.label = NULL;
	return cell;
}

/* Whether a line of the record's entry in a call graph is a call, with samples in its class. */
static inline bool record_has_edge(const struct flat_record *record, const struct call_edge *edge)
{
	return !edge->is_self && weight_in_class(edge->weights, record->class).samples;
}

// SPDX-License-Identifier: GPL-3.0-or-later
/* The tables that end an XML report, and that its symbols refer to: names, details and code. */
#pragma once

#include "report/formats/xml/writer.h"
#include "report/views/report_table.h"

struct xml_symbol {
	function_id function;
	VECTOR(const struct row *) details; /* from all of its rows, concatenated */
};

/* Set `table`, and zero the rest. */
struct xml_report {
	struct xml xml;
	const struct report_table *table;
	TABLE(function_id, struct xml_symbol) symbols; /* the index is the id in the XML */
};

void xml_report_deinit(struct xml_report *report);

bool xml_has_classes(const struct report_table *table);
void xml_put_class_name(struct xml *xml, const char *attribute, size_t class);

void xml_put_counts(struct xml_report *report, struct weight_list weights);

/* Opens a `symbol` for a function's row, and enters it and its details in the tables. */
MUST_CHECK struct error *xml_open_symbol(struct xml_report *report, const struct row *row);

MUST_CHECK struct error *xml_put_tables(struct xml_report *report);

// SPDX-License-Identifier: GPL-3.0-or-later
/* The writers, one for each format. docs/reports.md and formats.md describe the output. */
#pragma once

#include "report/compare/comparison.h"
#include "report/data/warnings.h"
#include "report/formats/output.h"
#include "report/views/calltree.h"
#include "report/views/report_table.h"
#include "report/views/thread_summary.h"

struct document {
	const char *title;	    /* the command line */
	const struct dataset *data; /* of a comparison, the second side */
	const struct view *view;
	const struct calltree *tree;	      /* for VIEW_TREE */
	const struct comparison *comparison;  /* for VIEW_DIFF */
	const struct thread_summary *threads; /* for VIEW_THREADS */
	const struct report_table *table;     /* for the other views */
	const struct warnings *warnings;
	const char *merge_list; /* the argument of --merge, or NULL */
	bool omits_header;
};

MUST_CHECK struct error *write_text_report(const struct document *document, struct output *output);
MUST_CHECK struct error *write_json_report(const struct document *document, struct output *output);
MUST_CHECK struct error *write_csv_report(const struct document *document, struct output *output);

/*
 * The view is flat or a call graph, and has leaves. Its levels are the application, or else the pid
 * with the application and perhaps then the tid, or else neither; and below those, the image, the
 * symbol and any details.
 */
MUST_CHECK struct error *write_xml_report(const struct document *document, struct output *output);

/* The layout of VIEW_THREADS, for the text writer. The summary has at least one row. */
MUST_CHECK struct error *put_text_threads(const struct document *document, struct output *output);

/* The layouts of VIEW_DIFF, for the text and JSON writers. */
MUST_CHECK struct error *put_text_diff(const struct document *document, struct output *output);
MUST_CHECK struct error *put_terminal_diff(const struct document *document, struct output *output);
MUST_CHECK struct error *put_json_diff(const struct document *document, struct output *output);

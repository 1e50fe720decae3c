// SPDX-License-Identifier: GPL-3.0-or-later
/* The command line of `hotbin report`. */
#pragma once

#include "report/commands/arguments.h"
#include "report/compare/diff_command.h"
#include "report/data/selection.h"
#include "report/views/view.h"

enum report_format {
	FORMAT_TEXT,
	FORMAT_XML,
	FORMAT_JSON,
	FORMAT_CSV,
};

/* Starts as all zeroes. */
struct report_options {
	struct command_line line;
	struct selection selection;
	struct diff_command diff_command;
	double fail_above; /* in percent, if has_limit */
	bool has_limit;
	struct drift_option drift;
	struct key_list by;
	enum view_kind kind;
	bool is_inverted;
	enum report_format format;
	bool has_xml_flag; /* -X was given, though a later --format may have overridden it */
	const char *output_path;
	double threshold; /* in percent */
	bool has_threshold;
	bool lists_symbols;
	bool omits_header;
	bool merges[MERGE_KINDS];
	const char *merge_list; /* as it was typed, or NULL */
	struct sort_order order;
	struct view_extras extras;
};

MUST_CHECK struct error *report_options_parse(struct report_options *options, int argc,
					      const char **argv);
void report_options_deinit(struct report_options *options);

/* Whether the report gets hotbin's own layouts for a terminal. */
bool report_options_are_for_terminal(const struct report_options *options);

/* Whether the report is text, and no option chooses its rows. */
bool report_options_are_plain(const struct report_options *options);

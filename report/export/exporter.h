// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * An exporter writes a dataset in another tool's format. To add one:
 *
 * 1. Write report/export/NAME.c, which defines `const struct exporter NAME_exporter`, and list the
 *    file in local.mk. folded.c is a short example.
 * 2. Add X(NAME) to EXPORTERS below. That gives it --format=NAME and its place in --help.
 * 3. Describe it in hotbin-export(1), and test it with the format's real consumer.
 */
#pragma once

#include "report/compare/profile_diff.h"
#include "report/formats/output.h"

#define EXPORTERS(FIRST, X) FIRST(folded) X(html) X(firefox) X(pprof) X(llvm) X(gprof) X(callgrind)

struct export_job {
	struct dataset *data;
	const struct warnings *warnings; /* these have been printed on stderr */
	bool omits_source;
	bool is_inverted;
	uint64_t max_stacks; /* 0 for no limit */
};

struct export_diff_job {
	struct profile_diff *diff;
	bool omits_source;
	bool is_inverted;
};

struct exporter {
	/* `output` is open, and the caller finishes it. Names in the dataset are untrusted. */
	struct error *(*write)(const struct export_job *job, struct output *output);

	/* Writes a comparison. NULL if the format cannot hold one. */
	struct error *(*write_diff)(const struct export_diff_job *job, struct output *output);

	enum symbol_scope scope;  /* what --include-symbols and --exclude-symbols match */
	bool shows_source;	  /* it reads source files, which root's broker must then allow */
	bool shows_times;	  /* it needs the times of samples, where there are any */
	bool has_timeline;	  /* it gets the counts by interval, where they have times */
	bool can_invert;	  /* it can show stacks from the leaves up */
	bool limits_stacks;	  /* it heeds `max_stacks` */
	bool marks_changes;	  /* its comparison tells changes from noise */
	bool is_binary;		  /* it is never written to a terminal */
	bool counts_instructions; /* a sample must stay where it fell, so no frame may be dropped */
	bool is_for_one_binary;	  /* it holds raw symbols or addresses, and no paths */
};

#define DECLARE_EXPORTER(name) extern const struct exporter name##_exporter;
EXPORTERS(DECLARE_EXPORTER, DECLARE_EXPORTER)
#undef DECLARE_EXPORTER

// SPDX-License-Identifier: GPL-3.0-or-later
/* The table of a comparison: each row has both sides' weights, and a verdict on the change. */
#pragma once

#include "report/compare/noise.h"
#include "report/compare/pair.h"
#include "report/views/view.h"

/* What a row stands for. A key that the comparison lacks has the value 0. */
struct row_subject {
	match_id application;
	match_id image;
	match_id routine;
};

/* Starts as all zeroes. */
struct comparison {
	const struct pair *pair;
	struct key_list keys;
	SET(struct row_subject) subjects;
	VECTOR(struct change) changes; /* by subject */
	VECTOR(uint32_t) shown;	       /* the subjects that reach the threshold, in order */
	struct change total;
};

/* Builds a VIEW_DIFF, whose keys are among the application, the image and the symbol. */
MUST_CHECK struct error *comparison_build(struct comparison *comparison, struct pair *pair,
					  const struct view *view);
void comparison_deinit(struct comparison *comparison);

struct cell comparison_cell(const struct comparison *comparison, uint32_t row, enum key key);

/* What follows from a change. All but `cost` are percentages, and NAN if nothing was before. */
struct figures {
	double shares[SIDES];
	double share_points; /* the difference of the shares; never NAN */
	double share_ratio;  /* the same relative to the share before: OProfile's "diff %" */
	double cost;	     /* the difference in events, with those of lost and missed samples */
	double cost_ratio;
};

struct figures comparison_figures(const struct comparison *comparison, const struct change *change);

const char *verdict_name(enum verdict verdict);

/* Names on stderr what grew, or may have, by over `percent` of the total before, and then fails. */
MUST_CHECK struct error *comparison_check(const struct comparison *comparison, double percent);

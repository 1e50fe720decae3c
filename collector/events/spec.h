// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The syntax of one event: libpfm4's [PMU::]NAME[:ATTRIBUTE...], or OProfile's
 * NAME:COUNT[:UNITMASK[:KERNEL[:USER]]]. A decimal number after the name selects OProfile's. For
 * `hotbin count`, as for ocount, COUNT may be left out. A tracepoint's SYSTEM:NAME, or perf's
 * PMU/TERMS/, may take the place of NAME.
 */
#pragma once

#include "collector/events/tracepoints.h"
#include "libbase/buffer.h"

struct event_spec {
	const char *typed;		     /* not owned */
	struct buffer event;		     /* for libpfm4: the text without the fields below */
	struct buffer pmu;		     /* of PMU/TERMS/, or empty */
	struct buffer terms;		     /* without name=, period= and freq= */
	struct buffer label;		     /* the value of name= */
	const struct tracepoint *tracepoint; /* not owned; NULL for other events */
	uint64_t unit_mask;	  /* OProfile's, where it is a number; 0 asks for the default */
	uint64_t period;	  /* 0 if none was given */
	uint64_t frequency;	  /* likewise */
	uint8_t precision;	  /* the number of p's, as in perf's cycles:pp */
	bool wants_max_precision; /* perf's cycles:P */
	bool excludes_user;
	bool excludes_kernel;
	bool requires_kernel;
};

/* The length of the SYSTEM:NAME that starts `typed`, or 0 if it cannot be a tracepoint. */
size_t event_spec_tracepoint_length(const char *typed);

/*
 * `spec` starts as all zeroes, but for `tracepoint` if `typed` names one. It needs
 * event_spec_deinit() after a failure too.
 */
MUST_CHECK struct error *event_spec_parse(struct event_spec *spec, const char *typed,
					  bool counting);
void event_spec_deinit(struct event_spec *spec);

// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The syntax of one event: libpfm4's [PMU::]NAME[:ATTRIBUTE...], or OProfile's
 * NAME:COUNT[:UNITMASK[:KERNEL[:USER]]]. A decimal number after the name selects OProfile's. For
 * `hotbin count`, as for ocount, COUNT may be left out. A tracepoint's SYSTEM:NAME, or perf's
 * PMU/TERMS/ or NAME/TERMS/, may take the place of NAME.
 */
#pragma once

#include <linux/perf_event.h>

#include "collector/events/tracepoints.h"
#include "libbase/buffer.h"

struct event_spec {
	const char *typed;	  /* not owned */
	struct buffer name;	  /* of the event, or of the PMU in PMU/TERMS/ */
	struct buffer attributes; /* those that are left to libpfm4, each after a colon */
	struct buffer terms;	  /* without name=, period= and freq= */
	struct buffer label;	  /* the value of name= */
	const struct tracepoint *tracepoint; /* not owned; NULL for other events */
	uint64_t unit_mask;	  /* OProfile's, where it is a number; 0 asks for the default */
	uint64_t period;	  /* 0 if none was given */
	uint64_t frequency;	  /* likewise */
	uint8_t precision;	  /* the number of p's, as in perf's cycles:pp */
	bool wants_max_precision; /* perf's cycles:P */
	bool has_slashes;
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

/* Sets the modes, the precision and the rate, as far as the spec gives them. */
void event_spec_apply(const struct event_spec *spec, struct perf_event_attr *attr);

/* Fails if the spec has a unit mask or modifier that only libpfm4 could encode. */
MUST_CHECK struct error *event_spec_refuse_attributes(struct event_spec *spec);

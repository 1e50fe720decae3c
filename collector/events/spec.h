// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The syntax of one event: libpfm4's [PMU::]NAME[:ATTRIBUTE...], or OProfile's
 * NAME:COUNT[:UNITMASK[:KERNEL[:USER]]]. A decimal number after the name selects OProfile's. For
 * `hotbin count`, as for ocount, COUNT may be left out.
 */
#pragma once

#include "libbase/buffer.h"

struct event_spec {
	const char *typed;   /* not owned */
	struct buffer event; /* for libpfm4: the text without the fields below */
	uint64_t unit_mask;  /* OProfile's, where it is a number; 0 asks for the default */
	uint64_t period;     /* 0 if none was given */
	uint64_t frequency;  /* likewise */
	uint8_t precision;   /* the number of p's, as in perf's cycles:pp */
	bool excludes_user;
	bool excludes_kernel;
	bool requires_kernel;
};

/* `spec` starts as all zeroes, and needs event_spec_deinit() after a failure too. */
MUST_CHECK struct error *event_spec_parse(struct event_spec *spec, const char *typed,
					  bool counting);
void event_spec_deinit(struct event_spec *spec);

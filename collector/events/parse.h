// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Turns what the user typed after -e into events, for adapt.h to fit to this machine. Tracepoints
 * come from tracefs, and PMU/TERMS/ from sysfs. Other names come from libpfm4, which is started
 * only for events other than cycles and cpu-clock, or else from the aliases in sysfs.
 */
#pragma once

#include "collector/events/event.h"

enum {
	DEFAULT_FREQUENCY = 1000
};

struct event_request {
	const char *const *specs; /* the argument of each -e: a comma list */
	size_t spec_count;	  /* 0 asks for the default event */
	uint32_t frequency;	  /* for events that give no rate; 0 asks for the default */
	bool counting;		  /* for `hotbin count`: no rate, and names stay as typed */
	const char *sys;	  /* NULL, or a fake /sys for tests */
};

/* Only parses and encodes. The list needs event_list_deinit() after a failure too. */
MUST_CHECK struct error *event_list_parse(struct event_list *list,
					  const struct event_request *request);

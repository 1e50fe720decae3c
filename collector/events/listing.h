// SPDX-License-Identifier: GPL-3.0-or-later
/* What the parts of `hotbin list` share: the selection, the test of an event, and the layout. */
#pragma once

#include <linux/perf_event.h>

#include "libbase/error.h"

enum {
	NAME_WIDTH = 34
};

struct list_request {
	bool only_available;
	bool verbose;
	bool wants_pmus;
	const char *pmu; /* NULL: those of this machine */
	const char *const *words;
	bool has_found_pmu;
	size_t matched;
	size_t matched_tracepoints;
	size_t shown;
};

/* The events of one PMU. */
struct list_section {
	const char *name;
	const char *description;
	bool has_heading;
};

enum availability {
	OPENS,
	OPENS_IN_USER_MODE,
	DOES_NOT_OPEN,
};

/* Whether `text` mentions all the words, which may be globs. */
bool listing_matches(const struct list_request *listing, const char *text);

/* Tries the event on this process, or on all of `cpu` if that is not -1. */
enum availability listing_probe(struct perf_event_attr attr, int cpu);

/* Prints the lines of an event that matches, unless --available leaves it out. */
void listing_add(struct list_request *listing, struct list_section *section,
		 enum availability availability, const char *lines);
void listing_add_pmu(struct list_request *listing, bool is_present, const char *line);

/* Lists what sysfs and tracefs describe. */
MUST_CHECK struct error *list_kernel_events(struct list_request *listing);
MUST_CHECK struct error *list_kernel_pmus(struct list_request *listing);

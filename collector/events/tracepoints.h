// SPDX-License-Identifier: GPL-3.0-or-later
/* The kernel's tracepoints, as tracefs lists them. `sys` is NULL, or a fake /sys for tests. */
#pragma once

#include "libbase/vector.h"

#define TRACEPOINT_DESCRIPTION "tracepoint"

struct tracepoint {
	char *name; /* SYSTEM:NAME */
	uint64_t id;
};

typedef VECTOR(struct tracepoint) tracepoint_vector;

void tracepoints_deinit(tracepoint_vector *tracepoints);

/*
 * Adds those that match the glob SYSTEM:NAME, in any letter case, sorted by name. If tracefs is not
 * mounted or not readable, the error says how to change that.
 */
MUST_CHECK struct error *tracepoints_find(const char *sys, const char *pattern,
					  tracepoint_vector *found);

/* The error for a `pattern` that matched nothing. It suggests similar names. */
RETURNS_ERROR struct error *tracepoints_explain_unknown(const char *sys, const char *pattern);

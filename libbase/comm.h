// SPDX-License-Identifier: GPL-3.0-or-later
/* The name of a thread, as the kernel keeps it. */
#pragma once

#include <fnmatch.h>
#include <stdbool.h>
#include <string.h>

/* The kernel cuts a longer name to this. */
enum {
	MAX_COMM_LENGTH = 15
};

/* Whether `pattern` is the name, is a longer one that the kernel cut to it, or is a glob for it. */
static inline bool comm_matches(const char *pattern, const char *comm)
{
	if (strlen(comm) == MAX_COMM_LENGTH && strncmp(pattern, comm, MAX_COMM_LENGTH) == 0)
		return true;
	return strcmp(pattern, comm) == 0 || fnmatch(pattern, comm, 0) == 0;
}

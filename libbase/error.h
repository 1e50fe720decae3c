// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A function that can fail returns NULL on success, or an error that the caller then owns. An error
 * names its cause in words meant for the user, and may carry a hint on what to do. Creating one
 * never fails: without memory, the result is the shared out-of-memory error.
 */
#pragma once

#include "libbase/macros.h"

enum error_kind {
	ERROR_FAILURE,
	ERROR_USAGE, /* the command line is at fault */
	ERROR_NO_MEMORY,
};

struct error {
	enum error_kind kind;
	int errnum; /* an errno value, or 0 */
	char *message;
	char *hint; /* may be NULL */
};

#define RETURNS_ERROR MUST_CHECK __attribute__((returns_nonnull))

RETURNS_ERROR struct error *error_no_memory(void);
RETURNS_ERROR PRINTF_LIKE(1, 2) struct error *error_new(const char *format, ...);
RETURNS_ERROR PRINTF_LIKE(1, 2) struct error *error_usage(const char *format, ...);

/* The message ends with the system's text for `errnum`. */
RETURNS_ERROR PRINTF_LIKE(2, 3) struct error *error_errno(int errnum, const char *format, ...);

/* These two amend `err` and return it. NULL stays NULL, so they can wrap a call. */
MUST_CHECK PRINTF_LIKE(2, 3) struct error *error_context(struct error *err, const char *format,
							 ...);
MUST_CHECK PRINTF_LIKE(2, 3) struct error *error_hint(struct error *err, const char *format, ...);

void error_destroy(struct error *err);

/* For steps that may fail harmlessly: drops `err`, unless memory has run out. */
MUST_CHECK struct error *error_ignore_unless_oom(struct error *err);

/* For clean-up after a failure: returns the first error of the two and drops the other. */
MUST_CHECK struct error *error_first(struct error *first, struct error *second);

#define TRY(call)                               \
	do {                                    \
		struct error *failed_ = (call); \
		if (failed_)                    \
			return failed_;         \
	} while (0)

/* For calls whose only failure is a lack of memory, which they signal by NULL or false. */
#define TRY_ALLOC(result)                         \
	do {                                      \
		if (!(result))                    \
			return error_no_memory(); \
	} while (0)

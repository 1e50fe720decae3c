// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * 'make tidy' includes this first. Before version 15, clang's analyzer ignores returns_nonnull, and
 * so follows paths on which a function has failed and yet returns no error.
 */
#pragma once

#include "libbase/error.h"

#define NEVER_NULL(call) ((call) ?: (__builtin_unreachable(), (struct error *)NULL))

static inline struct error *amended(struct error *err, const struct error *unused)
{
	(void)unused;
	return err;
}

#define error_no_memory() NEVER_NULL(error_no_memory())
#define error_new(...) NEVER_NULL(error_new(__VA_ARGS__))
#define error_usage(...) NEVER_NULL(error_usage(__VA_ARGS__))
#define error_errno(...) NEVER_NULL(error_errno(__VA_ARGS__))

/* These return their first argument. The real call stays, for its format to be checked. */
#define error_context(err, ...) amended(err, error_context(NULL, __VA_ARGS__))
#define error_hint(err, ...) amended(err, error_hint(NULL, __VA_ARGS__))

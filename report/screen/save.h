// SPDX-License-Identifier: GPL-3.0-or-later
/* Keeps what `top` has seen. */
#pragma once

#include "libbase/error.h"

/*
 * Adds up the rotated sessions in `directory`, the newest of which may still be growing, and makes
 * the sum the current session of `target`.
 */
MUST_CHECK struct error *save_rotated_sessions(const char *directory, const char *target,
					       uint64_t *samples);

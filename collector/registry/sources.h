// SPDX-License-Identifier: GPL-3.0-or-later
/* Chooses and opens the source for a request. */
#pragma once

#include "collector/sources/source.h"

/* The source needs source_destroy() after a failure too. */
MUST_CHECK struct error *source_open(const struct source_request *request, struct source **source);

/* Accepts a NULL *source, and leaves it NULL. Can be used with CLEANUP(). */
void source_destroy(struct source **source);

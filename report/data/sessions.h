// SPDX-License-Identifier: GPL-3.0-or-later
/* Finds the sessions that a selection names. */
#pragma once

#include "report/data/selection.h"

/* Adds their names to `names`, each glob's matches in alphabetical order. */
MUST_CHECK struct error *sessions_list(const struct selection *selection,
				       struct string_pool *names);

// SPDX-License-Identifier: GPL-3.0-or-later
/* Opens counters on the targets in the options, and adds the tasks among them to `watch`. */
#pragma once

#include "collector/count/counters.h"
#include "collector/count/options.h"
#include "collector/count/watch.h"

/* `watch` starts as all zeroes. `command` is the process that waits to exec, if there is one. */
MUST_CHECK struct error *count_attach(const struct count_options *options, int command,
				      struct counters *counters, struct watch *watch);

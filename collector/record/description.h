// SPDX-License-Identifier: GPL-3.0-or-later
/* What a session says about a live recording, with the strings that this points to. */
#pragma once

#include "collector/live/host.h"
#include "collector/pipeline/setting.h"
#include "collector/record/options.h"

/* It must stay in place. */
struct description {
	struct run_setting setting;
	struct host host;
	struct buffer command;
};

/* `events` must outlive it. It needs description_deinit() after a failure too. */
MUST_CHECK struct error *description_init(struct description *description,
					  const struct record_options *options,
					  const struct event_list *events, size_t cpu_count);
void description_deinit(struct description *description);

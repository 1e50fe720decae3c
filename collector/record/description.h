// SPDX-License-Identifier: GPL-3.0-or-later
/* What a session says about a live recording, with the strings that this points to. */
#pragma once

#include "collector/pipeline/setting.h"

#include "collector/events/cpus.h"
#include "collector/record/options.h"
#include <sys/utsname.h>

/* It must stay in place. */
struct description {
	struct run_setting setting;
	struct utsname host;
	struct cpu_model cpu;
	struct buffer command;
};

/* `events` must outlive it. It needs description_deinit() after a failure too. */
MUST_CHECK struct error *description_init(struct description *description,
					  const struct record_options *options,
					  const struct event_list *events, size_t cpu_count);
void description_deinit(struct description *description);

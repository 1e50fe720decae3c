// SPDX-License-Identifier: GPL-3.0-or-later
/* What a session says about a live recording, with the strings that this points to. */
#pragma once

#include <sys/utsname.h>

#include "collector/events/cpus.h"
#include "collector/pipeline/setting.h"
#include "collector/record/options.h"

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
					  const struct sampler *sampler);
void description_deinit(struct description *description);

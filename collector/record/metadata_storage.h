// SPDX-License-Identifier: GPL-3.0-or-later
/* What a session says about a live recording, with the strings that this points to. */
#pragma once

#include <sys/utsname.h>

#include "collector/events/cpus.h"
#include "collector/pipeline/metadata.h"
#include "collector/record/options.h"

/* It must stay in place. */
struct metadata_storage {
	struct run_metadata metadata;
	struct utsname host;
	struct cpu_model cpu;
	struct buffer command;
};

/* `events` must outlive it. It needs metadata_storage_deinit() after a failure too. */
MUST_CHECK struct error *metadata_storage_init(struct metadata_storage *description,
					       const struct record_options *options,
					       const struct sampler *sampler);
void metadata_storage_deinit(struct metadata_storage *description);

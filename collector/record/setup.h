// SPDX-License-Identifier: GPL-3.0-or-later
/* Turns the options of `hotbin record` into a request for a live source, and holds its parts. */
#pragma once

#include <sys/utsname.h>

#include "collector/events/cpus.h"
#include "collector/record/options.h"

/* It must not be moved, and must outlive the source. record_setup_deinit() accepts all zeroes. */
struct record_setup {
	struct live_request request; /* lacks the command's pid and the directory */
	struct event_list events;
	cpu_vector cpus;
	struct sample_filter filter;
	struct kernel *kernel; /* NULL if kernel mode is not sampled */

	/* What the session says about the run, and the strings that this points to. */
	struct run_metadata metadata;
	struct utsname host;
	struct cpu_model cpu;
	struct buffer command;
	char *vmlinux;
};

/* `options` must outlive the setup, which needs record_setup_deinit() after a failure too. */
MUST_CHECK struct error *record_setup_init(struct record_setup *setup,
					   const struct record_options *options);
void record_setup_deinit(struct record_setup *setup);

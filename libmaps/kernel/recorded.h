// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The kernel of an imported recording: the addresses of its code and its modules. Symbols are
 * available only if it proves to be the kernel that is running here.
 */
#pragma once

#include "libbase/range_map.h"
#include "libmaps/kernel/kernel.h"
#include "libmaps/mmap_event.h"

/* All zeroes is the initial state. */
struct recorded_kernel {
	bool may_be_this_boot; /* set it unless the recording is known to be another machine's */

	struct range_map own;	  /* old recordings give it a range that covers its modules too */
	struct range_map modules; /* also holds ksymbols, such as BPF programs */
	struct runtime_addr text;
	struct kernel *local; /* NULL until it is needed */
};

void recorded_kernel_deinit(struct recorded_kernel *kernel);

/* Takes one of perf's records for "[kernel.kallsyms]_text", or for a module. */
MUST_CHECK struct error *recorded_kernel_map(struct recorded_kernel *kernel,
					     const struct mmap_event *event);

MUST_CHECK struct error *recorded_kernel_apply(struct recorded_kernel *kernel,
					       const struct ksymbol_event *code);

/* Whether the recorded kernel is the very build that runs here. */
MUST_CHECK struct error *recorded_kernel_is_local(struct recorded_kernel *kernel, bool *is_local);

/* Leaves `location->image` NULL for an address outside all recorded ranges. */
MUST_CHECK struct error *recorded_kernel_locate(struct recorded_kernel *kernel,
						struct runtime_addr address,
						struct kernel_location *location);

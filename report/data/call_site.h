// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Finds the call by which a program entered the system's code. Every wait ends in the same few
 * functions of the C library and the kernel, so it is this call that tells waits apart.
 */
#pragma once

#include "report/data/dataset.h"

struct call_site {
	node_id caller; /* the innermost frame of the program's own code */
	node_id callee; /* the frame below it, or 0 if no user code is below it */
};

/*
 * The system's code is the kernel, the vDSO, and the libraries under /lib and /usr/lib. A stack
 * that has no other code gives its innermost user frame, or else its leaf. Frames in the image
 * `interpreter` are passed over, unless it is 0.
 */
struct call_site call_site_find(const struct profile *profile, const struct sample_key *site,
				image_id interpreter);

/* Cuts each waiting sample's stack, so that its call site becomes its leaf. */
MUST_CHECK struct error *call_sites_charge_waits(struct dataset *data);

/* The stack that a count had before that. */
static inline node_id call_site_uncut_stack(const struct dataset *data,
					    const struct profile_count *count)
{
	return data->uncut_stacks ? data->uncut_stacks[count - data->profile.counts.items]
				  : count->site.node;
}

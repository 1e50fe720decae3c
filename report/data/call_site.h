// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Finds the call by which a program entered the system's code. Every wait ends in the same few
 * functions of the C library and the kernel, so it is this call that tells waits apart.
 *
 * The caller is the innermost frame of the highest code_layer on the stack, which is usually the
 * program's own. Under interpreted code, the frames of the interpreter are passed over.
 */
#pragma once

#include "report/data/dataset.h"

struct call_site {
	node_id caller;
	node_id callee;	    /* the frame below it, or 0 if no user code is below it */
	bool is_in_program; /* false if the stack has only the system's code */
};

/* All zeroes is valid for call_site_finder_deinit(). */
struct call_site_finder {
	const struct dataset *data;
	uint8_t *layers; /* by frame id: enum code_layer */
};

MUST_CHECK struct error *call_site_finder_init(struct call_site_finder *finder,
					       const struct dataset *data);
void call_site_finder_deinit(struct call_site_finder *finder);

struct call_site call_site_find(const struct call_site_finder *finder,
				const struct sample_key *site);

/* The nearest frame above `node` in the sample's stack that is in the same layer, or 0. */
node_id call_site_next_caller(const struct call_site_finder *finder, const struct sample_key *site,
			      node_id node);

/* Cuts each waiting sample's stack, so that its call site becomes its leaf. */
MUST_CHECK struct error *call_sites_charge_waits(struct dataset *data);

/* The stack that a count had before that. */
static inline node_id call_site_uncut_stack(const struct dataset *data,
					    const struct profile_count *count)
{
	return data->uncut_stacks ? data->uncut_stacks[count - data->profile.counts.items]
				  : count->site.node;
}

// SPDX-License-Identifier: GPL-3.0-or-later
/* The profile specifications that choose among samples, worked out for one dataset. */
#pragma once

#include "report/data/dataset.h"

/* Starts as all zeroes. */
struct filter {
	const struct dataset *data;

	struct {
		enum specification items[SPEC_KINDS];
		size_t count;
	} given;
	/* For each kind that was given, the event ids, string ids or numbers that it matches. */
	SET(uint32_t) matches[SPEC_KINDS];

	/* The applications that ran user code. It is filled only for --exclude-dependent. */
	SET(string_id) user_applications;
};

/*
 * Also fills data->event_is_selected. Warns of an item that matches nothing, and fails if a whole
 * list does, unless it is one of exclusions.
 */
MUST_CHECK struct error *filter_init(struct filter *filter, struct dataset *data);
void filter_deinit(struct filter *filter);

bool filter_matches(const struct filter *filter, const struct sample_key *site);

/* For when no sample matches: names the specification that rejected the last ones. */
RETURNS_ERROR struct error *filter_explain_emptiness(const struct filter *filter);

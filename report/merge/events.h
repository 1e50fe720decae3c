// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Decides which events of several sessions are the same. Their names, encodings and modes must
 * agree. For a model-specific encoding, the CPU model must agree too.
 *
 * Different events that share a name get suffixes: NAME[:u|:k][/TYPE:CONFIG][@MODEL]. Inputs may
 * have these suffixes too, so merged sessions can be merged again.
 */
#pragma once

#include "libsession/profile.h"

struct event_identity {
	struct profile_event_key key; /* its name has no suffixes */
	uint32_t flags;
	string_id model;
};

struct merged_event {
	struct event_identity identity;
	struct profile_event event; /* as first seen, without "@MODEL" */
};

/* Starts as all zeroes. Every string id here is the sum's. */
struct merged_events {
	TABLE(struct event_identity, struct merged_event) events;
};

/* `event` is one of `input`'s, with its strings already in `sum`. */
MUST_CHECK struct error *merged_events_add(struct merged_events *merged, struct profile *sum,
					   const struct profile *input,
					   const struct profile_event *event, event_id *id);

/* Defines the events in `sum`, which has none yet, under the ids that were given out. */
MUST_CHECK struct error *merged_events_define(const struct merged_events *merged,
					      struct profile *sum);

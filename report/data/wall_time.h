// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * What is special about the event of `record --wall`: its samples have states, and its periods are
 * shown as times. A session may hold other events beside it.
 */
#pragma once

#include "report/data/dataset.h"

static inline bool event_is_wall(const struct profile *profile, event_id event)
{
	return profile->events.items[event].flags & EVENT_WALL;
}

/* Whether the thread was off its CPU. Samples of other events never were. */
static inline bool sample_is_waiting(const struct sample_key *site)
{
	return site->state == STATE_PREEMPTED || site->state == STATE_BLOCKED;
}

/* Whether any event of the sessions is wall-clock time. */
bool wall_time_is_recorded(const struct dataset *data);

/* Whether all the selected events are, and there is at least one. */
bool wall_time_is_selected(const struct dataset *data);

/* For `what`, such as "state:", which only makes sense for wall-clock time. */
MUST_CHECK struct error *wall_time_require(const struct dataset *data, const char *what);

/* As in `state:` and --by state. NULL for STATE_NONE. */
const char *run_state_name(enum run_state state);
MUST_CHECK struct error *run_state_parse(const char *text, enum run_state *state);

/*
 * For formats that have counts and no periods. Runs of wall-clock time may differ in their rate, so
 * it is counted in the shortest interval. Other events are counted in samples.
 */
uint64_t wall_time_count(const struct dataset *data, event_id event, struct weight weight);

/* The number of events that one of those counts stands for. */
uint64_t wall_time_count_period(const struct dataset *data, event_id event);

/* Such as "12.5ms" or "3.250s": one word, of at most 8 characters for up to 100 days. */
struct duration_text {
	char text[sizeof("18446744074s")];
};

struct duration_text duration_text(uint64_t nanoseconds);

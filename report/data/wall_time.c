// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/wall_time.h"

#include <stdio.h>

#include "libbase/clock.h"

static const char *const state_names[RUN_STATES] = {
	[STATE_RUNNING] = "running",
	[STATE_PREEMPTED] = "preempted",
	[STATE_BLOCKED] = "blocked",
};

bool wall_time_is_recorded(const struct dataset *data)
{
	for (event_id event = 1; event < data->profile.events.count; event++) {
		if (event_is_wall(&data->profile, event))
			return true;
	}
	return false;
}

bool wall_time_is_selected(const struct dataset *data)
{
	bool is_found = false;

	for (event_id event = 1; event < data->profile.events.count; event++) {
		if (!data->event_is_selected[event])
			continue;
		if (!event_is_wall(&data->profile, event))
			return false;
		is_found = true;
	}
	return is_found;
}

struct error *wall_time_require(const struct dataset *data, const char *what)
{
	if (wall_time_is_recorded(data))
		return NULL;
	return error_hint(
		error_new("%s needs the states of threads, and the session has none", what),
		"record with 'hotbin record --wall'");
}

const char *run_state_name(enum run_state state)
{
	return state < RUN_STATES ? state_names[state] : NULL;
}

struct error *run_state_parse(const char *text, enum run_state *state)
{
	size_t index;
	TRY(command_choice("state:", text, &state_names[STATE_RUNNING], RUN_STATES - STATE_RUNNING,
			   &index));
	*state = (enum run_state)(STATE_RUNNING + index);
	return NULL;
}

uint64_t wall_time_count(const struct dataset *data, event_id event, struct weight weight)
{
	uint64_t interval = data->wall_interval;

	if (!interval || !event_is_wall(&data->profile, event))
		return weight.samples;
	return weight.period / interval + (weight.period % interval > interval / 2);
}

uint64_t wall_time_count_period(const struct dataset *data, event_id event)
{
	return data->wall_interval && event_is_wall(&data->profile, event)
		       ? data->wall_interval
		       : dataset_mean_period(data, event);
}

struct duration_text duration_text(uint64_t nanoseconds)
{
	struct duration_text result = { "0" };
	double milliseconds = (double)nanoseconds / (double)MILLISECOND;
	double seconds = (double)nanoseconds / (double)SECOND;

	if (seconds >= 999.9995)
		snprintf(result.text, sizeof(result.text), "%.0fs", seconds);
	else if (milliseconds >= 999.95)
		snprintf(result.text, sizeof(result.text), "%.3fs", seconds);
	else if (nanoseconds)
		snprintf(result.text, sizeof(result.text), "%.*fms", milliseconds < 1 ? 3 : 1,
			 milliseconds);
	return result;
}

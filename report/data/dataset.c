// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/dataset.h"

#include "libbase/clock.h"
#include "libsession/reader.h"
#include "report/data/advice.h"
#include "report/data/sessions.h"
#include "report/data/sieve.h"
#include "report/data/timeline.h"
#include "report/debug/late_names.h"

static struct error *load_session(struct dataset *data, const char *name, session_files *loaded)
{
	struct session_reading reading = { .loaded = loaded,
					   .wants_trace = data->selection->wants_trace,
					   .allows_repeats = !data->selection->wants_trace };
	TRY(session_load(selection_directory(data->selection), name, &data->profile, &reading));

	if (!reading.is_repeat)
		TRY(vector_push(&data->sessions, name));
	data->live_sessions += reading.status.is_live;
	if (!reading.status.is_damaged)
		return NULL;
	return vector_push(&data->damages,
			   (struct session_damage){ name, reading.status.whole_bytes,
						    reading.status.file_bytes });
}

static struct error *sum_counts(struct dataset *data)
{
	const struct profile *profile = &data->profile;
	struct profile_totals totals = { 0 };

	data->event_totals = calloc(profile->events.count, sizeof(*data->event_totals));
	data->unnamed_samples = calloc(profile->images.count, sizeof(*data->unnamed_samples));
	TRY_ALLOC(data->event_totals && data->unnamed_samples);
	FOR_EACH(count, &profile->counts) {
		image_id image = profile_leaf(profile, count->site.node)->image;
		uint64_t before = totals.unnamed + totals.unmapped;
		profile_sum_count(profile, count, &totals);
		data->unnamed_samples[image] += totals.unnamed + totals.unmapped - before;
		weight_add(&data->event_totals[count->site.event], count->weight);
	}
	data->totals = totals;
	return NULL;
}

struct error *dataset_read(struct dataset *data, const struct selection *selection)
{
	data->selection = selection;
	TRY(profile_init(&data->profile));
	TRY(sessions_list(selection, &data->session_names));
	AUTO_TABLE session_files loaded = { 0 };
	FOR_EACH(name, &data->session_names.strings)
		TRY(load_session(data, name->text, &loaded));

	data->search.archive = selection_archive(selection);
	data->search.root = selection->root;
	TRY(file_search_init(&data->search, &selection->image_path.words));
	data->profile.search = &data->search;
	TRY(late_names_resolve(&data->profile));

	TRY(sum_counts(data));
	if (selection->wants_trace)
		TRY(timeline_narrow(data));
	return names_init(&data->names, &data->profile, selection->style);
}

struct error *dataset_load(struct dataset *data, const struct selection *selection)
{
	TRY(dataset_read(data, selection));
	TRY(sieve_by_specifications(data));
	return sieve_by_symbols(data);
}

void dataset_deinit(struct dataset *data)
{
	string_pool_deinit(&data->session_names);
	vector_deinit(&data->sessions);
	vector_deinit(&data->damages);
	vector_deinit(&data->counts);
	free(data->event_is_selected);
	free(data->event_totals);
	free(data->unnamed_samples);
	names_deinit(&data->names);
	profile_deinit(&data->profile);
	file_search_deinit(&data->search);
}

bool dataset_is_complete(const struct dataset *data)
{
	return !data->profile.stats[STAT_CUT_SHORT] && !data->damages.count;
}

struct error *dataset_find_reach(const struct dataset *data, struct dataset_reach *reach)
{
	const struct profile *profile = &data->profile;
	AUTO_FREE bool *is_seen = calloc(profile->nodes.count, sizeof(bool));
	reach->frames = calloc(profile->frames.count, sizeof(bool));
	reach->images = calloc(profile->images.count, sizeof(bool));
	TRY_ALLOC(is_seen && reach->frames && reach->images);

	FOR_EACH(count, &data->counts) {
		for (node_id node = (*count)->site.node; node && !is_seen[node];
		     node = profile->nodes.items[node].caller) {
			is_seen[node] = true;
			reach->frames[profile->nodes.items[node].frame] = true;
			reach->images[profile_leaf(profile, node)->image] = true;
		}
	}
	return NULL;
}

void dataset_reach_deinit(struct dataset_reach *reach)
{
	free(reach->frames);
	free(reach->images);
}

const struct profile_run *dataset_run(const struct dataset *data)
{
	return &data->profile.runs.items[data->profile.runs.count > 1];
}

bool dataset_has_run_flag(const struct dataset *data, enum run_flag flag)
{
	FOR_EACH_DEFINED(run, &data->profile.runs) {
		if (run->flags & flag)
			return true;
	}
	return false;
}

uint64_t dataset_mean_period(const struct dataset *data, event_id event)
{
	struct weight total = data->event_totals[event];
	return total.samples ? total.period / total.samples
			     : data->profile.events.items[event].period;
}

struct error *dataset_explain_emptiness(const struct dataset *data)
{
	const uint64_t *stats = data->profile.stats;
	struct error *err = error_new("the session has no samples");

	if (data->live_sessions)
		return error_hint(err, "it is still being recorded: try again later");
	if (!dataset_is_complete(data))
		return error_hint(
			err,
			"it breaks off before the first: record again, or read another session");
	if (stats[STAT_FILTERED])
		return error_hint(err, "the filter kept none: record again with a wider --filter");
	if (stats[STAT_LOST])
		return error_hint(err, "all were lost: record again with %s",
				  advice_lower_rate(data));
	if (stats[STAT_IDLE])
		return error_hint(err, "the CPUs were idle throughout: record while there is work");
	return error_hint(
		err,
		"in %.3f s the event never reached its period, as when a program is brief or "
		"mostly waits: record for longer, or with %s",
		(double)stats[STAT_DURATION] / (double)SECOND, advice_higher_rate(data));
}

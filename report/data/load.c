// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/load.h"

#include "libsession/reader.h"
#include "report/data/apply_filter.h"
#include "report/data/call_site.h"
#include "report/data/frame_filter.h"
#include "report/data/resymbolize.h"
#include "report/data/sessions.h"
#include "report/data/time_filter.h"
#include "report/data/wall_time.h"

static bool needs_times(const struct selection *selection)
{
	return selection->wants_trace || selection->wants_timeline ||
	       selection_uses_times(selection);
}

static struct error *load_session(struct dataset *data, const char *name, struct profile *profile,
				  session_files *loaded)
{
	bool wants_times = needs_times(data->selection) || data->selection->keeps_times;
	struct session_reading reading = { .loaded = loaded,
					   .options.wants_times = wants_times,
					   .options.allows_repeats = !wants_times };
	if (data->selection->splits_sessions)
		TRY(string_pool_add(&profile->strings, name, &reading.options.session));
	TRY(session_load(selection_directory(data->selection), name, profile, &reading));

	if (!reading.is_repeat)
		TRY(vector_push(&data->sessions, name));
	data->live_sessions += reading.status.is_live;
	if (!reading.status.is_damaged)
		return NULL;
	return vector_push(&data->damages,
			   (struct session_damage){ name, reading.status.whole_bytes,
						    reading.status.file_bytes });
}

static void note_interval(struct dataset *data, struct weight weight)
{
	uint64_t interval = weight.samples ? weight.period / weight.samples : 0;

	if (interval && (!data->wall_interval || interval < data->wall_interval))
		data->wall_interval = interval;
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
		if (event_is_wall(profile, count->site.event))
			note_interval(data, count->weight);
	}
	data->totals = totals;
	return NULL;
}

static struct error *init_search(struct dataset *data)
{
	const struct selection *selection = data->selection;

	data->search.archive = selection_archive(selection);
	data->search.root = selection->root;
	data->search.sandbox = selection->sandbox;
	TRY(file_search_init(&data->search, &selection->image_path.words));
	data->derived.profile.search = &data->search;
	return NULL;
}

struct error *dataset_prepare(struct dataset *data)
{
	const struct selection *selection = data->selection;

	if (!selection->keeps_recorded_names)
		TRY(resymbolize(data));
	TRY(frame_filter_prepare(data));

	TRY(sum_counts(data));
	if (needs_times(selection))
		TRY(time_filter_apply(data));
	if (selection->charges_call_sites)
		TRY(call_sites_charge_waits(data));
	return names_init(&data->names, &data->profile, selection->style);
}

static struct error *select_counts(struct dataset *data)
{
	TRY(apply_specification_filter(data));
	TRY(apply_focus(data));
	TRY(apply_frame_filter(data));
	return apply_symbol_filter(data);
}

struct error *dataset_read(struct dataset *data, const struct selection *selection)
{
	CLEANUP(profile_deinit) struct profile profile = { 0 };
	AUTO_TABLE session_files loaded = { 0 };

	data->selection = selection;
	sandbox_prepare(selection->sandbox);
	TRY(profile_init(&profile));
	TRY(sessions_list(selection, &data->session_names));
	FOR_EACH(name, &data->session_names.strings)
		TRY(load_session(data, name->text, &profile, &loaded));
	data->derived = derived_profile_take(&profile);
	return init_search(data);
}

struct error *dataset_load(struct dataset *data, const struct selection *selection)
{
	TRY(dataset_read(data, selection));
	TRY(dataset_prepare(data));
	return select_counts(data);
}

struct error *dataset_from_profile(struct dataset *data, const struct selection *selection,
				   const struct profile *profile, bool is_live)
{
	data->selection = selection;
	data->live_sessions = is_live;
	data->derived = derived_profile_borrow(profile);
	TRY(init_search(data));
	TRY(dataset_prepare(data));
	return select_counts(data);
}

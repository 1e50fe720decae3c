// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/dataset.h"

struct error *dataset_edit(struct dataset *data, unsigned parts, struct profile **profile)
{
	const struct profile_count *old_counts = data->profile.counts.items;

	TRY(derived_profile_unshare(&data->derived, parts));
	*profile = &data->derived.profile;
	if (data->profile.counts.items != old_counts) {
		FOR_EACH(count, &data->counts)
			*count = &data->profile.counts.items[*count - old_counts];
	}
	return NULL;
}

void dataset_deinit(struct dataset *data)
{
	string_pool_deinit(&data->session_names);
	vector_deinit(&data->sessions);
	vector_deinit(&data->damages);
	vector_deinit(&data->counts);
	table_deinit(&data->intervals);
	free(data->serves_only_interpreters);
	free(data->interpreter_contexts);
	free(data->recorded_nodes);
	free(data->uncut_stacks);
	free(data->event_is_selected);
	free(data->event_totals);
	free(data->unnamed_samples);
	names_deinit(&data->names);
	derived_profile_deinit(&data->derived);
	file_search_deinit(&data->search);
}

bool dataset_is_complete(const struct dataset *data)
{
	return !data->profile.stats[STAT_CUT_SHORT] && !data->damages.count;
}

struct error *dataset_find_used(const struct dataset *data, struct used_set *used)
{
	const struct profile *profile = &data->profile;
	AUTO_FREE bool *is_seen = calloc(profile->nodes.count, sizeof(bool));
	used->frames = calloc(profile->frames.count, sizeof(bool));
	used->images = calloc(profile->images.count, sizeof(bool));
	TRY_ALLOC(is_seen && used->frames && used->images);

	FOR_EACH(count, &data->counts) {
		for (node_id node = (*count)->site.node; node && !is_seen[node];
		     node = profile->nodes.items[node].caller) {
			is_seen[node] = true;
			used->frames[profile->nodes.items[node].frame] = true;
			used->images[profile_leaf(profile, node)->image] = true;
		}
	}
	return NULL;
}

void used_set_deinit(struct used_set *used)
{
	free(used->frames);
	free(used->images);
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

const char *dataset_capture(const struct dataset *data)
{
	bool has_bpf = dataset_has_run_flag(data, RUN_BPF);

	FOR_EACH_DEFINED(run, &data->profile.runs) {
		if ((run->flags & (RUN_STACKS | RUN_IMPORTED | RUN_BPF)) == RUN_STACKS)
			return has_bpf ? "mixed" : "perf";
	}
	return has_bpf ? "bpf" : NULL;
}

uint64_t dataset_mean_period(const struct dataset *data, event_id event)
{
	struct weight total = data->event_totals[event];
	return total.samples ? total.period / total.samples
			     : data->profile.events.items[event].period;
}

bool dataset_has_several_applications(const struct dataset *data)
{
	const struct profile_task *tasks = data->profile.tasks.items;

	FOR_EACH(count, &data->counts) {
		if (tasks[(*count)->site.task].application !=
		    tasks[data->counts.items[0]->site.task].application)
			return true;
	}
	return false;
}

// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/process_runtimes.h"

struct error *process_runtimes_add(struct process_runtimes **runtimes, uint32_t pid,
				   struct mapping *mapping, bool is_likely)
{
	if (!*runtimes) {
		*runtimes = malloc(sizeof(**runtimes));
		TRY_ALLOC(*runtimes);
		**runtimes = (struct process_runtimes){ .references = 1,
							.memory = process_memory_of(pid, pid) };
	}

	struct process_runtimes *all = *runtimes;
	for (size_t i = 0; i < all->count; i++) {
		if (all->candidates[i].mapping->image == mapping->image)
			return NULL;
	}
	if (all->count < MAX_RUNTIME_CANDIDATES) {
		all->candidates[all->count++] =
			(struct runtime_candidate){ mapping_ref(mapping), .is_likely = is_likely };
		all->may_have_instance = true;
	}
	return NULL;
}

struct error *process_runtimes_inherit(struct process_runtimes **child, uint32_t pid,
				       const struct process_runtimes *parent)
{
	for (size_t i = 0; parent && i < parent->count; i++) {
		const struct runtime_candidate *candidate = &parent->candidates[i];
		if (candidate->instance || !candidate->is_examined)
			TRY(process_runtimes_add(child, pid, candidate->mapping,
						 candidate->is_likely));
	}
	return NULL;
}

struct process_runtimes *process_runtimes_ref(struct process_runtimes *runtimes)
{
	if (runtimes)
		runtimes->references++;
	return runtimes;
}

void process_runtimes_unref(struct process_runtimes *runtimes)
{
	if (!runtimes || --runtimes->references)
		return;
	for (size_t i = 0; i < runtimes->count; i++) {
		struct runtime_instance *instance = runtimes->candidates[i].instance;
		if (instance) {
			error_destroy(instance->problem);
			instance->destroy(instance);
		}
		mapping_unref(runtimes->candidates[i].mapping);
	}
	free(runtimes);
}

struct error *runtime_instance_set_problem(struct runtime_instance *instance, struct error *problem)
{
	if (problem->kind == ERROR_NO_MEMORY || instance->problem)
		return error_ignore_unless_oom(problem);
	instance->problem = problem;
	return NULL;
}

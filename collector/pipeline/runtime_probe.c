// SPDX-License-Identifier: GPL-3.0-or-later
/* Opens the language runtimes in processes once their images are loaded, and notes what fails. */
#include "collector/pipeline/internal.h"
#include "collector/pipeline/pipeline.h"
#include "libstack/runtimes/runtimes.h"

/* Takes ownership of `problem`, which may be NULL. */
static struct error *note_problem(struct pipeline *pipeline, struct error *problem)
{
	if (!problem || problem->kind == ERROR_NO_MEMORY)
		return problem;

	struct error *err = pipeline_add_note(pipeline, problem->message);
	error_destroy(problem);
	return err;
}

struct error *pipeline_open_runtimes(struct pipeline *pipeline, struct process_runtimes *runtimes,
				     struct image **awaited)
{
	runtimes->needs_attention = false;
	for (size_t i = 0; i < runtimes->count; i++) {
		struct runtime_candidate *candidate = &runtimes->candidates[i];
		struct image *image = candidate->mapping->image;

		if (!candidate->is_examined && image_is_loaded(image))
			TRY(note_problem(pipeline, runtimes_examine(runtimes, candidate)));
		if (!candidate->is_examined && candidate->is_likely)
			*awaited = image;
		runtimes->needs_attention |= candidate->instance || !candidate->is_examined;
	}
	return NULL;
}

struct error *pipeline_note_runtime_problems(struct pipeline *pipeline,
					     const struct process_runtimes *runtimes)
{
	for (size_t i = 0; i < runtimes->count; i++) {
		struct runtime_instance *instance = runtimes->candidates[i].instance;
		if (instance)
			TRY(note_problem(pipeline, TAKE(instance->problem)));
	}
	return NULL;
}

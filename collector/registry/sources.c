// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/registry/sources.h"

#include "collector/sources/bpf/bpf_source.h"
#include "collector/sources/perf_data/perf_data.h"
#include "collector/sources/rings/ring_source.h"
#include "collector/sources/script/perf_script.h"
#include "collector/sources/switches/switch_source.h"

/*
 * The first type that accepts a request, and does not then decline it, is used. Text has no magic
 * number, so it comes last.
 */
static const struct source_type *const types[] = {
	&bpf_source, &switch_source, &ring_source, &perf_data_source, &perf_script_source,
};

static void destroy_error(struct error **err)
{
	error_destroy(*err);
}

struct error *source_open(const struct source_request *request, struct source **source)
{
	CLEANUP(destroy_error) struct error *declined = NULL;

	*source = NULL;
	for (size_t i = 0; i < ARRAY_COUNT(types); i++) {
		if (!types[i]->accepts(request))
			continue;
		*source = calloc(1, types[i]->size);
		TRY_ALLOC(*source);
		(*source)->type = types[i];
		(*source)->fallback_reason = TAKE(declined);

		struct error *err = types[i]->open(*source, request);
		if (!err || !(*source)->has_declined)
			return err;
		declined = err;
		source_destroy(source);
	}
	return error_new("this build of hotbin has no source of samples for that");
}

void source_destroy(struct source **source)
{
	if (!*source)
		return;
	(*source)->type->close(*source);
	error_destroy((*source)->fallback_reason);
	free(TAKE(*source));
}

// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/registry/sources.h"

#include "collector/sources/perf_data/perf_data.h"
#include "collector/sources/rings/ring_source.h"
#include "collector/sources/script/perf_script.h"

/* The first type that accepts a request is used. Text has no magic number, so it comes last. */
static const struct source_type *const types[] = {
	&ring_source,
	&perf_data_source,
	&perf_script_source,
};

struct error *source_open(const struct source_request *request, struct source **source)
{
	*source = NULL;
	for (size_t i = 0; i < ARRAY_COUNT(types); i++) {
		if (!types[i]->accepts(request))
			continue;
		*source = calloc(1, types[i]->size);
		TRY_ALLOC(*source);
		(*source)->type = types[i];
		return types[i]->open(*source, request);
	}
	return error_new("this build of hotbin has no source of samples for that");
}

void source_destroy(struct source **source)
{
	if (*source)
		(*source)->type->close(*source);
	free(TAKE(*source));
}

// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/bpf/request.h"

bool bpf_source_accepts(const struct source_request *request)
{
	const struct live_request *live = request->live;
	return live && live->stacks != STACKS_NONE && live->capture != CAPTURE_PERF;
}

struct error *bpf_source_decline(struct source *source, const struct live_request *request,
				 struct error *reason)
{
	source->has_declined = request->capture == CAPTURE_AUTO;
	return source->has_declined ? reason : error_context(reason, "--capture=bpf");
}

struct error *bpf_source_check(const struct live_request *request)
{
	if (request->raw_path || request->is_lazy)
		return error_usage("%s keeps perf's own records, and BPF's stacks are not in those",
				   request->raw_path ? "--raw" : "--lazy-conversion");

	/* A program on a tracepoint would also decide what every other listener receives. */
	FOR_EACH(event, &request->events->events) {
		if (event->encodings.items->attr.type == PERF_TYPE_TRACEPOINT)
			return error_usage(
				"%s is a tracepoint, and only perf can copy the stacks of those",
				event->name);
	}
	return NULL;
}

// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/rings/ring_source.h"

#include "collector/sources/rings/live.h"

static bool accepts(const struct source_request *request)
{
	return request->live;
}

static struct error *open_rings(struct source *source, const struct source_request *request)
{
	return live_source_open((struct live_source *)source, request,
				(struct live_source_options){ 0 });
}

const struct source_type ring_source = {
	.size = sizeof(struct live_source),
	.accepts = accepts,
	.open = open_rings,
	.read = live_source_read,
	.finish = live_source_finish,
	.close = live_source_close,
	.begin = live_source_begin,
	.set_enabled = live_source_set_enabled,
	.add_cpu = live_source_add_cpu,
	.sync = live_source_sync,
	.print_diagnostics = live_source_print_diagnostics,
};

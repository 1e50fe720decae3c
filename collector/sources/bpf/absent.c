// SPDX-License-Identifier: GPL-3.0-or-later
/* Stands for the BPF source in a build without it. */
#include "collector/sources/bpf/bpf_source.h"
#include "collector/sources/bpf/request.h"

static struct error *decline(struct source *source, const struct source_request *request)
{
	return bpf_source_decline(source, request->live,
				  error_hint(error_new("this hotbin was built without BPF"),
					     "build it with clang, bpftool and libbpf installed"));
}

static void close_nothing(struct source *source)
{
	(void)source;
}

const struct source_type bpf_source = {
	.size = sizeof(struct source),
	.accepts = bpf_source_accepts,
	.open = decline,
	.close = close_nothing,
};

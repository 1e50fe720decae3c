// SPDX-License-Identifier: GPL-3.0-or-later
/* Which requests the BPF source takes, in builds with and without it. */
#pragma once

#include "collector/sources/source.h"

bool bpf_source_accepts(const struct source_request *request);

/* Returns `reason`, as the source's error. Unless BPF was demanded, perf's copy is then tried. */
MUST_CHECK struct error *
bpf_source_decline(struct source *source, const struct live_request *request, struct error *reason);

/* Fails if the request needs something that only perf's copy has. */
MUST_CHECK struct error *bpf_source_check(const struct live_request *request);

// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * What all live sources share: it opens the perf events, attaches to the targets, and feeds the
 * pipeline from the rings. A source's state starts with a struct live_source. Functions that take a
 * struct source can go into its struct source_type as they are.
 */
#pragma once

#include "collector/sources/rings/multiplexing.h"
#include "collector/sources/rings/reader.h"

struct live_source {
	struct source source;
	struct live_request request;
	struct sampler sampler;
	struct drain drain;
	struct raw_file raw; /* closed unless the request asks for it */
	struct ring_reader reader;
	struct multiplexing multiplexing;

	bool is_open; /* live_source_open() was called */
	bool has_duplicates;
	uint64_t running_before; /* sampler_running_time() when attaching was done */
	bool is_enabled;
	uint64_t toggled_at; /* when that last changed; 0 if never */
	uint64_t checked_at;
};

/* How a source differs from plain sampling. All zeroes is no difference. */
struct live_source_options {
	bool reports_switches;
	const struct sample_program *program; /* must outlive the source */
	size_t program_stack_bytes;	      /* the most that the program copies */
	struct ring_hooks hooks;
};

MUST_CHECK struct error *live_source_open(struct live_source *live,
					  const struct source_request *request,
					  struct live_source_options options);

/* Gives the pipeline a checkpoint for the present moment. */
MUST_CHECK struct error *live_source_add_checkpoint(struct live_source *live,
						    enum checkpoint_kind kind);

/* Has the pipeline process every record up to the present moment. That takes about 10 ms. */
MUST_CHECK struct error *live_source_catch_up(struct live_source *live);

MUST_CHECK struct error *live_source_begin(struct source *source);
MUST_CHECK struct error *live_source_read(struct source *source);
MUST_CHECK struct error *live_source_set_enabled(struct source *source, bool is_enabled);
MUST_CHECK struct error *live_source_add_cpu(struct source *source, int cpu, bool *is_sampled);
MUST_CHECK struct error *live_source_sync(struct source *source, enum sync_reason reason);
MUST_CHECK struct error *live_source_finish(struct source *source);
void live_source_print_diagnostics(const struct source *source);
void live_source_close(struct source *source);

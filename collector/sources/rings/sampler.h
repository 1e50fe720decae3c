// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The kernel's side of a recording: the ring buffers, and the events that write to them. Each CPU
 * has one ring for samples and one for sideband (mapping and task) records. They are separate so
 * that a burst of samples cannot cause the loss of a sideband record, which would make later
 * samples resolve to the wrong symbols.
 */
#pragma once

#include "collector/events/event.h"
#include "collector/sources/perf/decode.h"
#include "collector/sources/rings/ring.h"
#include "collector/sources/rings/sampler_options.h"

struct cpu_rings {
	struct ring samples;
	struct ring sideband;
	bool is_spare;	 /* its CPU was offline at the start */
	bool has_failed; /* one of the events for a spare CPU did not open */
};

struct open_event {
	int fd;
	uint32_t event; /* an index, or SIDEBAND_EVENT */
	uint64_t id;
	const struct cpu_rings *rings; /* of its CPU */
	struct perf_event_attr attr;
};

/* Features that older kernels reject, and that are therefore probed. */
enum kernel_feature {
	FEATURE_LOST_COUNT = 1 << 0, /* PERF_FORMAT_LOST */
	FEATURE_CGROUPS = 1 << 1,    /* PERF_SAMPLE_CGROUP */
	FEATURE_KSYMBOLS = 1 << 2,   /* PERF_RECORD_KSYMBOL, for BPF programs and the like */
};

/* Returns a set of those. */
unsigned sampler_probe_features(void);

struct sampler {
	struct sampler_options options;
	uint64_t created; /* on CLOCK_MONOTONIC; no record is older */
	unsigned features;
	bool needs_per_task_ksymbols; /* system-wide ksymbol events were denied */
	bool has_system_wide_ksymbols;
	uint32_t online_cpus;	/* at the start; the rings of those come first */
	uint32_t max_callchain; /* kernel.perf_event_max_stack */
	VECTOR(struct cpu_rings) rings;
	VECTOR(struct open_event) open;
	bool has_attached_threads;
	size_t ended; /* this many leading events of `open` are known to have hung up */
	struct decoder decoder;
};

/*
 * Creates the largest rings that this user may lock. It needs sampler_deinit() after a failure too.
 */
MUST_CHECK struct error *sampler_init(struct sampler *sampler, struct sampler_options options);
void sampler_deinit(struct sampler *sampler);

/*
 * Requests PERF_RECORD_KSYMBOL: system-wide if that is permitted, and otherwise for each target.
 * Call it before attaching to the targets.
 */
MUST_CHECK struct error *sampler_attach_ksymbols(struct sampler *sampler);

/*
 * Each of these opens sideband events and sampling events. The sampling events stay disabled until
 * sampler_set_enabled(), unless `starts_enabled` is set. New threads and child processes inherit a
 * thread's events.
 */
MUST_CHECK struct error *sampler_attach_exec(struct sampler *sampler, int pid, bool starts_enabled);
MUST_CHECK struct error *sampler_attach_thread(struct sampler *sampler, int tid,
					       bool starts_enabled);
MUST_CHECK struct error *sampler_attach_system(struct sampler *sampler, int cgroup_fd);

/*
 * Whether the events that were opened for threads take samples on `cpu`. A thread's events can be
 * opened for a CPU that is offline, and outlast its going offline, so they need no later work.
 */
bool sampler_covers_cpu(const struct sampler *sampler, int cpu);

/*
 * Repeats sampler_attach_system() for a CPU that has come online, since the kernel ends a CPU's own
 * events when it goes offline. No other thread may use the sampler meanwhile.
 */
MUST_CHECK struct error *sampler_attach_cpu(struct sampler *sampler, int cpu, int cgroup_fd);

size_t sampler_events_per_thread(const struct sampler *sampler);

/* This races with clone(), so a new thread can miss the change. Repeat it a little later. */
void sampler_set_enabled(struct sampler *sampler, bool is_on);

/* Whether threads were attached to, and have all exited, with their descendants. */
bool sampler_all_targets_exited(struct sampler *sampler);

/* The id of one of the kernel's events that stand for `event`, which may be SIDEBAND_EVENT. */
uint64_t sampler_id_of(const struct sampler *sampler, uint32_t event);

struct event_reading {
	uint64_t enabled; /* nanoseconds; for a thread, its time on any CPU */
	uint64_t running; /* the nanoseconds of CPU time for which it was counting */
	uint64_t lost;	  /* the records that it did not deliver; 0 without FEATURE_LOST_COUNT */
};

/* Covers the event's inherited copies too. */
struct event_reading sampler_read_event(const struct open_event *event);

/* The sum of `running` for the first event in the list. */
uint64_t sampler_running_time(const struct sampler *sampler);

/* The CPU time of the targets on all CPUs, which neither a pause nor multiplexing reduces. */
uint64_t sampler_cpu_time(const struct sampler *sampler);

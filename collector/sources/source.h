// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A source of samples: something that feeds records to a pipeline. A live one samples running
 * processes, and a file one reads another profiler's recording. The source creates the pipeline,
 * because only it can say what was sampled and how.
 *
 * To add a source:
 *   1. Write a folder under sources/ that defines a struct source_type. Its state is a struct that
 *      starts with a struct source. A file source gets most of that from import/importer.h, and a
 *      live one from rings/live.h.
 *   2. Turn what it captures into struct record, and give that to pipeline_add().
 *   3. Add a row to the table in registry/sources.c, before any type that would accept the same
 *      request.
 */
#pragma once

#include "collector/pipeline/pipeline.h"
#include "collector/targets/targets.h"

enum stack_method {
	STACKS_NONE,
	STACKS_AUTO, /* a user stack dump, and the kernel's callchain */
	STACKS_FP,   /* the callchain, and a dump just big enough for a frameless leaf */
};

/* A perf record holds 64 KiB, with its callchain and registers. */
#define STACK_COPY_MAX_BYTES (60 * KIB)

/* BPF copies no more than this of one stack. */
#define BPF_STACK_MAX_BYTES (2 * MIB)

/* What copies the stacks. */
enum capture_method {
	CAPTURE_AUTO,
	CAPTURE_BPF,
	CAPTURE_PERF,
};

/* What these point to must outlive the source. */
struct live_request {
	const struct targets *targets;
	int command_pid; /* the command that waits to exec, if `targets` is empty */
	const struct event_list *events;
	const cpu_vector *cpus;
	enum stack_method stacks;
	enum capture_method capture;
	size_t stack_bytes; /* 0 for the default */
	bool starts_enabled;

	const char *raw_path; /* NULL, or where to keep the kernel's records too */
	bool is_lazy;	      /* keep the records in a file, and process them at the end */
	int directory_fd;     /* where that file goes if it has no path */

	/*
	 * The source fills in the CPU count, the stack limits and RUN_BPF of `metadata`, and the
	 * `cpu` of `pipeline`.
	 */
	struct run_metadata *metadata;
	struct pipeline_options pipeline;
};

struct binaries;
struct input;

/* What these point to must outlive the source. */
struct file_request {
	struct input *input;
	struct cursor start; /* the input's first bytes */
	struct binaries *binaries;
};

/* Just one of `live` and `file` is set. */
struct source_request {
	const struct live_request *live;
	const struct file_request *file;
	int session_fd;
};

struct source {
	const struct source_type *type;
	struct pipeline *pipeline; /* set by open() for a live source, by read() for a file */
	int ready_fd;		   /* live: readable when read() has work, several times a second */
	bool is_exhausted;	   /* no more samples can come */

	/* Set by a failed open() that the next type in the table may make up for. */
	bool has_declined;
	struct error *fallback_reason; /* NULL, or why an earlier type declined; the registry's */

	uint64_t cpu_time; /* live: what the targets used, set by finish(); 0 if it is not known */
};

enum sync_reason {
	SYNC_FLUSH, /* the counts are about to be written, as they are once a second */
	SYNC_END_OF_FILE,
};

struct source_type {
	size_t size; /* of its state, which starts as zeroes */
	bool (*accepts)(const struct source_request *request);

	/* Must not modify the user's existing files yet. close() is called even if it fails. */
	struct error *(*open)(struct source *source, const struct source_request *request);

	/* Feeds the pipeline the available records. A file source reads all of its input. */
	struct error *(*read)(struct source *source);

	/* Stops, and ends the pipeline's run. */
	struct error *(*finish)(struct source *source);

	/* Releases everything, including the pipeline. The caller frees the state itself. */
	void (*close)(struct source *source);

	/* The rest is for live sources alone. */

	/* Called once the targets are running. From here on, output files may be overwritten. */
	struct error *(*begin)(struct source *source);
	struct error *(*set_enabled)(struct source *source, bool is_enabled);

	/* Called for a CPU that has come online. Says whether it is sampled from now on. */
	struct error *(*add_cpu)(struct source *source, int cpu, bool *is_sampled);

	/* Brings the pipeline up to date: before the end of a file, with every count. */
	struct error *(*sync)(struct source *source, enum sync_reason reason);
	void (*print_diagnostics)(const struct source *source);
};

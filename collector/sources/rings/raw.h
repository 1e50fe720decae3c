// SPDX-License-Identifier: GPL-3.0-or-later
/* Writes the kernel's records as they come, into a perf.data that perf reads too. */
#pragma once

#include "collector/pipeline/metadata.h"
#include "collector/sources/perf/perf_file.h"
#include "collector/sources/rings/sampler.h"
#include "collector/targets/result_file.h"

struct raw_file {
	struct result_file named; /* the file of --raw; closed if a temporary file is used */
	int fd;
	struct perf_file_header header;
	uint64_t size;
	struct buffer pending;
	struct buffer event_names; /* the feature section, for the end */

	uint64_t latest;
	uint64_t latest_of_last_round;
};

#define RAW_FILE_CLOSED ((struct raw_file){ .named = RESULT_FILE_CLOSED, .fd = -1 })

/* With a NULL `path`, this creates an O_TMPFILE in `directory_fd`. */
MUST_CHECK struct error *raw_file_open(struct raw_file *raw, const char *path, int directory_fd);
void raw_file_deinit(struct raw_file *raw);

/* Adds the header, once all events are open. */
MUST_CHECK struct error *raw_file_add_header(struct raw_file *raw, const struct sampler *sampler);

/* Call this once the recording has started. It truncates the file and writes what is buffered. */
MUST_CHECK struct error *raw_file_start(struct raw_file *raw);

void raw_file_add(struct raw_file *raw, struct cursor record, uint64_t time);

/* Puts `id` in place of the inode in the PERF_RECORD_MMAP2 of `size` bytes that was added last. */
void raw_file_set_build_id(struct raw_file *raw, size_t size, const struct build_id *id);

/* Adds a record from a loss_meter. perf.data has no record for missed samples. */
void raw_file_add_loss(struct raw_file *raw, const struct sampler *sampler,
		       const struct record *record);

/*
 * Writes the buffered records, which must include every record up to `flush_time`. Call it only
 * after raw_file_start().
 */
MUST_CHECK struct error *raw_file_flush(struct raw_file *raw, uint64_t flush_time);

MUST_CHECK struct error *raw_file_finish(struct raw_file *raw, const struct run_metadata *metadata);

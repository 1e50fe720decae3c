// SPDX-License-Identifier: GPL-3.0-or-later
/* The numbers of the perf.data format, beyond those of the kernel's own records. */
#pragma once

#include <stdint.h>

#define PERF_FILE_MAGIC "PERFILE2"
#define PERF_FILE_SWAPPED_MAGIC "2ELIFREP"

struct perf_section {
	uint64_t offset;
	uint64_t size;
};

/* The pipe form has only the first two members. Its other parts follow as records. */
struct perf_file_header {
	char magic[8];
	uint64_t size;
	uint64_t attr_size; /* of an attr and the section of its ids */
	struct perf_section attrs;
	struct perf_section data;
	struct perf_section event_types;
	uint64_t features[4]; /* for each bit, a struct perf_section follows the data */
};

enum {
	PERF_PIPE_HEADER_SIZE = 16
};

enum perf_feature {
	PERF_FEATURE_BUILD_IDS = 2,
	PERF_FEATURE_HOST = 3,
	PERF_FEATURE_KERNEL_RELEASE = 4,
	PERF_FEATURE_ARCHITECTURE = 6,
	PERF_FEATURE_CPU_COUNT = 7,
	PERF_FEATURE_CPU_MODEL = 8,
	PERF_FEATURE_COMMAND = 11,
	PERF_FEATURE_EVENTS = 12,
	PERF_FEATURE_SAMPLE_TIMES = 21,
	PERF_FEATURE_DIRECTORY = 24,
	PERF_FEATURE_CLOCK_DATA = 29,
};

/* Record types that the perf tool writes, as opposed to the kernel. */
enum perf_tool_record {
	PERF_TOOL_ATTR = 64,
	PERF_TOOL_EVENT_TYPE = 65,
	PERF_TOOL_TRACING_DATA = 66, /* its payload follows the record */
	PERF_TOOL_BUILD_ID = 67,
	PERF_TOOL_FINISHED_ROUND = 68,
	PERF_TOOL_HARDWARE_TRACE = 71, /* likewise */
	PERF_TOOL_EVENT_UPDATE = 78,
	PERF_TOOL_FEATURE = 80,
	PERF_TOOL_COMPRESSED = 81,
	PERF_TOOL_COMPRESSED_PADDED = 83,
	PERF_TOOL_LAST_KNOWN = 86,
};

// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The jitdump format, in which a runtime describes its JIT code, with hotbin's own extensions.
 * Numbers are in the writer's byte order, and nothing is aligned. docs/jvm-agent.md has more.
 */
#pragma once

#include <stdint.h>

#define JITDUMP_MAGIC UINT32_C(0x4a695444)

/* What V8 writes into the header's padding. Nothing else tells whose jitdump it is. */
#define JITDUMP_V8_PADDING UINT32_C(0xdeadbeef)

enum {
	JITDUMP_VERSION = 1,
	JITDUMP_NEWEST_VERSION = 2, /* the same layout */
	JITDUMP_FLAG_CPU_CLOCK = 1, /* times are the CPU's counter, and not CLOCK_MONOTONIC */
};

struct jitdump_header {
	uint32_t magic;
	uint32_t version;
	uint32_t size;
	uint32_t machine;
	uint32_t padding;
	uint32_t pid;
	uint64_t time;
	uint64_t flags;
};

/* Each record starts with this. `size` includes it. */
struct jitdump_prefix {
	uint32_t type;
	uint32_t size;
	uint64_t time;
};

enum jitdump_type {
	/* u32 pid, u32 tid, u64 address, u64 address, u64 size, u64 index, name and NUL, code */
	JITDUMP_LOAD = 0,

	/* u32 pid, u32 tid, then u64 each: new address, old address, new address, size, index */
	JITDUMP_MOVE = 1,

	/* Before its load: u64 address, u64 count; each: u64 address, u32 line, u32, file, NUL */
	JITDUMP_LINES = 2,

	JITDUMP_CLOSE = 3,

	/* Before its load: u64 size, u64 header size, u64 mapped size, .eh_frame, its header */
	JITDUMP_UNWIND = 4,

	/* The rest are hotbin's own. */

	/* u64 traits, from enum jitdump_trait */
	JITDUMP_TRAITS = 0x48420001,

	/* u64 address: the code there is gone */
	JITDUMP_UNLOAD = 0x48420002,

	/*
	 * Before its load: u64 address; u32 count of methods, and each: name and NUL, file and NUL;
	 * u32 count of ranges, and each, in rising order: u32 start and u32 end, as offsets into
	 * the code, u32 depth, and that many of u32 method and u32 line, the innermost first.
	 */
	JITDUMP_INLINES = 0x48420003,
};

enum jitdump_trait {
	JITDUMP_ANNOUNCES_LATE = 1 << 0, /* code may run for a while before its record's time */
	JITDUMP_KEEPS_FRAME_POINTERS = 1 << 1,
	JITDUMP_OMITS_FRAME_POINTERS = 1 << 2,
};

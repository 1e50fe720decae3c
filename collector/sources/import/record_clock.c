// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/import/record_clock.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "collector/events/open.h"
#include "libbase/file.h"
#include "libbase/macros.h"

/* NTP slews the wall clock by at most 500 parts in a million. */
#define MAX_DRIFT_DIVISOR 2000

/*
 * No system call reads perf's default clock, so make the kernel write a record and take its
 * timestamp. Returns 0 on failure.
 */
static uint64_t read_perf_clock(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.exclude_kernel = true,
		.comm = true,
		.sample_id_all = true,
	};
	size_t page_size = (size_t)getpagesize();
	AUTO_CLOSE int fd = event_open(&attr, 0, -1, 0);
	struct perf_event_mmap_page *ring =
		fd < 0 ? MAP_FAILED : mmap(NULL, 2 * page_size, PROT_READ, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		return 0;

	/* Setting the name writes a PERF_RECORD_COMM, whose last word is the time. */
	char name[16];
	uint64_t time = 0;
	if (prctl(PR_GET_NAME, name) == 0 && prctl(PR_SET_NAME, name) == 0) {
		uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
		if (head >= sizeof(time) && head <= page_size)
			memcpy(&time, (char *)ring + page_size + head - sizeof(time), sizeof(time));
	}
	munmap(ring, 2 * page_size);
	return time;
}

static uint64_t read_clock(const struct record_clock *clock)
{
	if (clock->kind == RECORD_CLOCK_FOREIGN)
		return 0;
	if (clock->kind == RECORD_CLOCK_POSIX) {
		struct timespec now;
		return clock->id >= 0 && clock_gettime(clock->id, &now) == 0
			       ? clock_nanoseconds(now)
			       : 0;
	}

	uint64_t perf = read_perf_clock();
	uint64_t monotonic = clock_now(CLOCK_MONOTONIC);
	if (perf)
		return clock->kind == RECORD_CLOCK_PERF ? perf : MIN(perf, monotonic);

	/* Both clocks count from the boot, but they start some seconds apart, and drift. */
	return monotonic - MIN(monotonic, 10 * SECOND + monotonic / 1000);
}

void record_clock_init(struct record_clock *clock, enum record_clock_kind kind, clockid_t id)
{
	*clock = (struct record_clock){ .kind = kind, .id = id };
}

uint64_t record_clock_to_wall(struct record_clock *clock, uint64_t time)
{
	if (!clock->was_read) {
		clock->was_read = true;
		clock->reading = read_clock(clock);
		clock->wall_time = clock_now(CLOCK_REALTIME);
	}
	if (!time || time > clock->reading)
		return UINT64_MAX;

	uint64_t age = clock->reading - time;
	return clock->wall_time - MIN(clock->wall_time, age - age / MAX_DRIFT_DIVISOR);
}

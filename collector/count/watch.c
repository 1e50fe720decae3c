// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/count/watch.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "collector/events/cpus.h"
#include "collector/events/open.h"
#include "collector/events/open_error.h"
#include "libbase/clock.h"
#include "libbase/file.h"

struct error *watch_init(struct watch *watch)
{
	AUTO_VECTOR cpu_vector cpus = { 0 };
	TRY(cpus_online(NULL, &cpus));
	TRY(ring_init(&watch->ring, cpus.items[0], (size_t)getpagesize(), 1));
	watch->is_active = true;
	return NULL;
}

void watch_clear(struct watch *watch)
{
	FOR_EACH(fd, &watch->fds)
		file_close(fd);
	vector_deinit(&watch->fds);
}

void watch_deinit(struct watch *watch)
{
	watch_clear(watch);
	if (watch->is_active)
		ring_deinit(&watch->ring);
	watch->is_active = false;
}

struct error *watch_add(struct watch *watch, int tid, bool is_inherited)
{
	struct perf_event_attr attr = ring_dummy_attr();
	attr.inherit = is_inherited;

	TRY(vector_reserve(&watch->fds, 1));
	AUTO_CLOSE int fd = event_open(&attr, tid, watch->ring.cpu, 0);
	if (fd < 0)
		return event_explain_open_error("dummy", &attr, tid, watch->ring.cpu, errno);
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, watch->ring.fd) < 0)
		return error_errno(errno, "cannot watch thread %d", tid);
	watch->fds.items[watch->fds.count++] = file_take(&fd);
	return NULL;
}

/* All tasks have to exit, so it is enough to poll one at a time. */
struct error *watch_wait(struct watch *watch, int other, uint64_t nanoseconds)
{
	int *last = watch->fds.count ? &watch->fds.items[watch->fds.count - 1] : NULL;
	struct pollfd polled[] = { { .fd = other, .events = POLLIN }, { .fd = last ? *last : -1 } };
	struct timespec timeout = clock_timespec(MIN(nanoseconds, INT32_MAX * SECOND));

	if (ppoll(polled, ARRAY_COUNT(polled), &timeout, NULL) < 0 && errno != EINTR)
		return error_errno(errno, "cannot wait for the end of counting");
	if (last && polled[1].revents) {
		file_close(last);
		watch->fds.count--;
	}
	return NULL;
}

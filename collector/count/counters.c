// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/count/counters.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "collector/events/cpus.h"
#include "collector/events/open.h"
#include "collector/events/open_error.h"
#include "libbase/file.h"

struct error *counters_init(struct counters *counters, const struct event_list *events)
{
	*counters = (struct counters){ .events = events };
	return cpus_online(NULL, &counters->online);
}

static void close_from(struct counters *counters, size_t first)
{
	while (counters->open.count > first)
		file_close(&counters->open.items[--counters->open.count].fd);
}

void counters_close(struct counters *counters)
{
	close_from(counters, 0);
}

void counters_deinit(struct counters *counters)
{
	counters_close(counters);
	vector_deinit(&counters->open);
	vector_deinit(&counters->online);
}

static struct error *open_event(struct counters *counters, size_t index, struct count_target target)
{
	const struct event *event = &counters->events->events.items[index];

	FOR_EACH(encoding, &event->encodings) {
		if (target.cpu >= 0 && !cpus_contain(&encoding->cpus, target.cpu))
			continue;
		struct perf_event_attr attr = encoding->attr;
		attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		attr.precise_ip = 0;
		attr.disabled = 1;
		attr.inherit = target.is_inherited;
		attr.enable_on_exec = target.awaits_exec;

		TRY(vector_reserve(&counters->open, 1));
		int fd = event_open_with_config3(&attr, event->config3, target.tid, target.cpu, 0);
		if (fd < 0)
			return event_explain_open_error(event->name, &attr, target.tid, target.cpu,
							errno);
		counters->open.items[counters->open.count++] =
			(struct counter){ .fd = fd, .event = index, .target = target };
	}
	return NULL;
}

struct error *counters_add(struct counters *counters, struct count_target target)
{
	size_t before = counters->open.count;

	for (size_t event = 0; event < counters->events->events.count; event++) {
		if (target.cpu < 0 && counters->events->events.items[event].is_cpu_wide)
			continue;
		struct error *err = open_event(counters, event, target);
		if (err) {
			close_from(counters, before);
			return err;
		}
	}
	return NULL;
}

struct error *counters_add_cpu_wide(struct counters *counters)
{
	for (size_t event = 0; event < counters->events->events.count; event++) {
		if (!counters->events->events.items[event].is_cpu_wide)
			continue;
		FOR_EACH(cpu, &counters->online)
			TRY(open_event(counters, event,
				       (struct count_target){ .tid = -1, .cpu = *cpu }));
	}
	return NULL;
}

struct error *counters_start(const struct counters *counters)
{
	FOR_EACH(counter, &counters->open) {
		if (!counter->target.awaits_exec &&
		    ioctl(counter->fd, PERF_EVENT_IOC_ENABLE, 0) < 0)
			return error_errno(errno, "cannot start a counter");
	}
	return NULL;
}

static int target_id(const struct counter *counter)
{
	return MAX(counter->target.tid, counter->target.cpu);
}

/*
 * Context switches and migrations occur only in kernel mode. If that was denied, their count of
 * zero means nothing, so they are reported as not counted.
 */
static bool is_kernel_only(const struct event *event)
{
	const struct perf_event_attr *attr = &event->encodings.items->attr;
	return event->kernel_refused && attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		attr->config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

static size_t covered_cpus(const struct event *event)
{
	size_t count = 0;
	FOR_EACH(encoding, &event->encodings)
		count += encoding->cpus.count;
	return count;
}

/*
 * Adds one event of one target to `total`, and moves *next past its counters. Core types take turns
 * at counting a thread, but uncore PMUs count side by side, and are each scaled on their own.
 */
static struct error *read_event(struct counters *counters, size_t *next, struct total *total)
{
	const struct counter *first = &counters->open.items[*next];
	const struct event *event = &counters->events->events.items[first->event];
	struct counter_reading joined = { 0 };

	for (; *next < counters->open.count; ++*next) {
		struct counter *counter = &counters->open.items[*next];
		if (counter->event != first->event || target_id(counter) != target_id(first))
			break;
		struct counter_reading now;
		ssize_t size = read(counter->fd, &now, sizeof(now));
		if (size != sizeof(now))
			return error_errno(size < 0 ? errno : ENODATA, "cannot read a counter");
		if (event->is_cpu_wide)
			total_add(total, reading_since(now, counter->last));
		else
			joined = reading_join_cores(joined, reading_since(now, counter->last));
		counter->last = now;
	}
	total->is_partial = first->target.cpu < 0 && covered_cpus(event) < counters->online.count;
	if (is_kernel_only(event))
		joined.running = 0;
	if (!event->is_cpu_wide)
		total_add(total, joined);
	return NULL;
}

struct error *counters_read(struct counters *counters, bool per_target, count_row_vector *rows)
{
	const struct event *events = counters->events->events.items;

	for (size_t i = 0; !per_target && i < counters->events->events.count; i++)
		TRY(vector_push(rows, (struct count_row){ .event = &events[i], .id = -1 }));

	for (size_t next = 0; next < counters->open.count;) {
		const struct counter *counter = &counters->open.items[next];
		if (per_target)
			TRY(vector_push(rows, (struct count_row){ .event = &events[counter->event],
								  .id = target_id(counter) }));
		TRY(read_event(counters, &next,
			       &rows->items[per_target ? rows->count - 1 : counter->event].total));
	}
	return NULL;
}

// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/events/adapt.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "collector/events/open.h"
#include "collector/events/open_error.h"
#include "collector/events/resolve.h"
#include "libbase/clock.h"

/* The kernel silently raises a shorter period of a clock event to this many nanoseconds. */
#define MIN_CLOCK_PERIOD UINT64_C(10000)

/*
 * A timer interrupt costs far more than a counter overflow, especially in a virtual machine.
 * OProfile's usual period of 100,000 cycles would be 30 kHz, so a period that is converted from
 * cycles to nanoseconds is limited to 10 kHz.
 */
#define MIN_FALLBACK_PERIOD UINT64_C(100000)

/*
 * Returns the error of the first encoding that does not open. Its errnum is 0 if all of them open.
 */
static struct open_error probe_all(const struct event *event, const struct event_host *host)
{
	FOR_EACH(encoding, &event->encodings) {
		int cpu = encoding->cpus.items[0];
		int errnum = host->probe(&encoding->attr, cpu);
		if (errnum)
			return (struct open_error){ event->name, &encoding->attr, 0, cpu, errnum };
	}
	return (struct open_error){ 0 };
}

static uint64_t fallback_period(uint64_t cycles, const struct event_host *host)
{
	double nanoseconds = (double)cycles * (double)MILLISECOND / (double)host->cpu_khz();
	uint64_t period = (uint64_t)MIN(nanoseconds, (double)(INT64_MAX / 2));
	uint64_t shortest = MAX(MIN_FALLBACK_PERIOD, howmany(SECOND, host->max_sample_rate));
	return MAX(period, shortest);
}

static struct error *fall_back(struct event *event, const struct event_host *host)
{
	TRY(event_convert_to_cpu_clock(event));
	struct perf_event_attr *attr = &event->encodings.items[0].attr;
	if (!attr->freq && attr->sample_period)
		attr->sample_period = fallback_period(attr->sample_period, host);
	return NULL;
}

/*
 * The kernel validates only frequencies. It accepts a period that is too short and then throttles
 * the event, which drops samples.
 */
static struct error *check_rate(const struct event *event, const struct event_host *host)
{
	const struct perf_event_attr *attr = &event->encodings.items[0].attr;
	if (!attr->sample_period || (!attr->freq && !event_attr_is_clock(attr)))
		return NULL;

	uint64_t rate = attr->freq ? attr->sample_freq : SECOND / attr->sample_period;
	if (!attr->freq && attr->sample_period < MIN_CLOCK_PERIOD)
		return error_hint(
			error_usage("the period of %s is in nanoseconds, and the kernel's "
				    "shortest is %" PRIu64,
				    event->name, MIN_CLOCK_PERIOD),
			"a period of 1000000 gives 1000 samples a second");
	return rate > host->max_sample_rate
		       ? sample_rate_error(event->name, rate, host->max_sample_rate)
		       : NULL;
}

static struct error *adapt_event(struct event *event, const struct event_host *host,
				 bool *fell_back)
{
	TRY(check_rate(event, host));
	for (;;) {
		struct open_error open_error = probe_all(event, host);
		if (!open_error.errnum)
			return NULL;

		bool is_denied = open_error.errnum == EACCES || open_error.errnum == EPERM;
		if (is_denied && !open_error.attr->exclude_kernel && !event->kernel_required) {
			event->kernel_refused = true;
			FOR_EACH(encoding, &event->encodings)
				encoding->attr.exclude_kernel = encoding->attr.exclude_hv = 1;
		} else if (open_error_means_absent(open_error.errnum) &&
			   event_attr_is_cycles(open_error.attr) &&
			   !(open_error.attr->precise_ip && open_error.errnum == EOPNOTSUPP)) {
			*fell_back = true;
			TRY(fall_back(event, host));
		} else {
			return event_explain_open_error(open_error.name, open_error.attr,
							open_error.pid, open_error.cpu,
							open_error.errnum);
		}
	}
}

static bool has_duplicate(const struct event_list *list, const struct event *event)
{
	FOR_EACH(other, &list->events) {
		if (other != event && strcmp(other->name, event->name) == 0)
			return true;
	}
	return false;
}

struct error *event_list_adapt_to(struct event_list *list, const struct event_host *host)
{
	for (size_t i = 0; i < list->events.count;) {
		struct event *event = &list->events.items[i];
		TRY(adapt_event(event, host, &list->fell_back));
		if (!has_duplicate(list, event)) {
			i++;
			continue;
		}
		/* The event fell back to one that is in the list already, so drop it. */
		event_deinit(event);
		memmove(event, event + 1, (--list->events.count - i) * sizeof(*event));
	}
	return NULL;
}

struct error *event_list_adapt(struct event_list *list)
{
	struct event_host host = { event_probe, cpus_khz, perf_max_sample_rate() };
	return event_list_adapt_to(list, &host);
}

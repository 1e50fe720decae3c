// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/events/adapt.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "collector/events/open.h"
#include "collector/events/open_error.h"
#include "collector/events/resolve.h"
#include "libbase/clock.h"

#define MAX_PRECISION 3U

/* The kernel silently raises a shorter period of a clock event to this many nanoseconds. */
#define MIN_CLOCK_PERIOD UINT64_C(10000)

/*
 * A timer interrupt costs far more than a counter overflow, especially in a virtual machine.
 * OProfile's usual period of 100,000 cycles would be 30 kHz, so a period that is converted from
 * cycles to nanoseconds is limited to 10 kHz.
 */
#define MIN_FALLBACK_PERIOD UINT64_C(100000)

/* Whether the PMU lacks the event, or refuses one of its settings. */
static bool is_unsupported(int errnum)
{
	return errnum == EINVAL || open_error_means_absent(errnum);
}

/* Returns an errno value, or 0 after setting `attr` to what opened. */
static int probe_precision(struct perf_event_attr *attr, unsigned precision, int cpu,
			   const struct event_host *host)
{
	struct perf_event_attr trial = *attr;
	trial.precise_ip = precision & 3U;
	int errnum = host->probe(&trial, cpu);

	/* AMD takes precise samples with IBS, which refuses these bits. Intel's PEBS needs one. */
	if (precision && is_unsupported(errnum) && (trial.exclude_guest || trial.exclude_hv)) {
		trial.exclude_guest = trial.exclude_hv = 0;
		errnum = host->probe(&trial, cpu) ? errnum : 0;
	}
	if (!errnum)
		*attr = trial;
	return errnum;
}

static int probe_encoding(const struct event *event, struct event_encoding *encoding,
			  const struct event_host *host)
{
	struct perf_event_attr *attr = &encoding->attr;
	int cpu = encoding->cpus.items[0];
	if (!event->wants_max_precision)
		return probe_precision(attr, attr->precise_ip, cpu, host);

	for (unsigned precision = MAX_PRECISION; precision; precision--) {
		if (!probe_precision(attr, precision, cpu, host))
			return 0;
	}
	return probe_precision(attr, 0, cpu, host);
}

/*
 * Returns the first error, whose errnum is 0 if the event opens. If only some core types of a
 * hybrid CPU have the event, it keeps the encodings of those.
 */
static struct open_error probe_all(struct event *event, const struct event_host *host)
{
	struct open_error first = { 0 };
	size_t opened = 0;

	FOR_EACH(encoding, &event->encodings) {
		int errnum = probe_encoding(event, encoding, host);
		struct open_error error = { event->name, &encoding->attr, 0,
					    encoding->cpus.items[0], errnum };
		if (errnum && !is_unsupported(errnum))
			return error;
		if (errnum) {
			first = first.errnum ? first : error;
			continue;
		}
		struct event_encoding displaced = event->encodings.items[opened];
		event->encodings.items[opened++] = *encoding;
		*encoding = displaced;
	}
	if (!opened)
		return first;
	while (event->encodings.count > opened)
		vector_deinit(&event->encodings.items[--event->encodings.count].cpus);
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

static struct error *explain(const struct event *event, const struct open_error *error,
			     const struct event_host *host)
{
	struct perf_event_attr attr = *error->attr;
	int errnum = error->errnum;

	if (is_unsupported(errnum) && attr.sample_period && !attr.precise_ip) {
		struct perf_event_attr counter = attr;
		counter.freq = 0;
		counter.sample_period = 0;
		if (!host->probe(&counter, error->cpu))
			return error_hint(error_new("cannot sample %s: its PMU only counts it, or "
						    "refuses this rate",
						    event->name),
					  "'hotbin count' counts it");
	}

	if (errnum == EINVAL && !event->kernel_refused &&
	    (attr.exclude_user || attr.exclude_kernel)) {
		struct perf_event_attr in_all_modes = attr;
		in_all_modes.exclude_user = in_all_modes.exclude_kernel = 0;
		if (!host->probe(&in_all_modes, error->cpu))
			return error_hint(error_new("cannot open %s: its PMU cannot tell user mode "
						    "from kernel mode",
						    event->name),
					  "leave out the modifier u or k");
	}

	/* A PMU that cannot leave out kernel mode needs the permission that was denied at first. */
	if (errnum == EINVAL && event->kernel_refused && attr.type >= PERF_TYPE_MAX) {
		attr.exclude_kernel = 0;
		errnum = EACCES;
	}
	return event_explain_open_error(error->name, &attr, error->pid, error->cpu, errnum);
}

static struct error *adapt_event(struct event *event, const struct event_host *host,
				 bool *fell_back)
{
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
			return explain(event, &open_error, host);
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
	bool tracepoints_open = false;

	for (size_t i = 0; i < list->events.count;) {
		struct event *event = &list->events.items[i];
		TRY(check_rate(event, host));

		/* Closing a tracepoint waits for an RCU grace period, so only one is tried. */
		bool is_tracepoint = event->encodings.items->attr.type == PERF_TYPE_TRACEPOINT;
		if (!event->is_cpu_wide && !(is_tracepoint && tracepoints_open))
			TRY(adapt_event(event, host, &list->fell_back));
		tracepoints_open |= is_tracepoint && !event->encodings.items->attr.exclude_kernel;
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

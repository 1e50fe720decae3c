// SPDX-License-Identifier: GPL-3.0-or-later
/* Made-up machines, as a /sys in the working directory. */
#pragma once

#include "collector/events/cpus.h"
#include "collector/events/parse.h"
#include "tests/unit/support.h"

#define AUTO_EVENTS CLEANUP(event_list_deinit)

static inline void set_online(const char *cpus)
{
	write_text("sys/devices/system/cpu/online", cpus);
}

/* Four large cores and four small ones, with CPUs 1 and 6 offline. */
static inline void make_hybrid(void)
{
	set_online("0,2-5,7\n");
	write_text("sys/bus/event_source/devices/cpu_core/type", "4\n");
	write_text("sys/bus/event_source/devices/cpu_core/cpus", "0-3\n");
	write_text("sys/bus/event_source/devices/cpu_atom/type", "10\n");
	write_text("sys/bus/event_source/devices/cpu_atom/cpus", "4-7\n");
	write_text("sys/bus/event_source/devices/uncore_imc/type", "12\n");
	write_text("sys/bus/event_source/devices/uncore_imc/cpumask", "0\n");
}

/* Replaces `list`. The machine has two CPUs, unless the test has made another. */
static inline struct error *parse(struct event_list *list, const char *specs)
{
	AUTO_VECTOR cpu_vector online = { 0 };
	struct error *err = cpus_online("sys", &online);
	if (err)
		set_online("0-1\n");
	error_destroy(err);

	event_list_deinit(list);
	return event_list_parse(list, &(struct event_request){ .specs = &specs,
							       .spec_count = specs != NULL,
							       .sys = "sys" });
}

static inline const struct perf_event_attr *first_attr(const struct event_list *list)
{
	return &list->events.items[0].encodings.items[0].attr;
}

static inline void check_encoding(const struct event_encoding *encoding, uint32_t type,
				  uint64_t config, const char *cpu_list)
{
	AUTO_VECTOR cpu_vector cpus = { 0 };
	assert_ok(cpus_parse(cpu_list, &cpus));
	assert_int_equal(encoding->attr.type, type);
	assert_int_equal(encoding->attr.config, config);
	assert_int_equal(encoding->cpus.count, cpus.count);
	assert_memory_equal(encoding->cpus.items, cpus.items, cpus.count * sizeof(int));
}

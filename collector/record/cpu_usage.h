// SPDX-License-Identifier: GPL-3.0-or-later
/* How busy the CPUs are with anyone's work, by /proc/stat. */
#pragma once

#include "collector/events/event.h"

/* In milliseconds since the boot. Time that the hypervisor took is not busy. */
struct cpu_usage {
	uint64_t busy;
	uint64_t other;
};

/* Adds up `cpus` in the text of /proc/stat. */
struct cpu_usage cpu_usage_parse(const char *text, const cpu_vector *cpus);

/* All zeroes if it cannot be read. */
MUST_CHECK struct error *cpu_usage_read(const cpu_vector *cpus, struct cpu_usage *usage);

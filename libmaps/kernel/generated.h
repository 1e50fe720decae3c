// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Code that the kernel generated: BPF programs, trampolines and the like. Records give its exact
 * range and lifetime. For code that no record told of there is kallsyms, which gives no sizes;
 * root can ask for those of BPF programs.
 */
#pragma once

#include "libmaps/kernel/region.h"

/* What a PERF_RECORD_KSYMBOL says. */
struct kernel_code_report {
	struct runtime_addr start;
	uint32_t size;
	bool is_bpf;
	bool is_unload;
	const char *name;
};

/* Set `kallsyms`, which must outlive it, and zero the rest. */
struct kernel_generated {
	const char *kallsyms;
	bool has_system_wide_ksymbols; /* records tell of every task's loads, and not only of the
					  targets' */
	struct range_map reported;
	struct range_map listed;
	bool is_listed;
	uint64_t listed_at;  /* 0 if never */
	uint64_t changed_at; /* when the latest record arrived */
};

void kernel_generated_deinit(struct kernel_generated *generated);

/*
 * Reads the listing now if there may be BPF programs. Otherwise it is read at the first need, which
 * is too late for a program that has gone by then.
 */
MUST_CHECK struct error *kernel_generated_prepare(struct kernel_generated *generated);

/*
 * Call this with the present time as soon as a record arrives, and the next when its turn comes. A
 * load may be dated early and an unload late, so that two lifetimes at one address overlap. The
 * address then has no name until the later code is certain.
 */
void kernel_generated_expect(struct kernel_generated *generated, uint64_t time);
MUST_CHECK struct error *kernel_generated_apply(struct kernel_generated *generated,
						const struct kernel_code_report *report,
						uint64_t time);

/* Records were lost, so nothing that is known can be relied on. */
void kernel_generated_invalidate(struct kernel_generated *generated);

/* Gives NULL if nothing is known. The result lasts until the next call. */
MUST_CHECK struct error *kernel_generated_find(struct kernel_generated *generated,
					       struct runtime_addr address, uint64_t time,
					       const struct kernel_region **found);

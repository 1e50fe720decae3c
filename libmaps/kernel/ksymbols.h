// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Code that the kernel generated: BPF programs, trampolines and the like. Records give its exact
 * range and lifetime. For code that no record told of there is kallsyms, which gives no sizes;
 * root can ask for those of BPF programs.
 */
#pragma once

#include "libmaps/kernel/region.h"

/* What a PERF_RECORD_KSYMBOL says. */
struct ksymbol_event {
	struct runtime_addr start;
	uint32_t size;
	bool is_bpf;
	bool is_unload;
	const char *name;
};

/* Set `kallsyms`, which must outlive it, and zero the rest. */
struct kernel_ksymbols {
	const char *kallsyms;
	bool has_system_wide_ksymbols; /* records tell of every task's loads, and not only of the
					  targets' */
	struct range_map reported;
	struct range_map listed;
	bool is_listed;
	uint64_t listed_at;  /* 0 if never */
	uint64_t changed_at; /* when the latest record arrived */
};

void kernel_ksymbols_deinit(struct kernel_ksymbols *generated);

/*
 * Reads the listing now if there may be BPF programs. Otherwise it is read at the first need, which
 * is too late for a program that has gone by then.
 */
MUST_CHECK struct error *kernel_ksymbols_prepare(struct kernel_ksymbols *generated);

/*
 * Call this with the present time as soon as a record arrives, and the next when its turn comes. A
 * load may be dated early and an unload late, so that two lifetimes at one address overlap. The
 * address then has no name until the later code is certain.
 */
void kernel_ksymbols_expect(struct kernel_ksymbols *generated, uint64_t time);
MUST_CHECK struct error *kernel_ksymbols_apply(struct kernel_ksymbols *generated,
					       const struct ksymbol_event *report, uint64_t time);

/* Records were lost, so nothing that is known can be relied on. */
void kernel_ksymbols_invalidate(struct kernel_ksymbols *generated);

/* Gives NULL if nothing is known. The result lasts until the next call. */
MUST_CHECK struct error *kernel_ksymbols_find(struct kernel_ksymbols *generated,
					      struct runtime_addr address, uint64_t time,
					      const struct kernel_region **found);

// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Symbols for code that the kernel generates: BPF programs, trampolines and the like.
 * PERF_RECORD_KSYMBOL gives its exact range and lifetime. Code without such a record is found in
 * kallsyms (the "listing"), which gives no sizes; root can query those of BPF programs.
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

/* All zeroes is empty, except that `kallsyms` must be set to a path that outlives this. */
struct kernel_ksymbols {
	const char *kallsyms;
	bool has_system_wide_ksymbols; /* records cover all tasks, not only the targets */
	struct range_map reported;     /* from records */
	struct range_map listed;       /* from kallsyms */
	bool is_listed;
	uint64_t listed_at;  /* 0 if never */
	uint64_t changed_at; /* when the latest record arrived */
};

void kernel_ksymbols_deinit(struct kernel_ksymbols *ksymbols);

/*
 * Reads kallsyms now if there may be BPF programs. Otherwise it is read on first use, which is too
 * late for a program that has been unloaded by then.
 */
MUST_CHECK struct error *kernel_ksymbols_prepare(struct kernel_ksymbols *ksymbols);

/*
 * Call kernel_ksymbols_expect() with the current time as soon as a record arrives, and
 * kernel_ksymbols_apply() when the record is processed in time order. A load may be dated early and
 * an unload late, so two lifetimes at one address can overlap. The address then has no name until
 * the later code is certain to be there.
 */
void kernel_ksymbols_expect(struct kernel_ksymbols *ksymbols, uint64_t time);
MUST_CHECK struct error *kernel_ksymbols_apply(struct kernel_ksymbols *ksymbols,
					       const struct ksymbol_event *event, uint64_t time);

/* Discards everything, because records were lost. */
void kernel_ksymbols_invalidate(struct kernel_ksymbols *ksymbols);

/* Gives NULL if nothing is known. The result lasts until the next call. */
MUST_CHECK struct error *kernel_ksymbols_find(struct kernel_ksymbols *ksymbols,
					      struct runtime_addr address, uint64_t time,
					      const struct kernel_region **found);

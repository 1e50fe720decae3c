// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The calls between the functions of one binary: how often each function was entered, and how often
 * each indirect call reached it. Every double here is a frequency: see frequency_estimate().
 */
#pragma once

#include "report/export/target.h"
#include "report/frequency/blocks.h"

struct callee {
	struct elf_vaddr start;
	const char *name; /* NULL unless it has samples, and so a profile */
	uint64_t samples;
	double entries;	     /* by its own samples */
	double direct_calls; /* by those of its callers */
};

struct call_target {
	struct call_target_key {
		struct elf_vaddr call;
		struct elf_vaddr callee;
	} key;
	const char *name; /* the callee's */
	double frequency;
};

/* Starts as all zeroes. */
struct calls {
	TABLE(struct elf_vaddr, struct callee) callees;
	TABLE(struct elf_vaddr, struct indirect_call) indirect;
	TABLE(struct call_target_key, struct call_target) targets; /* of the indirect calls */
};

void calls_deinit(struct calls *calls);

/* Notes the calls that the decoded function makes, tail calls included. */
MUST_CHECK struct error *calls_add_caller(struct calls *calls, const struct blocks *blocks);

/* Notes all of `callee` but its `direct_calls`. */
MUST_CHECK struct error *calls_add_callee(struct calls *calls, struct callee callee);

/* These two are for when all functions have been added. Without stacks, `targets` stays empty. */
double callee_entries(const struct callee *callee);
MUST_CHECK struct error *calls_find_targets(struct calls *calls,
					    const struct export_target *target);

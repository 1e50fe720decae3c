// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * On a CPU with a link register, a function that has not set up a frame has its caller only there,
 * and a step by frame pointer or along the callchain would skip that caller. This decides how to
 * leave the innermost frame, or one that a signal interrupted, so that no caller is skipped.
 *
 * Where the row does not tell, the register's value does: it is either the return address, or left
 * over from a call that the function made itself, and then it points into that function.
 */
#pragma once

#include "collector/pipeline/code_cache.h"
#include "collector/pipeline/record.h"
#include "libstack/unwinder.h"

struct leaf_frame {
	struct code_cache *cache;
	const struct process *process;
	uint64_t time;
	const struct unwinder *unwinder;
	const struct code *code;
};

struct leaf_step {
	const struct cfi_row *row;
	bool skips_caller; /* the sample lacks the register, so the row leads past the caller */
};

MUST_CHECK struct error *link_register_choose_step(const struct leaf_frame *leaf,
						   struct leaf_step *step);

/*
 * The kernel starts a signal handler with the vDSO's trampoline in the link register. The vDSO
 * calls nothing outside itself, so where an import lacks its bytes, this gives a caller there the
 * row of the trampoline.
 */
MUST_CHECK struct error *link_register_check_caller(struct code_cache *cache, const struct cpu *cpu,
						    struct code *code);

/* Fails if the register is not known, as in any caller. */
MUST_CHECK bool link_register_call_site(const struct unwinder *unwinder, struct runtime_addr *call);

/* The same for a sample in the kernel. It also fails while the register has the user's value. */
MUST_CHECK bool link_register_kernel_call_site(const struct sample *sample,
					       struct runtime_addr *call);

/* The bits that a return address in this process may use for a signature. */
uint64_t link_register_signature_mask(const struct cpu *cpu, const struct process *process);

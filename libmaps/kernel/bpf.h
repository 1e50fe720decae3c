// SPDX-License-Identifier: GPL-3.0-or-later
/* Queries the kernel's BPF programs, which requires CAP_SYS_ADMIN. */
#pragma once

#include "libbase/address.h"
#include "libbase/error.h"
#include "libbase/table.h"

struct bpf_function {
	struct runtime_addr start;
	uint64_t size;
};

typedef TABLE(struct runtime_addr, struct bpf_function) bpf_function_table;

/* False only if the kernel says that there is none. */
bool bpf_may_have_programs(void);

/* Adds the JIT-compiled functions of all loaded programs. */
MUST_CHECK struct error *bpf_list_functions(bpf_function_table *functions);

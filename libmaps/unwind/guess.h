// SPDX-License-Identifier: GPL-3.0-or-later
/* What a function's name and code say about its frame, where unwind data is silent or wrong. */
#pragma once

#include "libmaps/elf/file.h"
#include "libmaps/unwind/cpu.h"

/* For code of which nothing at all is known, such as a JIT's. */
extern const struct rule rule_frame_pointer;

struct code_place {
	const struct elf_file *file; /* NULL if it can no longer be trusted */
	const struct cpu *cpu;	     /* NULL if it gets only the kernel's chain */
	struct link_addr address;
	bool is_caller; /* the address is within a call, and not at the start of an instruction */
	struct image_function function; /* all zeroes if none is known */
};

/* Fills in a zeroed rule for code that has no unwind data. */
void guess_rule(const struct code_place *place, struct rule *rule);

/*
 * Fills in a zeroed rule for a return address that is `words` above the stack pointer. With
 * `has_saved_link`, the caller's frame pointer is in the word below it.
 */
void guess_unlinked(struct rule *rule, const struct cpu *cpu, int words, bool has_saved_link);

/* Amends a rule by what is known about the start-up code of C libraries and of Go. */
void guess_by_name(const char *name, struct rule *rule);

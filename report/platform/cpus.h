// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * What reports know about each instruction set. To add one, add a row to the table in cpus.c, and
 * its classes of instructions to instructions.c.
 */
#pragma once

#include <stdint.h>

#include "report/platform/instructions.h"

struct report_cpu {
	uint16_t machine;	   /* ELF's e_machine */
	const char *uname_pattern; /* a glob for what `uname -m` prints */
	const char *oprofile_name; /* for the XML's cputype; NULL if that is uname's */
	int address_digits;

	const char *bfd_name;	    /* as for `objdump -m` */
	const char *bfd_intel_name; /* the same with Intel's syntax, or NULL */
	const char *bfd_format;	    /* as objdump prints it */

	const struct instruction_class *instructions;
};

/* Both return NULL for a CPU that is not in the table. */
const struct report_cpu *report_cpu_by_machine(uint16_t machine);
const struct report_cpu *report_cpu_by_uname(const char *architecture);

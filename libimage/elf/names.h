// SPDX-License-Identifier: GPL-3.0-or-later
/* Gathers a binary's functions from every source that has them. */
#pragma once

#include "libimage/elf/file.h"
#include "libimage/elf/functions.h"

/* Set the first three members, and zero the rest. The caller owns the results, even on failure. */
struct elf_names {
	const char *path; /* these two as in struct debug_search */
	const char *root;
	bool is_vdso;

	struct functions functions; /* indexed */
	struct error *problem;	    /* the first reason why names are missing, or NULL */
};

/* A damaged source is a problem, and the others are still used. Fails only for lack of memory. */
MUST_CHECK struct error *names_gather(struct elf_names *names, struct elf_file *file);

// SPDX-License-Identifier: GPL-3.0-or-later
/* Gathers a binary's functions from every source that has them. */
#pragma once

#include "libimage/elf/file.h"
#include "libimage/elf/symbols.h"

/* The caller owns the results, which start as zeroes, even on failure. */
struct elf_names {
	/* These three are as in struct debug_search. */
	const char *path;
	const int *candidates;
	size_t candidate_count;
	bool is_vdso;
	struct symbol_observer observer;

	struct functions functions; /* indexed */
	struct buffer ada_units;    /* as ada_units_list() gives them, with a NUL; or empty */
	struct error *problem;	    /* the first reason why names are missing, or NULL */
	bool lacks_debug_file;	    /* and that is the reason */
};

/* A damaged source is a problem, and the others are still used. Fails only for lack of memory. */
MUST_CHECK struct error *names_gather(struct elf_names *names, struct elf_file *file);

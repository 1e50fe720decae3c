// SPDX-License-Identifier: GPL-3.0-or-later
/* Chooses among several names for the same code. */
#pragma once

#include <string.h>

#include "libbase/macros.h"

/* From the best to the worst. */
enum alias_rank {
	ALIAS_GLOBAL,
	ALIAS_WEAK,
	ALIAS_LOCAL,
	ALIAS_OBSOLETE, /* kept only for old programs, as `cfree` is beside `free` */
	ALIAS_INDIRECT, /* an IFUNC: the code is only the resolver for this name */
	ALIAS_LABEL,	/* a label, such as an STT_NOTYPE symbol; it need not be a function */
};

/* Orders names of equal rank. Negative if `a` is the one that a programmer is likelier to know. */
static inline int alias_compare(const char *a, const char *b)
{
	int order = COMPARE(strspn(a, "_"), strspn(b, "_"));
	if (!order)
		order = COMPARE(strlen(a), strlen(b));
	return order ? order : strcmp(a, b);
}

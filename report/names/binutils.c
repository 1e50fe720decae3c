// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/names/binutils.h"

#include <bfd.h>

/* From libiberty's demangle.h, which distributions install in different places or not at all. */
enum {
	DMGL_PARAMS = 1 << 0,
	DMGL_ANSI = 1 << 1,
	DMGL_NO_RECURSE_LIMIT = 1 << 18,
};

char *binutils_demangle(const char *name, bool unlimited)
{
	return bfd_demangle(NULL, name,
			    DMGL_PARAMS | DMGL_ANSI | (unlimited ? DMGL_NO_RECURSE_LIMIT : 0));
}

// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Recognizes the manglings that libiberty decodes. Its decoders accept names that their compiler
 * never made, so each gets only those that bear its mark.
 */
#pragma once

#include <stddef.h>

#include "report/names/binutils.h"

struct mangled_name {
	enum binutils_mangling mangling;
	size_t length; /* the rest is a suffix, such as ".cold", that the decoder would not keep */
};

/* `ada_units` is that of the name's image: see struct profile_image. */
MUST_CHECK bool mangling_recognize(const char *name, const char *ada_units,
				   struct mangled_name *mangled);

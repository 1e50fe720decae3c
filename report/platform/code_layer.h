// SPDX-License-Identifier: GPL-3.0-or-later
/* Tells a program's own code from the layers of system software below it. */
#pragma once

#include "libsession/profile.h"

/* From the bottom up. A function in a higher layer tells more about what the program was doing. */
enum code_layer {
	LAYER_KERNEL,
	LAYER_C_LIBRARY,	/* with the vDSO */
	LAYER_SYSTEM_LIBRARY,	/* the other libraries under /lib and /usr/lib */
	LAYER_VIRTUAL_MACHINE,	/* its services, such as locks and garbage collection */
	LAYER_STANDARD_LIBRARY, /* the part that is written in Python or Java */
	LAYER_PROGRAM,
};

/* This goes by the path alone, so a program that is installed under /usr/lib is a library. */
enum code_layer image_layer(const struct profile *profile, const struct profile_image *image);

/* The layer of an interpreted or JIT-compiled function, by its raw name. */
enum code_layer jit_function_layer(const char *name);

// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/platform/code_layer.h"

#include <fnmatch.h>

/* In a table of these, the first match counts. The last has no pattern, and is the default. */
struct layer_rule {
	const char *pattern;
	enum code_layer layer;
};

static const struct layer_rule path_rules[] = {
	{ "*/libc.so*", LAYER_C_LIBRARY },
	{ "*/libc-2.*.so", LAYER_C_LIBRARY },
	{ "*/libpthread[.-]*", LAYER_C_LIBRARY },
	{ "*/ld-musl-*", LAYER_C_LIBRARY },

	/* Runtimes are often installed outside the system's directories. */
	{ "*/libjvm.so", LAYER_VIRTUAL_MACHINE },
	{ "*/libjava.so", LAYER_SYSTEM_LIBRARY },
	{ "*/libnet.so", LAYER_SYSTEM_LIBRARY },
	{ "*/libnio.so", LAYER_SYSTEM_LIBRARY },
	{ "*/python3*/lib-dynload/*", LAYER_SYSTEM_LIBRARY },

	{ "/lib/*", LAYER_SYSTEM_LIBRARY },
	{ "/lib32/*", LAYER_SYSTEM_LIBRARY },
	{ "/lib64/*", LAYER_SYSTEM_LIBRARY },
	{ "/usr/lib/*", LAYER_SYSTEM_LIBRARY },
	{ "/usr/lib32/*", LAYER_SYSTEM_LIBRARY },
	{ "/usr/lib64/*", LAYER_SYSTEM_LIBRARY },
	{ NULL, LAYER_PROGRAM },
};

static const struct layer_rule name_rules[] = {
	/* The program itself may be installed as a package. */
	{ "py::*-packages/*", LAYER_PROGRAM },
	{ "py::*/lib*/python3.*/*", LAYER_STANDARD_LIBRARY },
	{ "py::*:<frozen *>", LAYER_STANDARD_LIBRARY },

	{ "java.*", LAYER_STANDARD_LIBRARY },
	{ "jdk.*", LAYER_STANDARD_LIBRARY },
	{ "sun.*", LAYER_STANDARD_LIBRARY },
	{ NULL, LAYER_PROGRAM },
};

static enum code_layer match(const struct layer_rule *rule, const char *text)
{
	while (rule->pattern && fnmatch(rule->pattern, text, 0) != 0)
		rule++;
	return rule->layer;
}

enum code_layer image_layer(const struct profile *profile, const struct profile_image *image)
{
	switch (image->kind) {
	case IMAGE_KERNEL:
	case IMAGE_MODULE:
		return LAYER_KERNEL;
	case IMAGE_VDSO:
		return LAYER_C_LIBRARY;
	case IMAGE_FILE:
		return match(path_rules, profile_text(profile, image->path));
	default:
		return LAYER_PROGRAM;
	}
}

enum code_layer jit_function_layer(const char *name)
{
	return match(name_rules, name);
}

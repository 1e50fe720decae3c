// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/platform/library_source.h"

#include <fnmatch.h>

#include "libbase/macros.h"

/* A leading '*' allows for a sysroot, or a toolchain in a home directory. */
static const char *const patterns[] = {
	/* C and C++ */
	"*/usr/include/*",
	"*/usr/local/include/*",
	"*/include/c++/*",
	"*/lib*/gcc/*/include/*",
	"*/lib*/clang/*/include/*",

	/* Rust */
	"/rustc/*",
	"/rust/deps/*",
	"/usr/src/rustc-*",
	"*/lib/rustlib/*",
	"*/.cargo/registry/*",

	/* Go */
	"/usr/lib/go*/src/*",
	"/usr/share/go*/src/*",
	"/usr/local/go/src/*",
	"*/pkg/mod/*",
};

bool is_library_source(const char *path)
{
	for (size_t i = 0; i < ARRAY_COUNT(patterns); i++) {
		if (fnmatch(patterns[i], path, 0) == 0)
			return true;
	}
	return false;
}

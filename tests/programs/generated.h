// SPDX-License-Identifier: GPL-3.0-or-later
/* Runs code in anonymous memory, as a JIT compiler does, on any architecture. */
#pragma once

#include <sys/mman.h>

#include "burn.h"

extern const char movable_start[] __asm__("__start_movable");
extern const char movable_end[] __asm__("__stop_movable");

/* Only copies of this run. It refers to nothing, so they work at any address. */
__attribute__((section("movable"))) static DISTINCT void decoy_original(void)
{
	spin();
}

static inline char *map_code_at(void *address, size_t size, int flags)
{
	char *code = mmap(address, size, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
	REQUIRE(code == address);
	return code;
}

static inline void burn_at(char *code, unsigned milliseconds)
{
	size_t size = (uintptr_t)movable_end - (uintptr_t)movable_start;
	memcpy(code, movable_start, size);
	__builtin___clear_cache(code, code + size);
	REPEAT_FOR(milliseconds)
		((void (*)(void))code)();
}

// SPDX-License-Identifier: GPL-3.0-or-later
/* Runs code in anonymous memory, as a JIT compiler does, on any architecture. */
#pragma once

#include <sys/mman.h>

#include "burn.h"

extern const char movable_start[] __asm__("__start_movable");
extern const char movable_end[] __asm__("__stop_movable");

/* Only copies of this run. It refers to nothing, so they work at any address. */
#define MOVABLE __attribute__((section("movable"))) static DISTINCT

#ifdef PAGE_FAULTS

MOVABLE void decoy_original(const volatile char *page)
{
	(void)*page;
}

static INLINE void burn_in_copy(const char *code, unsigned count)
{
	for (char *page = NULL; (page = next_page(page, count--));)
		((void (*)(const volatile char *))code)(page);
}

#else

MOVABLE void decoy_original(void)
{
	spin();
}

static INLINE void burn_in_copy(const char *code, unsigned milliseconds)
{
	REPEAT_FOR(milliseconds)
		((void (*)(void))code)();
}

#endif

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
	burn_in_copy(code, milliseconds);
}

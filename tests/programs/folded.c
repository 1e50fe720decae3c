// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Functions with identical code, of which only `really_called` and `static_called` run. Each of
 * those, and `aliased`, takes a page fault for each page of its own memory. Also valid C++.
 */
#include <stddef.h>
#include <sys/mman.h>

#define PAGE 4096
#define KEEP __attribute__((noipa))

static inline __attribute__((always_inline)) void touch(volatile char *pages, size_t count)
{
	for (size_t i = 0; i < count; i++)
		pages[i * PAGE] = 1;
}

#define TOUCHER(name, count)         \
	KEEP void name(char *pages)  \
	{                            \
		touch(pages, count); \
	}

TOUCHER(never_called, 100)
TOUCHER(really_called, 100)
static TOUCHER(static_unused, 110) static TOUCHER(static_called, 110)

	TOUCHER(crowd_a, 120) TOUCHER(crowd_b, 120) TOUCHER(crowd_c, 120) TOUCHER(crowd_d, 120)
		TOUCHER(crowd_e, 120) TOUCHER(crowd_f, 120)

#ifdef __cplusplus
			struct aliased {
	KEEP aliased(char *pages);
};

aliased::aliased(char *pages)
{
	touch(pages, 130);
}
#else
			TOUCHER(aliased, 130) void __libc_aliased(char *pages)
				__attribute__((alias("aliased")));
void aliased64(char *pages) __attribute__((alias("aliased")));
void weak_name_of_aliased(char *pages) __attribute__((weak, alias("aliased")));
#endif

static char *fresh_pages(void)
{
	return (char *)mmap(NULL, 130 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);
}

int main(int argc, char **argv)
{
	if (argc > 1) {
		never_called(argv[1]);
		static_unused(argv[1]);
	}
	really_called(fresh_pages());
	static_called(fresh_pages());
	crowd_f(fresh_pages());
	(aliased(fresh_pages()));
	return 0;
}

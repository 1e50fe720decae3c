// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Functions with identical code, of which only `really_called` and `static_called` run. Each of
 * those, and `aliased`, takes a page fault for each page of its own memory. Also valid C++.
 */
#include <stddef.h>
#include <sys/mman.h>

#define PAGE 65536 /* no machine has larger ones */

#if __has_attribute(noipa)
#define UNTOUCHED __attribute__((noipa))
#else
#define UNTOUCHED __attribute__((noinline))
#endif

static inline __attribute__((always_inline)) void touch(volatile char *pages, size_t count)
{
	for (size_t i = 0; i < count; i++)
		pages[i * PAGE] = 1;
}

/* The declaration at the end takes the semicolon. */
#define TOUCHER(linkage, name, count)            \
	linkage void name(char *pages);          \
	linkage UNTOUCHED void name(char *pages) \
	{                                        \
		touch(pages, count);             \
	}                                        \
	struct name##_end

TOUCHER(extern, never_called, 100);
TOUCHER(extern, really_called, 100);
TOUCHER(static, static_unused, 110);
TOUCHER(static, static_called, 110);

TOUCHER(extern, crowd_a, 120);
TOUCHER(extern, crowd_b, 120);
TOUCHER(extern, crowd_c, 120);
TOUCHER(extern, crowd_d, 120);
TOUCHER(extern, crowd_e, 120);
TOUCHER(extern, crowd_f, 120);

#ifdef __cplusplus
struct aliased {
	UNTOUCHED aliased(char *pages);
};

aliased::aliased(char *pages)
{
	touch(pages, 130);
}
#else
TOUCHER(extern, aliased, 130);
void __libc_aliased(char *pages) __attribute__((alias("aliased")));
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

// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Sleeps for argv[1] milliseconds in each shape of frame that compilers make. With no argument, it
 * stops for its tracer and does not sleep. It is valid C++ too, and then also sleeps in a handler.
 */
#include "burn.h"

#include <alloca.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>

static int milliseconds;
static volatile int one = 1;

#if defined(OWN_WRAPPER) && defined(__x86_64__)
/* As in a C library that is built with frame pointers. */
static DISTINCT void own_poll(void)
{
	long result = SYS_poll;
	KEEP(__builtin_frame_address(0));
	__asm__ volatile("syscall"
			 : "+a"(result)
			 : "D"(0L), "S"(0L), "d"((long)milliseconds)
			 : "rcx", "r11", "memory");
}
#define POLL() own_poll()
#else
#define POLL() poll(NULL, 0, milliseconds)
#endif

#define SLEEP()          \
	do {             \
		POLL();  \
		KEEP(0); \
	} while (0)

static DISTINCT void in_plain(void)
{
	char local[100];
	KEEP(local);
	SLEEP();
}

static DISTINCT long takes_many(long a, long b, long c, long d, long e, long f, long g, long h,
				long i)
{
	return a + b + c + d + e + f + g + h + i;
}

/* gcc removes the arguments only after the sleep. */
static DISTINCT void in_arguments(void)
{
	KEEP(takes_many(1, 2, 3, 4, 5, 6, 7, one, 9));
	SLEEP();
	KEEP(takes_many(1, 2, 3, 4, 5, 6, 7, 8, one));
}

static DISTINCT void in_probed(void)
{
	char local[40000];
	KEEP(local);
	SLEEP();
}

static DISTINCT void in_shrink_wrapped(int is_needed)
{
	if (!is_needed)
		return;
	SLEEP();
	KEEP(is_needed);
}

static DISTINCT __attribute__((cold)) void rarely(void)
{
	KEEP(0);
}

static DISTINCT void in_cold(void)
{
	char local[40];
	if (one) {
		rarely();
		SLEEP();
	}
	KEEP(local);
	KEEP(getpid());
}

static DISTINCT __attribute__((noreturn)) void give_up(long a, long b, long c, long d, long e,
						       long f, long g)
{
	_exit((int)(a + b + c + d + e + f + g));
}

/* A case may follow the call that never removes its arguments. */
static DISTINCT void in_switch(const char *program)
{
	for (;; program++) {
		switch (*program) {
		case 'a':
			KEEP(takes_many(1, 2, 3, 4, 5, 6, 7, 8, one));
			break;
		case 'b':
			give_up(1, 2, 3, 4, 5, 6, one);
		case 'c':
			SLEEP();
			break;
		case 'd':
			KEEP(getpid());
			break;
		case 'e':
			KEEP(getppid());
			break;
		case 'f':
			KEEP(getuid());
			break;
		default:
			return;
		}
	}
}

/* Zeroes the stack that the next callee will use, so that it holds no stale return address. */
static DISTINCT void clear_stack(void)
{
	char below[512];
	memset(below, 0, sizeof(below));
	KEEP(below);
}

static DISTINCT void in_aligned(void)
{
	char local[64] __attribute__((aligned(32)));
	KEEP(local);
	SLEEP();
}

/* The second call's buffer holds the frames of the first, which look as good as live ones. */
static DISTINCT void in_alloca(size_t size, int sleeps)
{
	if (size)
		KEEP(alloca(size));
	if (sleeps)
		SLEEP();
	KEEP(getpid());
}

static DISTINCT void leaves_stale_frames(int depth) // NOLINT(misc-no-recursion)
{
	if (depth)
		leaves_stale_frames(depth - 1);
	else
		in_alloca(0, 0);
	KEEP(0);
}

#ifdef __cplusplus
static DISTINCT void throws(void)
{
	if (one)
		throw 1;
}

static DISTINCT void in_handler(void)
{
	try {
		throws();
	} catch (int) {
		SLEEP();
	}
	KEEP(getpid());
}
#endif

int main(int argc, char **argv)
{
	char padding[64] = { 0 }; /* between the return addresses of in_aligned() and of main() */

	KEEP(padding);
	if (argc > 1)
		milliseconds = (int)number(argv[1]);
	else
		raise(SIGSTOP);
	in_plain();
	in_arguments();
	in_probed();
	in_shrink_wrapped(0);
	in_shrink_wrapped(1);
	in_cold();
	in_switch("acdef");
	clear_stack();
	in_aligned();
	leaves_stale_frames(8);
	in_alloca(400, 1);
#ifdef __cplusplus
	in_handler();
#endif
	_exit(0);
}

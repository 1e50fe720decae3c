// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Usage: stacks SCENE MS. main() calls the function named SCENE, beneath which the time is spent.
 * Build it with -fno-optimize-sibling-calls and -fno-builtin, so that every call here is made.
 */
#include "burn.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum {
	DEPTH = 300,
	BATCH = 2000,
#ifdef __aarch64__
	PAGE = 65536 /* the largest that a kernel may have */
#else
	PAGE = 4096
#endif
};

static unsigned duration;

/* A 32-bit vDSO can be read only while its process lives. */
static INLINE void await_collector(void)
{
	if (sizeof(void *) == 4)
		usleep(800000);
}

static BURNER(decoy_before)
static BURNER(alpha)
static BURNER(decoy_after)

static DISTINCT void plain(void)
{
	alpha(duration);
}

static DISTINCT int compare(const void *a, const void *b)
{
	alpha(duration);
	return *(const int *)a - *(const int *)b;
}

static DISTINCT void sorting(void)
{
	int pair[] = { 2, 1 };
	qsort(pair, 2, sizeof(*pair), compare);
}

static DISTINCT void frame_20k(void)
{
	char frame[20000] = { 0 };
	KEEP(frame);
	alpha(duration);
}

static DISTINCT void frame_100k(void)
{
	char frame[100000] = { 0 };
	KEEP(frame);
	plain();
}

/* The kernel's copy of a stack ends at the first page that was never touched. */
static DISTINCT void untouched(void)
{
	char frame[30000];
	KEEP(frame);
	plain();
}

/* Its rule needs a DWARF expression. */
static DISTINCT void realigned(void)
{
	_Alignas(256) char fixed[8];
	char varying[duration % 64 + 1]; // NOLINT(clang-diagnostic-vla)
	KEEP(fixed);
	KEEP(varying);
	alpha(duration);
}

static DISTINCT void descend(unsigned levels)
{
	if (levels > 1)
		descend(levels - 1);
	else
		alpha(duration);
}

static DISTINCT void deep(void)
{
	descend(DEPTH);
}

/* Its call is its last instruction, so the return address lies outside it. */
static DISTINCT _Noreturn void last_words(void)
{
	alpha(duration);
	_exit(0);
}

static DISTINCT void no_return(void)
{
	last_words();
}

static DISTINCT void handler(int signal_number)
{
	(void)signal_number;
	alpha(duration);
}

static INLINE void take_signal(int flags)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_SIGINFO | flags };
	REQUIRE(sigaction(SIGUSR1, &action, NULL) == 0);
	kill(getpid(), SIGUSR1);
}

static DISTINCT void signalled(void)
{
	await_collector();
	take_signal(0);
}

static DISTINCT void other_stack(void)
{
	static char room[128 * 1024];
	REQUIRE(sigaltstack(&(stack_t){ .ss_sp = room, .ss_size = sizeof(room) }, NULL) == 0);
	take_signal(SA_ONSTACK);
}

static DISTINCT void *worker(void *unused)
{
	alpha(duration);
	return unused;
}

static DISTINCT void threads(void)
{
	pthread_t others[2];
	for (size_t i = 0; i < 2; i++)
		REQUIRE(pthread_create(&others[i], NULL, worker, NULL) == 0);
	alpha(duration);
	for (size_t i = 0; i < 2; i++)
		REQUIRE(pthread_join(others[i], NULL) == 0);
}

/* During vfork(), the return address is in a register. */
static DISTINCT void vforking(void)
{
	for (int i = 0; i < 200; i++) {
		// NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork)
		pid_t child = vfork();
		if (child == 0)
			_exit(0);
		REQUIRE(waitpid(child, NULL, 0) == child);
	}
}

/* Timers seldom hit a stub on some CPUs, so this faults there, by unmapping other code. */
static DISTINCT __attribute__((aligned(PAGE))) void stubs(void)
{
	extern char __executable_start[], etext[];
	int (*volatile advise_without_stub)(void *, size_t, int) = dlsym(RTLD_DEFAULT, "madvise");
	char *here = (char *)stubs;

	for (int i = 0; i < 50; i++) {
		advise_without_stub(__executable_start, (size_t)(here - __executable_start),
				    MADV_DONTNEED);
		advise_without_stub(here + PAGE, (size_t)(etext - here - PAGE), MADV_DONTNEED);
		KEEP(abs(i));
	}
}

/* It keeps the stubs off that page, should the linker put them last. */
__attribute__((aligned(PAGE))) static BURNER(decoy_padding)

/* It saves and restores every register, and does nothing else. */
static DISTINCT void all_prologue(void)
{
	__builtin_unwind_init(); // NOLINT(bugprone-signal-handler)
	KEEP(0);
}

static DISTINCT void prologues(void)
{
	REPEAT_FOR(duration)
		for (int i = 0; i < 100 * BATCH; i++)
			all_prologue();
}

static DISTINCT void leaf(void)
{
	spin();
}

static DISTINCT void mid(void)
{
	REPEAT_FOR(duration)
		leaf();
}

static DISTINCT void clocks(void)
{
	struct timespec now;
	await_collector();
	REPEAT_FOR(duration)
		for (int i = 0; i < BATCH; i++)
			clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

static DISTINCT void system_calls(void)
{
	REPEAT_FOR(duration)
		for (int i = 0; i < BATCH; i++)
			getppid();
}

/* The fault is at its first instruction, which must not be taken for a return address. */
static DISTINCT void touch(volatile char *page)
{
	*page = 1;
}

static DISTINCT void page_faults(void)
{
	size_t size = (size_t)getpagesize();
	char *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	REQUIRE(page != MAP_FAILED);
	REPEAT_FOR(duration) {
		touch(page);
		REQUIRE(madvise(page, size, MADV_DONTNEED) == 0);
	}
}

static INLINE void inner(void)
{
	alpha(duration);
	KEEP(0);
}

static INLINE void outer(void)
{
	inner();
	KEEP(0);
}

static DISTINCT void inlining(void)
{
	outer();
}

#define SCENE(name)         \
	{                   \
#name, name \
	}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {
		SCENE(plain),	    SCENE(sorting),  SCENE(frame_20k), SCENE(frame_100k),
		SCENE(realigned),   SCENE(deep),     SCENE(no_return), SCENE(signalled),
		SCENE(other_stack), SCENE(threads),  SCENE(vforking),  SCENE(stubs),
		SCENE(prologues),   SCENE(mid),	     SCENE(clocks),    SCENE(system_calls),
		SCENE(page_faults), SCENE(inlining), SCENE(untouched),
	};

	REQUIRE(argc == 3);
	duration = number(argv[2]);
	for (size_t i = 0; i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (strcmp(argv[1], scenes[i].name) == 0) {
			scenes[i].play();
			return 0;
		}
	}
	return EXIT_FAILURE;
}

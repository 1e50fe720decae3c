// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A small JIT compiler. Usage: jit ORDER..., where an order is a word and up to two arguments.
 * Code lies in numbered pages, at the same addresses in every process.
 *
 *   dump VERSION FLAGS   announce in ./jit-PID.dump       map MODE        or in the perf map
 *   hold, flush          buffer announcements, as stdio   say TEXT        add text to the file
 *   write PAGE           fill a page with code            protect PAGE    make it executable
 *   name PAGE NAME       announce it                      load PAGE NAME  all three
 *   empty PAGE NAME      announce code of no size         move PAGE PAGE  move, and announce that
 *   memfd PAGE           fill it through a second view    burn PAGE MS    run it
 *   fork                 a child does the rest            exec            so does a new program
 *   race PAGE NAME       fork, but the parent announces the page before the child goes on
 *   reserve              preallocate the jitdump
 *   wait                 print the pid, and read a line   maps            print the mappings
 */
#include "burn.h"
#include "generated.h"

#include <inttypes.h>
#include <sys/wait.h>

#include "../../libbase/jitdump.h"

enum {
	BASE = 0x30000000,
	CODE_SIZE = 256
};

static FILE *out;
static int is_dump, is_held;

static char *page(const char *index)
{
	return (char *)BASE + (size_t)number(index) * (size_t)getpagesize();
}

static void put_record(uint32_t type, const uint64_t *fields, size_t size, size_t more)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	struct jitdump_prefix prefix = { type, (uint32_t)(sizeof(prefix) + size + more),
					 (uint64_t)now.tv_sec * 1000000000 +
						 (uint64_t)now.tv_nsec };
	fwrite(&prefix, sizeof(prefix), 1, out);
	fwrite(fields, size, 1, out);
}

static void announce(const char *code, size_t size, const char *name)
{
	if (!is_dump) {
		fprintf(out, "%" PRIxPTR " %zx %s\n", (uintptr_t)code, size, name);
		return;
	}
	uint64_t fields[] = { (uint64_t)getpid(), (uintptr_t)code, (uintptr_t)code, size, 0 };
	put_record(JITDUMP_LOAD, fields, sizeof(fields), strlen(name) + 1 + size);
	fwrite(name, strlen(name) + 1, 1, out);
	fwrite(code, size, 1, out);
}

static void open_dump(unsigned version, unsigned flags)
{
	char path[64];
	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	REQUIRE((out = fopen(path, "w+")) != NULL);
	REQUIRE(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(out), 0) != MAP_FAILED);
	struct jitdump_header header = { JITDUMP_MAGIC,	 version,
					 sizeof(header), .pid = (uint32_t)getpid(),
					 .flags = flags, .time = cpu_microseconds() };
	fwrite(&header, sizeof(header), 1, out);
	is_dump = 1;
}

static void open_map(const char *mode)
{
	char path[64];
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	REQUIRE((out = fopen(path, mode)) != NULL);
	is_dump = 0;
}

/* Its address follows the instructions, so that no two pages have the same bytes. */
static void fill(char *code)
{
	size_t size = (uintptr_t)movable_end - (uintptr_t)movable_start;
	memcpy(code, movable_start, size);
	snprintf(code + size, CODE_SIZE - size, "%p", (void *)code);
	__builtin___clear_cache(code, code + size);
}

static void protect(char *code, int protection)
{
	REQUIRE(mprotect(code, (size_t)getpagesize(), PROT_READ | protection) == 0);
}

static void write_code(char *code)
{
	protect(code, PROT_WRITE);
	fill(code);
}

static void move(char *from, char *to, const char *name)
{
	write_code(to);
	protect(to, PROT_EXEC);
	uint64_t fields[] = { 0, (uintptr_t)to, (uintptr_t)from, (uintptr_t)to, CODE_SIZE, 0 };
	if (is_dump)
		put_record(JITDUMP_MOVE, fields, sizeof(fields), 0);
	else
		announce(to, CODE_SIZE, name);
}

static void map_twice(char *code)
{
	int fd = memfd_create("code", 0);
	REQUIRE(ftruncate(fd, getpagesize()) == 0);
	char *view = mmap(NULL, CODE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	REQUIRE(mmap(code, CODE_SIZE, PROT_READ | PROT_EXEC, MAP_SHARED | MAP_FIXED, fd, 0) ==
		code);
	fill(view);
}

/* With a `name`, the parent first gives that to `code`. */
static void leave_to_child(const char *code, const char *name)
{
	int status;
	int gate[2];
	REQUIRE(pipe(gate) == 0);
	pid_t child = fork();
	if (child && name) {
		announce(code, CODE_SIZE, name);
		fflush(out);
	}
	close(gate[1]);
	REQUIRE(read(gate[0], &status, 1) == 0);
	close(gate[0]);
	if (!child)
		return;
	REQUIRE(wait(&status) > 0 && status == 0);
	exit(0);
}

/* Returns the number of arguments that it took. */
static int obey(char **words)
{
	static const char *last_name;
#define IS(word) (strcmp(words[0], word) == 0)

	if (IS("dump"))
		return open_dump(number(words[1]), number(words[2])), 2;
	if (IS("map"))
		return open_map(words[1]), 1;
	if (IS("hold") || IS("flush"))
		return is_held = IS("hold"), 0;
	if (IS("say"))
		return fputs(words[1], out), 1;
	if (IS("write"))
		return write_code(page(words[1])), 1;
	if (IS("protect"))
		return protect(page(words[1]), PROT_EXEC), 1;
	if (IS("memfd"))
		return map_twice(page(words[1])), 1;
	if (IS("move"))
		return move(page(words[1]), page(words[2]), last_name), 2;
	if (IS("empty"))
		return announce(page(words[1]), 0, words[2]), 2;
	if (IS("load")) {
		write_code(page(words[1]));
		protect(page(words[1]), PROT_EXEC);
	}
	if (IS("load") || IS("name"))
		return announce(page(words[1]), CODE_SIZE, last_name = words[2]), 2;
	if (IS("burn"))
		return burn_in_copy(page(words[1]), number(words[2])), 2;
	if (IS("fork"))
		return leave_to_child(NULL, NULL), 0;
	if (IS("race"))
		return leave_to_child(page(words[1]), words[2]), 2;
	if (IS("reserve"))
		return REQUIRE(ftruncate(fileno(out), 1 << 16) == 0), 0;
	if (IS("maps"))
		return print_maps(), 0;
	if (IS("exec"))
		execv("/proc/self/exe", words);
	REQUIRE(IS("wait"));
	printf("%d\n", getpid());
	fflush(stdout);
	getchar();
	return 0;
}

int main(int argc, char **argv)
{
	REQUIRE(mmap((void *)BASE, 16 * (size_t)getpagesize(), PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == (void *)BASE);
	for (int at = 1; at < argc; at++) {
		at += obey(argv + at);
		if (out && !is_held)
			fflush(out);
	}
	return 0;
}

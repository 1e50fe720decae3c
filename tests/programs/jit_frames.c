// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * jit_frames SHAPE early|late: calls generated code, "outer", which calls a leaf of that shape over
 * and over. Its jitdump announces them before they run, or only at the end.
 */
#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "../../libbase/jitdump.h"

enum {
	PAGE = 4096,
	LEAF_AT = 64,
	CALLS = 100000,
};

struct piece {
	const char *name;
	const char *bytes;
	size_t size;
};

#define PIECE(name, bytes)                     \
	{                                      \
		name, bytes, sizeof(bytes) - 1 \
	}

#ifdef __aarch64__

#define MACHINE EM_AARCH64

/* A branch to the next instruction. An emulator takes interrupts only after a branch. */
#define PAUSE "\x01\0\0\x14"
#define RET "\xc0\x03\x5f\xd6"
#define LINK "\xfd\x7b\xbf\xa9" PAUSE "\xfd\x03\0\x91" /* stp x29, x30, [sp, -16]!; mov x29, sp */
#define UNLINK "\xfd\x7b\xc1\xa8"		       /* ldp x29, x30, [sp], 16 */

/* sub sp, sp, 16; ...; add sp, sp, 16; ret */
#define UNLINKED "\xff\x43\0\xd1" PAUSE PAUSE "\xff\x43\0\x91" RET

/* Links a frame, and calls x1 as many times as w0 says. */
static const struct piece outer =
	PIECE("outer", LINK "\x20\0\x3f\xd6\0\x04\0\x71\xc1\xff\xff\x54" UNLINK RET);

#define PUSHING PAUSE LINK PAUSE UNLINK PAUSE RET

/* sub sp, sp, 32; stp x29, x30, [sp, 16]; add x29, sp, 16; and the reverse */
#define STORING                                                             \
	PAUSE "\xff\x83\0\xd1\xfd\x7b\x01\xa9" PAUSE "\xfd\x43\0\x91" PAUSE \
	      "\xfd\x7b\x41\xa9" PAUSE "\xff\x83\0\x91" RET

/* For UNLINKED, as if it followed that code, at offset 24. */
static const char eh_frame[] =
	"\x14\0\0\0\0\0\0\0\x01zR\0\x04\x78\x1e\x01\x1b\x0c\x1f\0\0\0\0\0" /* the CIE */
	"\x14\0\0\0\x1c\0\0\0\xc8\xff\xff\xff\x14\0\0\0\0"		   /* the FDE */
	"\x41\x0e\x10\x43\x0e\0\0" /* 16 bytes more, from offset 4 to 16 */
	"\0\0\0";

#else

#define MACHINE EM_X86_64
#define RET "\xc3"
#define PAUSE "\xf3\x90"

/* push rbx; pause; pause; pop rbx; ret */
#define UNLINKED "\x53" PAUSE PAUSE "\x5b\xc3"

/* Links a frame, and calls rsi as many times as edi says. */
static const struct piece outer =
	PIECE("outer", "\x55\x48\x89\xe5\xff\xd6\xff\xcf\x75\xfa\x5d\xc3");

#define PUSHING PAUSE "\x55\x48\x89\xe5" PAUSE "\x5d\xc3"
#define STORING                                                        \
	PAUSE "\x48\x81\xec\x18\0\0\0\x48\x89\x6c\x24\x10\x48\x8b\xec" \
	      "\x48\x83\xc5\x10" PAUSE "\x48\x83\xc4\x10\x5d\xc3"

/* For UNLINKED, as if it followed that code, at offset 8. */
static const char eh_frame[] =
	"\x14\0\0\0\0\0\0\0\x01zR\0\x01\x78\x10\x01\x1b\x0c\x07\x08\x90\x01\0\0" /* the CIE */
	"\x14\0\0\0\x1c\0\0\0\xd8\xff\xff\xff\x07\0\0\0\0"			 /* the FDE */
	"\x41\x0e\x10\x45\x0e\x08\0" /* one word more, from offset 1 to 6 */
	"\0\0\0";

#endif

static const struct piece leaves[] = {
	PIECE("pushing", PUSHING),
	PIECE("storing", STORING),
	PIECE("stub", PAUSE RET),
	PIECE("described", UNLINKED),
	PIECE("undescribed", UNLINKED),
	PIECE("oversized", UNLINKED), /* described, in a record that is padded past the limit */
};

static uint64_t now(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void put(int fd, const void *bytes, size_t size)
{
	if (write(fd, bytes, size) != (ssize_t)size)
		abort();
}

static void put_prefix(int fd, uint32_t type, size_t size, uint64_t time)
{
	struct jitdump_prefix prefix = { type, (uint32_t)(sizeof(prefix) + size), time };
	put(fd, &prefix, sizeof(prefix));
}

static void announce(int fd, const struct piece *piece, const char *at, uint64_t time)
{
	static char padding[256 * 1024];
	size_t padding_size = strcmp(piece->name, "oversized") == 0 ? sizeof(padding) : 0;

	if (strcmp(piece->name, "described") == 0 || padding_size) {
		const uint64_t sizes[] = { sizeof(eh_frame), 0, 0 };
		put_prefix(fd, JITDUMP_UNWIND, sizeof(sizes) + sizeof(eh_frame) + padding_size,
			   time);
		put(fd, sizes, sizeof(sizes));
		put(fd, eh_frame, sizeof(eh_frame));
		put(fd, padding, padding_size);
	}

	uint64_t pid = (uint64_t)getpid();
	const uint64_t fields[] = { pid << 32 | pid, (uintptr_t)at, (uintptr_t)at, piece->size,
				    (uintptr_t)at };
	size_t name_size = strlen(piece->name) + 1;
	put_prefix(fd, JITDUMP_LOAD, sizeof(fields) + name_size + piece->size, time);
	put(fd, fields, sizeof(fields));
	put(fd, piece->name, name_size);
	put(fd, piece->bytes, piece->size);
}

static int open_dump(void)
{
	const struct jitdump_header header = {
		.magic = JITDUMP_MAGIC,
		.version = JITDUMP_VERSION,
		.size = sizeof(header),
		.machine = MACHINE,
		.pid = (uint32_t)getpid(),
	};
	char path[32];
	(void)snprintf(path, sizeof(path), "jit-%d.dump", getpid());

	int fd = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
	put(fd, &header, sizeof(header));
	if (mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) == MAP_FAILED)
		abort();
	return fd;
}

/* Asking for the frame's address makes it keep a frame pointer. */
__attribute__((noinline)) static void drive(char *code)
{
	void *volatile frame = __builtin_frame_address(0);
	void (*call)(int, char *);

	(void)frame;
	memcpy((void *)&call, (void *)&code, sizeof(call));
	uint64_t end = now(CLOCK_PROCESS_CPUTIME_ID) + 300000000;
	while (now(CLOCK_PROCESS_CPUTIME_ID) < end)
		call(CALLS, code + LEAF_AT);
}

int main(int count, char **words)
{
	const struct piece *leaf = NULL;
	for (size_t i = 0; count == 3 && i < sizeof(leaves) / sizeof(*leaves); i++)
		leaf = strcmp(words[1], leaves[i].name) == 0 ? &leaves[i] : leaf;
	char *code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (!leaf || code == MAP_FAILED)
		return 2;

	int fd = open_dump();
	int is_late = strcmp(words[2], "late") == 0;
	uint64_t loaded = now(CLOCK_MONOTONIC);
	memcpy(code, outer.bytes, outer.size);
	memcpy(code + LEAF_AT, leaf->bytes, leaf->size);
	__builtin___clear_cache(code, code + PAGE);

	if (is_late) {
		drive(code);
		usleep(300000); /* for the collector to get there first */
	}
	announce(fd, &outer, code, loaded);
	announce(fd, leaf, code + LEAF_AT, loaded);
	if (!is_late)
		drive(code);
	return 0;
}

// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Linked into a copy of hotbin-parse, this acts as a bug or an exploit in a worker would. A section
 * of the parsed file says what to do.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "libimage/elf/names.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming): --wrap */
struct error *__real_names_gather(struct elf_names *names, struct elf_file *file);
struct error *__wrap_names_gather(struct elf_names *names, struct elf_file *file);

static const char *outcome(long result)
{
	return result >= 0 ? "worked" : errno == EPERM ? "refused" : "failed";
}

static struct error *try_forbidden_calls(void)
{
	const char *file = outcome(open("/dev/null", O_RDONLY | O_CLOEXEC));
	const char *local = outcome(socket(AF_UNIX, SOCK_STREAM, 0));
	const char *network = outcome(socket(AF_INET, SOCK_STREAM, 0));
	const char *signals = outcome(kill(getppid(), 0));
	const char *limits = outcome(setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 }));
	pid_t child = fork();
	if (child == 0)
		_exit(0);
	return error_new("open %s, sockets %s and %s, kill %s, setrlimit %s, fork %s", file, local,
			 network, signals, limits, outcome(child));
}

struct error *__wrap_names_gather(struct elf_names *names, struct elf_file *file)
{
	if (elf_file_section(file, ".crash")) {
		(void)fputs("free(): invalid pointer\n", stderr);
		__builtin_trap();
	}
	for (uint32_t zero = 0; elf_file_section(file, ".hang");)
		syscall(SYS_futex, &zero, FUTEX_WAIT, 0, NULL);
	if (elf_file_section(file, ".grow")) {
		AUTO_BUFFER struct buffer memory = { 0 };
		TRY_ALLOC(buffer_extend(&memory, 512 * MIB));
	}
	if (elf_file_section(file, ".escape"))
		names->problem = try_forbidden_calls();
	return __real_names_gather(names, file);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */

// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * bpf MILLISECONDS NAME...: burns in one BPF socket filter after another, on sockets of its own.
 * The name "-" pauses the next filter, once it is loaded, until a line arrives on stdin.
 */
#include "burn.h"

#include <linux/bpf.h>
#include <sys/socket.h>
#include <sys/syscall.h>

enum {
	DIVISIONS = 2000
};

/* Divides many times, and drops the packet. */
static int load_filter(const char *name)
{
	static struct bpf_insn code[DIVISIONS + 3];
	code[0] = (struct bpf_insn){ .code = BPF_LDX | BPF_MEM | BPF_W, .src_reg = BPF_REG_1 };
	for (int i = 1; i <= DIVISIONS; i++)
		code[i] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_DIV | BPF_K, .imm = 3 };
	code[DIVISIONS + 1] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_MOV | BPF_K };
	code[DIVISIONS + 2] = (struct bpf_insn){ .code = BPF_JMP | BPF_EXIT };

	static union bpf_attr attr;
	attr.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	attr.insn_cnt = DIVISIONS + 3;
	attr.insns = (uintptr_t)code;
	attr.license = (uintptr_t) "GPL";
	strncpy(attr.prog_name, name, sizeof(attr.prog_name) - 1);
	int fd = (int)syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
	REQUIRE(fd >= 0);
	return fd;
}

static void burn_in_filter(int filter, unsigned milliseconds)
{
	int pair[2];
	REQUIRE(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0);
	REQUIRE(setsockopt(pair[1], SOL_SOCKET, SO_ATTACH_BPF, &filter, sizeof(filter)) == 0);
	REPEAT_FOR(milliseconds)
		REQUIRE(write(pair[0], "x", 1) == 1);
	close(pair[0]);
	close(pair[1]);
}

int main(int argc, char **argv)
{
	for (int i = 2; i < argc; i++) {
		int pauses = strcmp(argv[i], "-") == 0 && ++i < argc;
		int filter = load_filter(argv[i]);
		if (pauses)
			REQUIRE(write(STDOUT_FILENO, "loaded\n", 7) == 7 && getchar() != EOF);
		burn_in_filter(filter, number(argv[1]));
		close(filter);
		usleep(50000); /* for the kernel to free it, and use the address again */
	}
	return 0;
}

// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Keeps COUNT files in use at once, with code in each that takes one page fault:
 *
 *   many_files libraries COUNT   loads ./0.so, ./1.so and so on, and calls touch() in each
 *   many_files maps COUNT        starts processes that each name their code in a perf map
 *
 * It prints a line, starts when it has read one, and ends with its standard input. Last it prints
 * the pids of its children, whose maps are left behind.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

typedef void toucher(char *page);

static char *fresh_page(int protection)
{
	return mmap(NULL, 4096, PROT_READ | PROT_WRITE | protection, MAP_PRIVATE | MAP_ANONYMOUS,
		    -1, 0);
}

static void call_library(int number)
{
	char path[32];
	snprintf(path, sizeof(path), "./%d.so", number);
	((toucher *)dlsym(dlopen(path, RTLD_NOW), "touch"))(fresh_page(0));
}

static void start_runtime(void)
{
	static const char store_and_return[] = "\xc6\x07\x01\xc3";
	int done[2];
	char byte;
	if (pipe(done) < 0)
		exit(1);
	if (fork() != 0) {
		close(done[1]);
		if (read(done[0], &byte, 1) != 0)
			exit(1);
		close(done[0]);
		return;
	}

	char *code = memcpy(fresh_page(PROT_EXEC), store_and_return, sizeof(store_and_return));
	char path[32];
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");
	fprintf(map, "%lx 4 touch\n", (unsigned long)code);
	fclose(map);
	((toucher *)code)(fresh_page(0));
	close(done[1]);
	getchar();
	_exit(0);
}

int main(int argc, char **argv)
{
	puts("ready");
	fflush(stdout);
	getchar();
	for (int i = 0; argc == 3 && i < strtol(argv[2], NULL, 10); i++) {
		if (strcmp(argv[1], "libraries") == 0)
			call_library(i);
		else
			start_runtime();
	}
	for (pid_t child; (child = wait(NULL)) > 0;)
		printf("%d\n", child);
	return 0;
}

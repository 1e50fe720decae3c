// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Stops a real program, and unwinds it twice: with all its registers, and as a snapshot that has
 * only the stack pointer and the program counter. The second stack must be the first, or the start
 * of it. The tests stop at every instruction. With arguments, it stops the threads of that command
 * in turn until it ends, and prints the totals. HOTBIN_SHOW_CUT=1 lists the stacks that were cut.
 *
 *     tests/unit/unwind/snapshots.test node script.js
 */
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libbase/clock.h"
#include "libbase/file.h"
#include "libbase/text.h"
#include "libmaps/procfs.h"
#include "libstack/arch/cpus.h"
#include "tests/unit/collector/rig.h"
#include "tests/unit/debug/specimen.h"
#include "tests/unit/elf/binaries.h"

#ifdef __x86_64__

enum {
	COPY_BYTES = 128 * 1024,
	PERF_SP_AND_IP = 0x180,
	CALL_OPCODE = 0xe8,
	CALL_BYTES = 5,
	MAX_SHOWN = 10,
	STOP_INTERVAL_MICROSECONDS = 200,
	STOPS_PER_MAPS_READ = 64,
};

struct tracee {
	pid_t pid;
	uint8_t word_size;
	uint32_t stops;
	uint64_t seen_calls[16381];
	struct rig full;
	struct rig snapshots;
};

struct totals {
	size_t comparable; /* distinct stacks that are whole with all registers */
	size_t whole;
	size_t wrong;
	size_t whole_sleeps;
	size_t cut_sleeps;
};

static struct error *add_map(void *context, const struct mmap_event *map)
{
	struct tracee *tracee = context;
	struct record record =
		made_map(clock_now(CLOCK_MONOTONIC), (uint32_t)tracee->pid, "", 0, 0);

	record.map = *map;
	TRY(pipeline_add(tracee->full.pipeline, &record));
	return pipeline_add(tracee->snapshots.pipeline, &record);
}

static void start_rigs(struct tracee *tracee)
{
	struct rig *rigs[] = { &tracee->full, &tracee->snapshots };

	for (size_t i = 0; i < ARRAY_COUNT(rigs); i++) {
		rig_init(rigs[i], (struct pipeline_options){ .cpu = &cpu_x86_64, .is_live = true });
		rig_add(rigs[i],
			made_exec(clock_now(CLOCK_MONOTONIC), (uint32_t)tracee->pid, "tracee"));
	}
}

static void add_sample(struct rig *rig, struct record record, uint64_t mask,
		       struct cursor registers)
{
	record.sample.register_mask = mask;
	record.sample.registers = registers;
	rig_add(rig, record);
	assert_ok(pipeline_advance(rig->pipeline, record.time));
}

static void sample_at(struct tracee *tracee, int memory, const struct user_regs_struct r)
{
	uint8_t stack[COPY_BYTES];
	ssize_t size = pread(memory, stack, sizeof(stack), (off_t)r.rsp);
	if (size <= 0)
		return;

	const uint64_t all[] = { r.rax, r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp, r.rsp, r.rip,
				 r.r8,	r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15 };
	const uint64_t two[] = { r.rsp, r.rip };
	struct record record =
		made_sample(clock_now(CLOCK_MONOTONIC), (uint32_t)tracee->pid, r.rip);
	record.cpu = tracee->stops++; /* to tell the stops apart */
	record.sample.has_stack = true;
	record.sample.word_size = tracee->word_size;
	record.sample.stack = cursor_over(stack, (size_t)size);
	add_sample(&tracee->full, record, cpu_perf_mask(&cpu_x86_64),
		   cursor_over(all, sizeof(all)));
	add_sample(&tracee->snapshots, record, PERF_SP_AND_IP, cursor_over(two, sizeof(two)));
}

/*
 * A sleeping thread is mostly recovered at a call. So this follows the frame pointers, and samples
 * the thread as it was just before each direct call that has not been seen yet.
 */
static void sample_calls(struct tracee *tracee, int memory, struct user_regs_struct r)
{
	uint64_t record[2];

	while (r.rbp >= r.rsp &&
	       pread(memory, record, sizeof(record), (off_t)r.rbp) == sizeof(record)) {
		r.rsp = r.rbp + sizeof(record);
		r.rbp = record[0];
		r.rip = record[1] - CALL_BYTES;

		uint64_t *seen = &tracee->seen_calls[r.rip % ARRAY_COUNT(tracee->seen_calls)];
		uint8_t opcode;
		if (*seen != r.rip && pread(memory, &opcode, 1, (off_t)r.rip) == 1 &&
		    opcode == CALL_OPCODE)
			sample_at(tracee, memory, r);
		*seen = r.rip;
	}
}

static void sample(struct tracee *tracee, pid_t tid, bool with_calls)
{
	struct user_regs_struct registers;
	char path[PROCFS_PATH_SIZE];

	if (ptrace(PTRACE_GETREGS, tid, NULL, &registers) != 0)
		return;
	int memory = open(procfs_path(path, (uint32_t)tid, "mem"), O_RDONLY | O_CLOEXEC);
	sample_at(tracee, memory, registers);
	if (with_calls)
		sample_calls(tracee, memory, registers);
	file_close(&memory);
}

static const char *name_of(const struct profile *profile, node_id node)
{
	return profile_text(profile,
			    profile->symbols.items[profile_leaf(profile, node)->symbol].name);
}

static void show(const char *title, const struct profile *profile, struct sample_key key)
{
	print_error("%s, end %d:", title, key.stack_end);
	for (node_id node = key.node; node; node = profile->nodes.items[node].caller)
		print_error(" %" PRIx64 " (%.40s)", profile_leaf(profile, node)->address.value,
			    name_of(profile, node));
	print_error("\n");
}

static bool agrees(const struct tracee *tracee, struct sample_key truth, struct sample_key key)
{
	const struct profile *full = &tracee->full.result;
	const struct profile *partial = &tracee->snapshots.result;
	node_id expected = truth.node;

	for (node_id node = key.node; node; node = partial->nodes.items[node].caller) {
		if (!expected || profile_leaf(full, expected)->address.value !=
					 profile_leaf(partial, node)->address.value)
			return false;
		expected = full->nodes.items[expected].caller;
	}
	if (key.stack_end != STACK_WHOLE || !expected)
		return true;

	/* Only start-up code may be missing from a whole stack. */
	return text_starts_with(name_of(full, expected), "__libc_start") ||
	       !*name_of(full, expected);
}

/* Whether frame_shapes.c is about to sleep, or has just slept, in a frame that can be recovered. */
static bool is_recoverable_sleep(const struct profile *profile, node_id leaf)
{
	node_id caller = profile->nodes.items[leaf].caller;
	if (!caller)
		return false;

	const char *function = name_of(profile, caller);
	return strstr(name_of(profile, leaf), "poll") && text_starts_with(function, "in_") &&
	       strcmp(function, "in_alloca") != 0;
}

static struct totals compare(struct tracee *tracee)
{
	const struct profile *full = &tracee->full.result;
	const struct profile *partial = &tracee->snapshots.result;
	struct totals totals = { 0 };

	rig_finish(&tracee->full);
	rig_finish(&tracee->snapshots);
	assert_int_equal(full->counts.count, tracee->stops);
	assert_int_equal(partial->counts.count, tracee->stops);

	AUTO_FREE struct sample_key *truths = calloc(tracee->stops + 1, sizeof(*truths));
	AUTO_FREE bool *is_seen = calloc(full->nodes.count + 1, sizeof(*is_seen));
	assert_true(truths && is_seen);
	FOR_EACH(count, &full->counts)
		truths[count->site.cpu] = count->site;

	FOR_EACH(count, &partial->counts) {
		struct sample_key truth = truths[count->site.cpu];
		if (truth.stack_end != STACK_WHOLE)
			continue;
		bool is_new = !is_seen[truth.node];
		is_seen[truth.node] = true;

		bool is_whole = count->site.stack_end == STACK_WHOLE;
		bool is_sleep = is_recoverable_sleep(full, truth.node);
		totals.comparable += is_new;
		totals.whole += is_new && is_whole;
		totals.whole_sleeps += is_sleep && is_whole;
		if (is_new && !is_whole && getenv("HOTBIN_SHOW_CUT"))
			show("cut", partial, count->site);
		if ((!agrees(tracee, truth, count->site) && totals.wrong++ < MAX_SHOWN) ||
		    (is_sleep && !is_whole && totals.cut_sleeps++ < MAX_SHOWN)) {
			show("snapshot", partial, count->site);
			show("   truth", full, truth);
		}
	}
	printf("%" PRIu32
	       " stops, %zu distinct whole stacks, %zu of them whole as snapshots, %zu wrong\n",
	       tracee->stops, totals.comparable, totals.whole, totals.wrong);
	rig_deinit(&tracee->full);
	rig_deinit(&tracee->snapshots);
	return totals;
}

static pid_t start_traced(void)
{
	const int status_forbidden = 77;
	pid_t pid = fork();
	assert_true(pid >= 0);
	if (!pid) {
		if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
			_exit(status_forbidden);
		execl("./shapes", "shapes", NULL);
		_exit(EXIT_FAILURE);
	}

	int status;
	assert_int_equal(waitpid(pid, &status, 0), pid);
	if (WIFEXITED(status) && WEXITSTATUS(status) == status_forbidden)
		skip_because("ptrace is forbidden here");
	assert_int_equal(ptrace(PTRACE_SETOPTIONS, pid, NULL, (long)PTRACE_O_EXITKILL), 0);
	assert_int_equal(ptrace(PTRACE_CONT, pid, NULL, NULL), 0);
	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_int_equal(WSTOPSIG(status), SIGSTOP);
	return pid;
}

static void check(uint8_t word_size, const char *compiler)
{
	if (!shell("echo '#include <errno.h>\nint main(){}' | gcc -m%d -xc -", 8 * word_size))
		skip_because("gcc cannot build for this word size; install gcc-multilib");
	assert_shell("%s -m%d -fno-omit-frame-pointer -fstack-clash-protection -Wl,-z,now "
		     "'%s/tests/programs/frame_shapes.c' -o shapes",
		     compiler, 8 * word_size, getenv("srcdir"));

	struct tracee tracee = { .pid = start_traced(), .word_size = word_size };
	int status;
	start_rigs(&tracee);
	assert_ok(procfs_for_each_map((uint32_t)tracee.pid, add_map, &tracee));
	do {
		sample(&tracee, tracee.pid, false);
		assert_int_equal(ptrace(PTRACE_SINGLESTEP, tracee.pid, NULL, NULL), 0);
		assert_int_equal(waitpid(tracee.pid, &status, 0), tracee.pid);
	} while (WIFSTOPPED(status));
	assert_int_equal(status, 0);

	struct totals totals = compare(&tracee);
	assert_int_equal(totals.wrong, 0);
	assert_int_equal(totals.cut_sleeps, 0);
	assert_true(totals.whole_sleeps > 20);
	assert_true(totals.whole > totals.comparable * 3 / 4);
}

/* Returns false once the process has ended. */
static bool stop_and_sample(struct tracee *tracee, pid_t tid)
{
	int status;

	if (ptrace(PTRACE_SEIZE, tid, NULL, NULL) != 0)
		return true;
	ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
	if (waitpid(tid, &status, __WALL) != tid || !WIFSTOPPED(status))
		return tid != tracee->pid;
	if (tracee->stops % STOPS_PER_MAPS_READ == 0)
		assert_ok(procfs_for_each_map((uint32_t)tracee->pid, add_map, tracee));
	sample(tracee, tid, true);

	long signal_to_deliver = status >> 16 ? 0 : WSTOPSIG(status);
	if (ptrace(PTRACE_DETACH, tid, NULL, signal_to_deliver) != 0 && tid != tracee->pid)
		waitpid(tid, &status, __WALL);
	return true;
}

static int check_command(char **command)
{
	struct tracee tracee = { .pid = fork(), .word_size = sizeof(uint64_t) };
	char path[PROCFS_PATH_SIZE];

	assert_true(tracee.pid >= 0);
	if (!tracee.pid) {
		execvp(command[0], command);
		_exit(EXIT_FAILURE);
	}
	start_rigs(&tracee);
	for (bool is_alive = true; is_alive && waitpid(tracee.pid, NULL, WNOHANG) == 0;) {
		usleep(STOP_INTERVAL_MICROSECONDS);
		DIR *tasks = opendir(procfs_path(path, (uint32_t)tracee.pid, "task"));
		assert_non_null(tasks);
		for (struct dirent *task; is_alive && (task = readdir(tasks));) {
			if (task->d_name[0] != '.')
				is_alive = stop_and_sample(&tracee,
							   (pid_t)strtol(task->d_name, NULL, 10));
		}
		closedir(tasks);
	}
	return compare(&tracee).wrong != 0;
}

#else

static void check(uint8_t word_size, const char *compiler)
{
	(void)word_size;
	(void)compiler;
	skip_because("it is written for x86-64");
}

static int check_command(char **command)
{
	print_error("cannot check %s: this is written for x86-64\n", command[0]);
	return EXIT_FAILURE;
}

#endif

static void optimised(void **state)
{
	(void)state;
	check(8, "gcc -O2");
}

static void unoptimised(void **state)
{
	(void)state;
	check(8, "gcc -O0");
}

static void with_frame_pointers_in_the_c_library(void **state)
{
	(void)state;
	check(8, "gcc -O2 -DOWN_WRAPPER -fcf-protection -fstack-protector-strong");
}

static void with_no_unwind_data(void **state)
{
	(void)state;
	check(8, "gcc -O0 -fno-asynchronous-unwind-tables");
}

static void on_i386(void **state)
{
	(void)state;
	check(4, "gcc -O2");
}

static void by_clang(void **state)
{
	(void)state;
	require_program("clang");
	check(8, "clang -O0");
	check(8, "clang -O2");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		scratch_test(optimised),
		scratch_test(unoptimised),
		scratch_test(with_frame_pointers_in_the_c_library),
		scratch_test(with_no_unwind_data),
		scratch_test(on_i386),
		scratch_test(by_clang),
	};
	return argc > 1 ? check_command(argv + 1) : cmocka_run_group_tests(tests, NULL, NULL);
}

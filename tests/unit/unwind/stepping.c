// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Single-steps a real program. At every instruction, its registers and stack go through the
 * pipeline as a sample, and the frames that come out must be those that libdwfl finds in the live
 * process.
 */
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/pipeline/internal.h"
#include "libbase/clock.h"
#include "libbase/file.h"
#include "libbase/text.h"
#include "libmaps/procfs.h"
#include "libstack/arch/cpus.h"
#include "tests/unit/collector/rig.h"
#include "tests/unit/elf/binaries.h"

#ifdef __x86_64__

enum {
	MAX_FRAMES = 32,
	MAX_STOPS = 50000,
	COPY_BYTES = 60 * 1024,
};

/*
 * libdwfl stops short at a few instructions: it loses %rbx under the lazy binder, some start-up
 * code has no rules, and i386's memcpy() has wrong ones. There, the frames that it did find are
 * compared.
 */
struct walk {
	bool is_whole;
	size_t count;
	uint64_t addresses[MAX_FRAMES]; /* at link time; in a caller, within the call */
};

struct tracee {
	pid_t pid;
	uint8_t word_size;
	int memory;
	struct user_regs_struct registers;
	Dwfl *dwfl;
	struct rig rig;
	VECTOR(struct walk) walks; /* libdwfl's, one for each stop */
};

static pid_t next_thread(Dwfl *dwfl, void *context, void **thread)
{
	const struct tracee *tracee = context;
	bool is_first = !*thread;

	(void)dwfl;
	*thread = context;
	return is_first ? tracee->pid : 0;
}

/* libdwfl's own reader takes 64 bits from a 32-bit process too, which spoils DW_OP_deref. */
static bool read_word(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *context)
{
	const struct tracee *tracee = context;

	(void)dwfl;
	*word = 0;
	return pread(tracee->memory, word, tracee->word_size, (off_t)address) == tracee->word_size;
}

static bool give_registers(Dwfl_Thread *thread, void *context)
{
	const struct tracee *tracee = context;
	const struct user_regs_struct r = tracee->registers;
	const Dwarf_Word narrow[] = {
		r.rax, r.rcx, r.rdx, r.rbx, r.rsp, r.rbp, r.rsi, r.rdi, r.rip
	};
	const Dwarf_Word wide[] = { r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8,
				    r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip };

	return tracee->word_size == sizeof(uint32_t)
		       ? dwfl_thread_state_registers(thread, 0, ARRAY_COUNT(narrow), narrow)
		       : dwfl_thread_state_registers(thread, 0, ARRAY_COUNT(wide), wide);
}

static bool has_rule(Dwfl_Module *module, Dwarf_CFI *(*get)(Dwfl_Module *, Dwarf_Addr *),
		     Dwarf_Addr address)
{
	Dwarf_Addr bias;
	Dwarf_CFI *cfi = get(module, &bias);
	Dwarf_Frame *frame = NULL;
	bool found = cfi && dwarf_cfi_addrframe(cfi, address - bias, &frame) == 0;
	free(frame);
	return found;
}

/* Stops where libdwfl would start to guess. */
static int note_frame(Dwfl_Frame *frame, void *context)
{
	struct walk *walk = context;
	Dwarf_Addr address;
	bool is_activation;
	if (walk->count == MAX_FRAMES || !dwfl_frame_pc(frame, &address, &is_activation))
		return DWARF_CB_ABORT;

	Dwarf_Addr bias;
	Dwfl_Module *module = dwfl_addrmodule(dwfl_thread_dwfl(dwfl_frame_thread(frame)), address);
	if (!dwfl_module_getelf(module, &bias))
		return DWARF_CB_ABORT;

	bool is_known = has_rule(module, dwfl_module_eh_cfi, address - !is_activation) ||
			has_rule(module, dwfl_module_dwarf_cfi, address - !is_activation);
	if (is_known || !walk->count)
		walk->addresses[walk->count++] = address - bias - !is_activation;
	return is_known ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static struct error *add_map(void *context, const struct mmap_event *report)
{
	struct tracee *tracee = context;
	struct record record =
		made_map(clock_now(CLOCK_MONOTONIC), (uint32_t)tracee->pid, "", 0, 0);
	record.map = *report;
	return pipeline_add(tracee->rig.pipeline, &record);
}

static void start(struct tracee *tracee)
{
	const int status_forbidden = 77;
	tracee->pid = fork();
	assert_true(tracee->pid >= 0);
	if (!tracee->pid) {
		if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
			_exit(status_forbidden);
		execl("./stepped", "stepped", NULL);
		_exit(EXIT_FAILURE);
	}

	int status;
	assert_int_equal(waitpid(tracee->pid, &status, 0), tracee->pid);
	if (WIFEXITED(status) && WEXITSTATUS(status) == status_forbidden)
		skip_because("ptrace is forbidden here");
	assert_int_equal(ptrace(PTRACE_SETOPTIONS, tracee->pid, NULL, (long)PTRACE_O_EXITKILL), 0);
	assert_int_equal(ptrace(PTRACE_CONT, tracee->pid, NULL, NULL), 0);
	assert_int_equal(waitpid(tracee->pid, &status, 0), tracee->pid);
	assert_int_equal(WSTOPSIG(status), SIGSTOP);
}

/* Gives libdwfl the unwind data that was stripped from the program, which hotbin cannot find. */
static int find_debuginfo(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base,
			  const char *file, const char *link, GElf_Word crc, char **path)
{
	if (text_ends_with(name, "/stepped"))
		return open("unstripped", O_RDONLY | O_CLOEXEC);
	return dwfl_build_id_find_debuginfo(module, context, name, base, file, link, crc, path);
}

static void attach(struct tracee *tracee)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = dwfl_linux_proc_find_elf,
		.find_debuginfo = find_debuginfo,
	};
	static const Dwfl_Thread_Callbacks reading = {
		.next_thread = next_thread,
		.memory_read = read_word,
		.set_initial_registers = give_registers,
	};
	uint32_t pid = (uint32_t)tracee->pid;
	char path[PROCFS_PATH_SIZE];

	tracee->memory = open(procfs_path(path, pid, "mem"), O_RDONLY | O_CLOEXEC);
	tracee->dwfl = dwfl_begin(&callbacks);
	assert_int_equal(dwfl_linux_proc_report(tracee->dwfl, tracee->pid), 0);
	assert_int_equal(dwfl_report_end(tracee->dwfl, NULL, NULL), 0);
	assert_true(dwfl_attach_state(tracee->dwfl, NULL, tracee->pid, &reading, tracee));

	rig_init(&tracee->rig, (struct pipeline_options){ .cpu = &cpu_x86_64, .is_live = true });
	rig_add(&tracee->rig, made_exec(clock_now(CLOCK_MONOTONIC), pid, "stepped"));
	assert_ok(procfs_for_each_map(pid, add_map, tracee));
}

static void sample(struct tracee *tracee)
{
	assert_int_equal(ptrace(PTRACE_GETREGS, tracee->pid, NULL, &tracee->registers), 0);
	const struct user_regs_struct r = tracee->registers;
	const uint64_t registers[] = { r.rax, r.rbx, r.rcx, r.rdx, r.rsi, r.rdi,
				       r.rbp, r.rsp, r.rip, r.r8,  r.r9,  r.r10,
				       r.r11, r.r12, r.r13, r.r14, r.r15 };
	uint8_t stack[COPY_BYTES];
	ssize_t size = pread(tracee->memory, stack, sizeof(stack), (off_t)r.rsp);
	assert_true(size > 0);

	struct record record =
		made_sample(clock_now(CLOCK_MONOTONIC), (uint32_t)tracee->pid, r.rip);
	record.cpu = (uint32_t)tracee->walks.count; /* to tell the stops apart */
	record.sample.has_stack = true;
	record.sample.word_size = tracee->word_size;
	record.sample.register_mask = cpu_perf_mask(&cpu_x86_64);
	record.sample.registers = cursor_over(registers, sizeof(registers));
	record.sample.stack = cursor_over(stack, (size_t)size);
	rig_add(&tracee->rig, record);
	assert_ok(pipeline_advance(tracee->rig.pipeline, record.time));
	/* Samples that pile up during a slow load would lose their stack dumps. */
	assert_ok(pipeline_await_images(tracee->rig.pipeline));

	/* It may report an error at the outermost frame; the comparison shows any that matters. */
	struct walk walk = { 0 };
	dwfl_getthread_frames(tracee->dwfl, tracee->pid, note_frame, &walk);
	assert_true(walk.count > 0);
	const struct walk *first = tracee->walks.count ? tracee->walks.items : &walk;
	walk.is_whole = walk.addresses[walk.count - 1] == first->addresses[first->count - 1];
	assert_ok(vector_push(&tracee->walks, walk));
}

static void step_to_the_end(struct tracee *tracee)
{
	int status = 0;
	do {
		assert_true(tracee->walks.count < MAX_STOPS);
		sample(tracee);
		long passed_on = WSTOPSIG(status) == SIGUSR1 ? SIGUSR1 : 0;
		assert_int_equal(ptrace(PTRACE_SINGLESTEP, tracee->pid, NULL, passed_on), 0);
		assert_int_equal(waitpid(tracee->pid, &status, 0), tracee->pid);
	} while (WIFSTOPPED(status));
	assert_int_equal(status, 0);
}

static bool agrees(const struct profile *profile, struct sample_key site, const struct walk *walk)
{
	node_id node = site.node;
	for (size_t i = 0; i < walk->count; i++, node = profile->nodes.items[node].caller) {
		if (!node || profile_leaf(profile, node)->address.value != walk->addresses[i])
			return false;
	}
	return !walk->is_whole || (!node && site.stack_end == STACK_WHOLE);
}

static void show(const struct profile *profile, struct sample_key site, const struct walk *walk)
{
	print_error("stop %" PRIu32 ", end %" PRIu32 "\n   ours:", site.cpu, site.stack_end);
	for (node_id node = site.node; node; node = profile->nodes.items[node].caller) {
		const struct profile_frame *frame = profile_leaf(profile, node);
		print_error(" %" PRIx64 " (%s)", frame->address.value,
			    profile_text(profile, profile->symbols.items[frame->symbol].name));
	}
	print_error("\nlibdwfl:");
	for (size_t i = 0; i < walk->count; i++)
		print_error(" %" PRIx64, walk->addresses[i]);
	print_error("\n");
}

static void check(uint8_t word_size, const char *flags, const char *strip_flag)
{
	const char *source = getenv("srcdir");
	if (!shell("echo '#include <errno.h>\nint main(){}' | gcc -m%d -xc -", 8 * word_size))
		skip_because("gcc cannot build for this word size; install gcc-multilib");
	assert_shell(
		"gcc -m%d -fno-builtin -Wl,-z,lazy %s '%s/tests/programs/stepped.c' -o stepped",
		8 * word_size, flags, source);
	if (strip_flag)
		assert_shell("cp stepped unstripped && strip %s stepped", strip_flag);

	struct tracee tracee = { .word_size = word_size };
	start(&tracee);
	attach(&tracee);
	step_to_the_end(&tracee);
	rig_finish(&tracee.rig);

	const struct profile *profile = &tracee.rig.result;
	size_t differences = 0;
	size_t whole = 0;
	FOR_EACH(count, &profile->counts) {
		const struct walk *walk = &tracee.walks.items[count->site.cpu];
		whole += walk->is_whole;
		if (!agrees(profile, count->site, walk) && differences++ < 10)
			show(profile, count->site, walk);
	}
	print_message("%zu stops, %zu of them whole for libdwfl\n", tracee.walks.count, whole);
	assert_true(whole > tracee.walks.count * 9 / 10);
	assert_int_equal(differences, 0);
	assert_int_equal(profile->counts.count, tracee.walks.count);
	assert_true(tracee.walks.count > 500);

	vector_deinit(&tracee.walks);
	rig_deinit(&tracee.rig);
	dwfl_end(tracee.dwfl);
	file_close(&tracee.memory);
}

#else

static void check(uint8_t word_size, const char *flags, const char *strip_flag)
{
	(void)word_size;
	(void)flags;
	(void)strip_flag;
	skip_because("it is written for x86-64");
}

#endif

static void optimised(void **state)
{
	(void)state;
	check(8, "-O2", NULL);
}

static void with_frame_pointers(void **state)
{
	(void)state;
	check(8, "-O0 -no-pie", NULL);
}

static void with_debug_frame_only(void **state)
{
	(void)state;
	check(8, "-O2 -g -fno-asynchronous-unwind-tables", NULL);
}

static void on_i386(void **state)
{
	(void)state;
	check(4, "-O2", NULL);
}

static void with_no_unwind_data(void **state)
{
	(void)state;
	check(8, "-O2 -g -fno-asynchronous-unwind-tables", "--strip-debug");
}

static void with_no_unwind_data_and_no_symbols(void **state)
{
	(void)state;
	check(8, "-O2 -g -fno-asynchronous-unwind-tables", "--strip-all");
}

static void with_no_unwind_data_on_i386(void **state)
{
	(void)state;
	check(4, "-O2 -g -fno-asynchronous-unwind-tables", "--strip-debug");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(optimised),
		scratch_test(with_frame_pointers),
		scratch_test(with_debug_frame_only),
		scratch_test(on_i386),
		scratch_test(with_no_unwind_data),
		scratch_test(with_no_unwind_data_and_no_symbols),
		scratch_test(with_no_unwind_data_on_i386),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

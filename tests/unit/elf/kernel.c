// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/kernel/kernel.h"

#include <unistd.h>

#include "libbase/buffer.h"
#include "libbase/clock.h"
#include "tests/unit/elf/binaries.h"

#define TEXT UINT64_C(0xffffffff9a000000)
#define MODULES UINT64_C(0xffffffffc0000000)
#define PROGRAM (MODULES + 0x100000)
#define BOOT_ID "proc/sys/kernel/random/boot_id"
#define AUTO_KERNEL CLEANUP(destroy_indirect)

static void destroy_indirect(struct kernel **kernel)
{
	kernel_destroy(*kernel);
}

/* Whether `name` is seen at TEXT + 0x100 tells kallsyms from the cache. */
static void write_kallsyms(const char *name)
{
	AUTO_BUFFER struct buffer text = { 0 };
	buffer_printf(&text,
		      "0000000000000000 A fixed_percpu_data\n"
		      "ffffffff9a000000 T _text\n"
		      "ffffffff9a000000 t startup\n"
		      "ffffffff9a000100 T __sched_text_start\n"
		      "ffffffff9a000100 t alias\n"
		      "ffffffff9a000100 T %s\n"
		      "nonsense\n"
		      "ffffffff9a000180 t last\n"
		      "ffffffff9a000200 T _etext\n"
		      "ffffffff9a001000 D data\n"
		      "ffffffffc0000040 t second\t[disk]\n"
		      "ffffffffc0000000 t first\t[disk]\n"
		      "ffffffffc0100000 t bpf_prog_1\t[bpf]\n",
		      name);
	write_text("proc/kallsyms", buffer_text(&text));
}

static struct kernel *create(void)
{
	struct kernel *kernel;
	assert_ok(
		kernel_create((struct kernel_paths){ "proc", "sys", "cache", "modules" }, &kernel));
	return kernel;
}

static uint64_t now(void)
{
	return clock_now(CLOCK_MONOTONIC);
}

static struct kernel_location check_at(struct kernel *kernel, uint64_t address, uint64_t time,
				       const char *image, const char *name)
{
	struct kernel_location place;
	assert_ok(kernel_locate(kernel, (struct runtime_addr){ address }, time, &place));
	assert_string_equal(place.image, image);
	assert_string_equal(place.function.name ? place.function.name : "", name);
	return place;
}

static struct kernel_location check_place(struct kernel *kernel, uint64_t address,
					  const char *image, const char *name)
{
	return check_at(kernel, address, now(), image, name);
}

static void check_run(const char *name)
{
	AUTO_KERNEL struct kernel *kernel = create();
	check_place(kernel, TEXT + 0x100, "[kernel]", name);
}

/* A run that looks nothing up leaves "cached" in the cache. Then kallsyms says "fresh". */
static void fill_cache(void)
{
	assert_shell("rm -rf cache");
	write_text(BOOT_ID, "one\n");
	write_kallsyms("cached");
	kernel_destroy(create());
	write_kallsyms("fresh");
}

static void write_note(const char *path, uint32_t id)
{
	const uint32_t note[] = { 4, sizeof(id), 3, 'G' | 'N' << 8 | 'U' << 16, id };
	write_bytes(path, note, sizeof(note));
}

static void addresses_lose_the_random_offset(void **state)
{
	(void)state;
	write_kallsyms("schedule");
	write_note("sys/kernel/notes", 7);
	AUTO_KERNEL struct kernel *kernel = create();
	struct kernel_location place = check_place(kernel, TEXT + 0x17f, "[kernel]", "schedule");
	assert_int_equal(place.address.value, 0xffffffff8100017f);
	assert_int_equal(place.function.start.value, 0xffffffff81000100);
	assert_int_equal(place.function.size, 0x80);
	assert_int_equal(place.build_id.size, 4);
	assert_int_equal(place.build_id.bytes[0], 7);
	assert_null(place.problem);

	check_place(kernel, TEXT - 1, "[kernel]", "");
	check_place(kernel, TEXT, "[kernel]", "startup");
	check_place(kernel, TEXT + 0x1ff, "[kernel]", "last");
	check_place(kernel, TEXT + 0x200, "[kernel]", "");
	check_place(kernel, TEXT + 0x1000, "[kernel]", "");
}

static void modules_are_read_afresh_and_bounded(void **state)
{
	(void)state;
	fill_cache();
	write_text("proc/modules", "disk 4096 0 - Live 0xffffffffc0000000 (O)\n");
	write_note("sys/module/disk/notes/.note.gnu.build-id", 9);
	AUTO_KERNEL struct kernel *kernel = create();

	struct kernel_location place = check_place(kernel, MODULES + 0xfff, "[disk]", "second");
	assert_true(place.is_module);
	assert_int_equal(place.address.value, 0xfff);
	assert_int_equal(place.function.start.value, 0x40);
	assert_int_equal(place.build_id.bytes[0], 9);
	check_place(kernel, MODULES, "[disk]", "first");
	check_place(kernel, MODULES + 0x1000, "[kernel]", "");
	assert_int_equal(check_place(kernel, PROGRAM + 0x10, "[bpf]", "bpf_prog_1").build_id.size,
			 0);
	check_place(kernel, MODULES + 0x200000, "[kernel]", "");
}

static void modules_in_turn_keep_their_own_names(void **state)
{
	(void)state;
	write_kallsyms("schedule");
	write_text("proc/modules", "disk 4096 0 - Live 0xffffffffc0000000\n");
	write_text("modules/modules.dep", "a/net.ko: a/net-card.ko.xz\na/net-card.ko.xz:\n");
	AUTO_KERNEL struct kernel *kernel = create();
	uint64_t before = now();
	check_place(kernel, MODULES, "[disk]", "first");

	uint64_t between = now();
	write_text("proc/modules", "net_card 256 0 - Live 0xffffffffc0000000\n");
	write_text("proc/kallsyms", "ffffffffc0000000 t send\t[net_card]\n");
	assert_contains(check_at(kernel, MODULES, between, "[kernel]", "").problem, "came or went");
	check_at(kernel, MODULES, before, "[disk]", "first");
	check_place(kernel, MODULES + 255, "modules/a/net-card.ko.xz", "send");
	check_place(kernel, MODULES + 256, "[kernel]", "");

	write_text("proc/modules", "brief 256 0 - Live 0xffffffffc0000000\n");
	assert_ok(kernel_watch(kernel));
	uint64_t during = now();
	assert_ok(kernel_watch(kernel));
	write_text("proc/modules", "");
	assert_contains(check_at(kernel, MODULES, during, "[brief]", "").problem, "unloaded");
}

static void a_reloaded_module_does_not_keep_its_old_names(void **state)
{
	(void)state;
	write_kallsyms("schedule");
	write_text("proc/modules", "disk 4096 0 - Live 0xffffffffc0000000\n");
	write_note("sys/module/disk/notes/.note.gnu.build-id", 1);
	AUTO_KERNEL struct kernel *kernel = create();
	uint64_t before = now();
	check_place(kernel, MODULES, "[disk]", "first");

	uint64_t between = now();
	assert_shell("mv sys/module/disk unloaded");
	write_note("sys/module/disk/notes/.note.gnu.build-id", 2);
	write_text("proc/kallsyms", "ffffffffc0000000 t rebuilt\t[disk]\n");
	assert_contains(check_at(kernel, MODULES, between, "[kernel]", "").problem, "came or went");
	check_at(kernel, MODULES, before, "[disk]", "first");
	assert_int_equal(check_place(kernel, MODULES, "[disk]", "rebuilt").build_id.bytes[0], 2);
}

static void a_program_of_unknown_size_names_only_its_first_chunk(void **state)
{
	(void)state;
	write_kallsyms("schedule");
	AUTO_KERNEL struct kernel *kernel = create();
	check_place(kernel, PROGRAM + 63, "[bpf]", "bpf_prog_1");
	assert_contains(check_place(kernel, PROGRAM + 64, "[kernel]", "").problem, "size");
}

static void report_program(struct kernel *kernel, const char *name, uint32_t size, bool is_unload)
{
	const struct ksymbol_event report = { { PROGRAM }, size, true, is_unload, name };
	assert_ok(kernel_ksymbols_apply(kernel_ksymbols(kernel), &report, now()));
}

static void programs_in_turn_keep_their_own_names(void **state)
{
	(void)state;
	write_kallsyms("schedule");
	AUTO_KERNEL struct kernel *kernel = create();
	kernel_ksymbols(kernel)->has_system_wide_ksymbols = true;
	check_place(kernel, PROGRAM + 20, "[bpf]", "bpf_prog_1");
	report_program(kernel, "bpf_prog_1", 300, true);
	check_place(kernel, PROGRAM, "[kernel]", "");
	check_place(kernel, PROGRAM + 300, "[kernel]", "");

	report_program(kernel, "bpf_prog_2", 100, false);
	check_place(kernel, PROGRAM + 99, "[bpf]", "bpf_prog_2");
	check_place(kernel, PROGRAM + 100, "[kernel]", "");
	kernel_ksymbols_invalidate(kernel_ksymbols(kernel));
	check_place(kernel, PROGRAM, "[kernel]", "");
}

static void a_listing_does_not_name_what_came_before_a_change(void **state)
{
	(void)state;
	write_kallsyms("schedule");
	AUTO_KERNEL struct kernel *kernel = create();
	uint64_t before = now();
	kernel_ksymbols_expect(kernel_ksymbols(kernel), before + 1);
	check_at(kernel, PROGRAM, before, "[kernel]", "");
	check_place(kernel, PROGRAM, "[bpf]", "bpf_prog_1");
}

static void an_unheard_unload_is_found_out(void **state)
{
	(void)state;
	write_kallsyms("schedule");
	AUTO_KERNEL struct kernel *kernel = create();
	report_program(kernel, "bpf_prog_own", 100, false);
	check_place(kernel, PROGRAM, "[bpf]", "bpf_prog_own");
	check_at(kernel, PROGRAM, now() + 2 * SECOND, "[bpf]", "bpf_prog_1");
}

static void unknown_addresses_seldom_cause_a_read(void **state)
{
	(void)state;
	write_kallsyms("schedule");
	AUTO_KERNEL struct kernel *kernel = create();
	check_place(kernel, MODULES, "[kernel]", "");
	write_text("proc/kallsyms", "ffffffffc0000000 t bpf_prog_new\t[bpf]\n");
	for (uint64_t seconds = 0; seconds < 10; seconds++)
		check_at(kernel, MODULES, now() + seconds * SECOND, "[kernel]", "");
	check_at(kernel, MODULES, now() + 60 * SECOND, "[bpf]", "bpf_prog_new");
}

static void vmlinux_must_match_and_gives_exact_sizes(void **state)
{
	(void)state;
	write_kallsyms("schedule");
	write_text("k.s", ".text\n.globl _text\n_text: .skip 0x100\n"
			  ".type exact, STT_FUNC\nexact: .skip 0x80\n.size exact, 0x20\n");
	assert_shell("cc -nostdlib -static -Wl,-e,_text,--build-id=0x07000000 -o vmlinux k.s");
	write_note("sys/kernel/notes", 8);
	AUTO_KERNEL struct kernel *other = create();
	assert_fails(kernel_use_vmlinux(other, "vmlinux"),
		     "07000000, but the kernel's is 08000000");
	assert_fails(kernel_use_vmlinux(other, "k.s"), "ELF");
	assert_fails(kernel_use_vmlinux(other, "nothing"), "cannot be opened");

	write_note("sys/kernel/notes", 7);
	AUTO_KERNEL struct kernel *kernel = create();
	assert_ok(kernel_use_vmlinux(kernel, "vmlinux"));
	struct kernel_location place = check_place(kernel, TEXT + 0x11f, "[kernel]", "exact");
	assert_int_equal(place.function.start.value, 0xffffffff81000100);
	assert_int_equal(place.function.size, 0x20);
	check_place(kernel, TEXT + 0x120, "[kernel]", "");
}

static void a_short_run_fills_the_cache(void **state)
{
	(void)state;
	fill_cache();
	check_run("cached");
}

static void a_doubtful_cache_is_ignored(void **state)
{
	(void)state;
	const char *changes[] = {
		("echo two >" BOOT_ID),
		("rm " BOOT_ID),
		"truncate -s -1 cache/kallsyms",
		"truncate -s 0 cache/kallsyms",
		"LC_ALL=C sed -i s/cached/broken/ cache/kallsyms",
		"chmod g+w cache/kallsyms",
		"chmod o+w cache",
		"mv cache moved && ln -s moved cache",
		"mv cache/kallsyms cache/moved && ln -s moved cache/kallsyms",
		"rm cache/kallsyms && mkfifo -m 600 cache/kallsyms",
	};
	for (size_t i = 0; i < ARRAY_COUNT(changes); i++) {
		fill_cache();
		assert_shell("%s", changes[i]);
		check_run("fresh");
	}
}

static void another_users_cache_is_ignored(void **state)
{
	(void)state;
	fill_cache();
	if (!shell("chown %u cache 2>/dev/null", geteuid() + 1)) {
		print_message("only root can give a directory away\n");
		skip();
	}
	check_run("fresh");
}

static void check_unnamed(const char *reason)
{
	AUTO_KERNEL struct kernel *kernel = create();
	struct kernel_location place = check_place(kernel, TEXT + 0x100, "[kernel]", "");
	assert_int_equal(place.address.value, 0);
	assert_contains(place.problem, reason);
}

static void hidden_symbols_give_the_reason_despite_the_cache(void **state)
{
	(void)state;
	fill_cache();
	write_text("proc/kallsyms", "0000000000000000 T _text\n0000000000000000 T schedule\n");
	check_unnamed("kptr_restrict");
	write_text("proc/kallsyms", "");
	check_unnamed("no functions");
	assert_shell("rm proc/kallsyms");
	check_unnamed("cannot be read");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(addresses_lose_the_random_offset),
		scratch_test(modules_are_read_afresh_and_bounded),
		scratch_test(modules_in_turn_keep_their_own_names),
		scratch_test(a_reloaded_module_does_not_keep_its_old_names),
		scratch_test(a_program_of_unknown_size_names_only_its_first_chunk),
		scratch_test(programs_in_turn_keep_their_own_names),
		scratch_test(a_listing_does_not_name_what_came_before_a_change),
		scratch_test(an_unheard_unload_is_found_out),
		scratch_test(unknown_addresses_seldom_cause_a_read),
		scratch_test(vmlinux_must_match_and_gives_exact_sizes),
		scratch_test(a_short_run_fills_the_cache),
		scratch_test(a_doubtful_cache_is_ignored),
		scratch_test(another_users_cache_is_ignored),
		scratch_test(hidden_symbols_give_the_reason_despite_the_cache),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

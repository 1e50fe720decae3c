// SPDX-License-Identifier: GPL-3.0-or-later
/* The loader and the real confinement, with a helper whose workers misbehave on request. */
#include "libimage/loader/loader.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "libbase/clock.h"
#include "libbase/file.h"
#include "libbase/text.h"
#include "tests/unit/elf/binaries.h"

static struct loader *create_loader(struct loader_options options)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	AUTO_BUFFER struct buffer path = { 0 };
	assert_non_null(self);
	buffer_printf(&path, "%.*sfaulty-parser", (int)(text_base_name(self) - self), self);
	assert_int_equal(setenv("HOTBIN_PARSER", buffer_text(&path), true), 0);

	write_program();
	assert_shell("gcc -w -Wl,--build-id=none program.c -o program");
	struct loader *loader;
	assert_ok(loader_create(options, &loader));
	return loader;
}

/* A copy of the program, with a section of that name. */
static struct image *image_with(const char *section)
{
	assert_shell("objcopy --add-section %s=program.c program %s", section, section);
	struct image *image;
	assert_ok(image_create(open(section, O_RDONLY | O_CLOEXEC), (struct image_origin){ 0 },
			       &image));
	return image;
}

static void check_next_file_is_named(struct loader *loader, const char *section)
{
	AUTO_IMAGE struct image *image = image_with(section);
	assert_ok(loader_wait(loader, image));
	assert_int_equal(image_cause(image).code, CAUSE_NONE);
	check_function(image, listed_symbol("program", "hot"), "hot");
}

static void check_failure(struct loader *loader, struct image *image, const char *cause)
{
	assert_ok(loader_wait(loader, image));
	assert_int_equal(image_cause(image).code, CAUSE_PARSER_FAILED);
	assert_contains(image_cause(image).detail, cause);
	assert_string_equal(name_at(image, listed_symbol("program", "hot").start.value), "(none)");
}

/* Waits until `parent` has a child. */
static pid_t child_of(pid_t parent)
{
	for (uint64_t end = clock_now(CLOCK_MONOTONIC) + 30 * SECOND;
	     clock_now(CLOCK_MONOTONIC) < end;) {
		CLEANUP(globfree) glob_t paths = { 0 };
		assert_int_equal(glob("/proc/[0-9]*/stat", 0, NULL, &paths), 0);
		for (size_t i = 0; i < paths.gl_pathc; i++) {
			char line[1024];
			const char *name = file_read_line(paths.gl_pathv[i], line, sizeof(line))
						   ? strstr(line, "(faulty-parser) S ")
						   : NULL;
			if (name && strtol(strchr(name, 'S') + 1, NULL, 10) == parent)
				return (pid_t)strtol(line, NULL, 10);
		}
	}
	fail_msg("process %d has no child", parent);
	abort();
}

static void a_worker_can_open_neither_files_nor_sockets(void **state)
{
	(void)state;
	if (prctl(PR_GET_SECCOMP) < 0)
		skip_because("cannot install a seccomp filter");
	AUTO_LOADER struct loader *loader = create_loader((struct loader_options){ 0 });
	AUTO_IMAGE struct image *image = image_with(".escape");

	assert_ok(loader_wait(loader, image));
	assert_string_equal(image_cause(image).detail,
			    "open refused, sockets refused and refused, kill refused, "
			    "setrlimit refused, fork refused");
}

static void a_crash_costs_one_image_its_names(void **state)
{
	(void)state;
	AUTO_LOADER struct loader *loader = create_loader((struct loader_options){ 0 });
	AUTO_IMAGE struct image *image = image_with(".crash");

	check_failure(loader, image, "its parser crashed");
	assert_int_not_equal(image_identity(image)->content_hash, 0);
	check_next_file_is_named(loader, ".fine");
}

static void memory_is_limited(void **state)
{
	(void)state;
	if (shell("grep -qa '__[at]san_init' /proc/%d/exe", getpid()))
		skip_because("a sanitizer cannot run with a preloaded library or under ulimit -v");
	AUTO_LOADER struct loader *loader =
		create_loader((struct loader_options){ .max_memory = 256 * MIB });
	AUTO_IMAGE struct image *image = image_with(".grow");

	check_failure(loader, image, "its parser ran out of memory");
	check_next_file_is_named(loader, ".fine");
}

static void time_is_limited(void **state)
{
	(void)state;
	AUTO_LOADER struct loader *loader =
		create_loader((struct loader_options){ .timeout = 100 * MILLISECOND });
	AUTO_IMAGE struct image *image = image_with(".hang");

	check_failure(loader, image, "its parser ran out of time (the limit is 0.1 s)");
}

/* Each worker hangs until it is given up, so the last one takes two timeouts if it had to wait. */
static void the_files_that_are_parsed_at_once_are_limited(void **state)
{
	(void)state;
	const uint64_t timeout = 200 * MILLISECOND;
	AUTO_LOADER struct loader *loader =
		create_loader((struct loader_options){ .timeout = timeout });
	struct image *images[LOADER_MAX_THREADS + 1];
	for (size_t i = 0; i < ARRAY_COUNT(images); i++) {
		images[i] = image_with(".hang");
		assert_shell("mv .hang hang%zu", i);
	}

	uint64_t began = clock_now(CLOCK_MONOTONIC);
	for (size_t i = 0; i < ARRAY_COUNT(images); i++)
		assert_ok(loader_request(loader, images[i], LOAD_NOW));
	for (size_t i = 0; i < ARRAY_COUNT(images); i++) {
		/* loader_wait() would run a queued job itself, beside the loader's threads. */
		for (; !image_is_loaded(images[i]); usleep(1000))
			assert_ok(loader_poll(loader));
		check_failure(loader, images[i], "its parser ran out of time");
		image_unref(images[i]);
	}
	assert_true(clock_now(CLOCK_MONOTONIC) - began >= 2 * timeout);
}

static void no_load_runs_in_the_background_when_descriptors_are_short(void **state)
{
	(void)state;
	AUTO_LOADER struct loader *loader = create_loader((struct loader_options){ 0 });
	AUTO_IMAGE struct image *image = image_with(".fine");
	struct rlimit usual;
	assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);

	assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 48, usual.rlim_max }), 0);
	struct error *err = loader_request(loader, image, LOAD_SOON);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
	assert_ok(err);
	assert_true(image_is_loaded(image));
	assert_int_equal(image_cause(image).code, CAUSE_NONE);
}

static void a_hanging_worker_delays_no_other_and_may_be_killed(void **state)
{
	(void)state;
	AUTO_LOADER struct loader *loader = create_loader((struct loader_options){ 0 });
	AUTO_IMAGE struct image *image = image_with(".hang");
	assert_ok(loader_request(loader, image, LOAD_NOW));
	pid_t worker = child_of(child_of(getpid()));

	check_next_file_is_named(loader, ".fine");
	assert_false(image_is_loaded(image));
	assert_int_equal(kill(worker, SIGKILL), 0);
	check_failure(loader, image, "its parser was killed");
}

static void destroying_the_loader_cancels_its_loads(void **state)
{
	(void)state;
	struct loader *loader = create_loader((struct loader_options){ .timeout = 3600 * SECOND });
	AUTO_IMAGE struct image *image = image_with(".hang");
	assert_ok(loader_request(loader, image, LOAD_NOW));
	pid_t helper = child_of(getpid());
	child_of(helper);

	loader_destroy(loader);
	assert_int_equal(kill(helper, 0), -1);
	assert_false(image_is_shared(image));
}

static void a_helper_that_dies_or_hangs_is_replaced(void **state)
{
	(void)state;
	AUTO_LOADER struct loader *loader = create_loader((struct loader_options){ 0 });
	check_next_file_is_named(loader, ".first");
	assert_int_equal(kill(child_of(getpid()), SIGKILL), 0);
	check_next_file_is_named(loader, ".second");
	assert_int_equal(kill(child_of(getpid()), SIGSTOP), 0);
	check_next_file_is_named(loader, ".third");
}

static void a_job_outlasts_its_helper(void **state)
{
	(void)state;
	AUTO_LOADER struct loader *loader =
		create_loader((struct loader_options){ .timeout = 3600 * SECOND });
	AUTO_IMAGE struct image *image = image_with(".hang");
	assert_ok(loader_request(loader, image, LOAD_NOW));
	pid_t helper = child_of(getpid());
	child_of(helper);
	assert_int_equal(kill(helper, SIGKILL), 0);

	pid_t next;
	uint64_t deadline = clock_now(CLOCK_MONOTONIC) + 30 * SECOND;
	while ((next = child_of(getpid())) == helper)
		assert_true(clock_now(CLOCK_MONOTONIC) < deadline);
	child_of(next);
	assert_ok(loader_poll(loader));
	assert_false(image_is_loaded(image));
}

static void a_file_overwritten_before_it_is_identified_gives_nothing(void **state)
{
	(void)state;
	AUTO_LOADER struct loader *loader = create_loader((struct loader_options){ 0 });
	AUTO_IMAGE struct image *image = image_with(".fine");
	assert_shell("cat program >.fine");

	assert_ok(loader_wait(loader, image));
	assert_int_equal(image_cause(image).code, CAUSE_OVERWRITTEN);
	assert_int_equal(image_identity(image)->size, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_worker_can_open_neither_files_nor_sockets),
		scratch_test(a_crash_costs_one_image_its_names),
		scratch_test(memory_is_limited),
		scratch_test(time_is_limited),
		scratch_test(the_files_that_are_parsed_at_once_are_limited),
		scratch_test(no_load_runs_in_the_background_when_descriptors_are_short),
		scratch_test(a_hanging_worker_delays_no_other_and_may_be_killed),
		scratch_test(destroying_the_loader_cancels_its_loads),
		scratch_test(a_helper_that_dies_or_hangs_is_replaced),
		scratch_test(a_job_outlasts_its_helper),
		scratch_test(a_file_overwritten_before_it_is_identified_gives_nothing),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

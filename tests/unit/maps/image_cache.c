// SPDX-License-Identifier: GPL-3.0-or-later
/* The image cache, on copies of this test's own program. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "libbase/clock.h"
#include "libbase/file.h"
#include "libmaps/mapping.h"
#include "tests/unit/support.h"

/* No process has this id, so only the plain path leads to a file. */
static const struct map_origin gone = { .pid = INT32_MAX, .tid = INT32_MAX };

static struct mmap_event report_of(const char *name, char path[PATH_MAX])
{
	struct stat status;
	assert_non_null(realpath(name, path));
	assert_int_equal(stat(path, &status), 0);
	return (struct mmap_event){ .end = { MIB },
				    .path = path,
				    .file = { .device = status.st_dev, .inode = status.st_ino } };
}

static struct mmap_event copy_self(const char *name, char path[PATH_MAX])
{
	AUTO_BUFFER struct buffer self = { 0 };
	assert_ok(file_read_whole("/proc/self/exe", 256 * MIB, &self));
	write_bytes(name, self.bytes.items, self.bytes.count);
	return report_of(name, path);
}

static struct mapping *get(struct mapping_cache *cache, struct mmap_event report,
			   struct map_origin origin)
{
	struct mapping *mapping = NULL;
	assert_ok(mapping_cache_get(cache, &report, origin, &mapping));
	return mapping;
}

static void assert_refused(struct mmap_event report, struct map_origin origin, const char *reason)
{
	CLEANUP(mapping_cache_deinit) struct mapping_cache cache = { 0 };
	struct mapping *mapping = get(&cache, report, origin);

	assert_null(mapping->image);
	assert_contains(mapping->problem, reason);
	mapping_unref(mapping);
}

static void copies_share_their_parsed_content(void **state)
{
	(void)state;
	CLEANUP(mapping_cache_deinit) struct mapping_cache cache = { 0 };
	char path[PATH_MAX];
	struct mapping *first = get(&cache, copy_self("a/lib.so", path), gone);
	struct mapping *second = get(&cache, copy_self("b/lib.so", path), gone);

	assert_ptr_not_equal(first, second);
	assert_non_null(first->image);
	assert_ok(image_cache_wait(&cache.images, first->image));
	assert_ok(image_cache_wait(&cache.images, second->image));
	size_t count;
	assert_ptr_equal(image_segments(first->image, &count),
			 image_segments(second->image, &count));
	assert_true(count > 0);
	mapping_unref(first);
	mapping_unref(second);
}

static void copies_of_different_owners_share_nothing(void **state)
{
	(void)state;
	char paths[2][PATH_MAX];
	const struct mmap_event ours = copy_self("a/lib.so", paths[0]);
	const struct mmap_event theirs = copy_self("b/lib.so", paths[1]);
	if (chown(paths[1], geteuid() + 1, (gid_t)-1) < 0)
		skip_because("only root can give a file away");

	CLEANUP(mapping_cache_deinit) struct mapping_cache cache = { 0 };
	struct mapping *first = get(&cache, ours, gone);
	struct mapping *second = get(&cache, theirs, gone);
	assert_ok(image_cache_wait(&cache.images, first->image));
	assert_ok(image_cache_wait(&cache.images, second->image));
	size_t count;
	assert_ptr_not_equal(image_segments(first->image, &count),
			     image_segments(second->image, &count));
	mapping_unref(first);
	mapping_unref(second);
}

static void a_known_file_is_reused_until_it_is_overwritten(void **state)
{
	(void)state;
	CLEANUP(mapping_cache_deinit) struct mapping_cache cache = { 0 };
	char path[PATH_MAX];
	const struct mmap_event event = copy_self("program", path);
	struct mapping *first = get(&cache, event, gone);
	struct mapping *again = get(&cache, event, gone);
	assert_ptr_equal(first->image, again->image);

	assert_int_equal(truncate(path, 4096), 0);
	struct mapping *later = get(&cache, event, gone);
	assert_non_null(later->image);
	assert_ptr_not_equal(first->image, later->image);
	mapping_unref(first);
	mapping_unref(again);
	mapping_unref(later);
}

static void another_file_at_the_path_is_refused(void **state)
{
	(void)state;
	char path[PATH_MAX];
	const struct mmap_event right = copy_self("program", path);

	struct mmap_event wrong = right;
	wrong.file.inode++;
	assert_refused(wrong, gone, "replaced");

	wrong = right;
	wrong.file.build_id = (struct build_id){ .bytes = { 1, 2, 3, 4 }, .size = 4 };
	assert_refused(wrong, gone, "replaced");

	struct map_origin before_the_write = gone;
	before_the_write.time = clock_now(CLOCK_MONOTONIC) - 10 * SECOND;
	assert_refused(right, before_the_write, "replaced");
}

static void a_build_id_does_not_stand_for_a_deleted_file(void **state)
{
	(void)state;
	CLEANUP(mapping_cache_deinit) struct mapping_cache cache = { 0 };
	char path[PATH_MAX];
	struct mmap_event report = copy_self("program", path);
	struct mapping *first = get(&cache, report, gone);

	assert_ok(image_cache_wait(&cache.images, first->image));
	assert_int_equal(unlink(path), 0);
	assert_refused(report, gone, "deleted");
	report.file = (struct file_identity){ .build_id = image_identity(first->image)->build_id };
	struct mapping *second = get(&cache, report, gone);
	assert_null(second->image);
	mapping_unref(first);
	mapping_unref(second);
}

static void what_is_no_elf_file_has_a_reason(void **state)
{
	(void)state;
	char path[PATH_MAX];

	write_text("text", "no program");
	assert_refused(report_of("text", path), gone, "ELF");
	assert_int_equal(mkfifo("fifo", 0600), 0);
	assert_refused(report_of("fifo", path), gone, "could not be read");
}

static void an_image_is_kept_for_a_minute_after_its_last_mapping(void **state)
{
	(void)state;
	CLEANUP(mapping_cache_deinit) struct mapping_cache cache = { 0 };
	char paths[3][PATH_MAX];
	const struct mmap_event repeated = copy_self("repeated", paths[0]);
	struct mapping *running = get(&cache, copy_self("running", paths[1]), gone);
	struct mapping *ended = get(&cache, copy_self("ended", paths[2]), gone);
	assert_ok(image_cache_wait(&cache.images, ended->image));
	int fd = image_file(ended->image)->fd;
	mapping_unref(ended);
	mapping_unref(get(&cache, repeated, gone));

	image_cache_trim(&cache.images, 100 * SECOND);
	mapping_unref(get(&cache, repeated, gone));
	image_cache_trim(&cache.images, 159 * SECOND);
	assert_int_equal(cache.images.images.count, 3);
	image_cache_trim(&cache.images, 160 * SECOND);
	assert_int_equal(cache.images.images.count, 2);
	assert_int_equal(fcntl(fd, F_GETFD), -1);
	image_cache_trim(&cache.images, 999 * SECOND);
	assert_int_equal(cache.images.images.count, 1);
	mapping_unref(running);
}

static void only_so_many_idle_images_are_kept(void **state)
{
	(void)state;
	CLEANUP(mapping_cache_deinit) struct mapping_cache cache = { 0 };
	char path[PATH_MAX];
	copy_self("program", path);

	for (int i = 0; i < 129; i++) {
		char name[16];
		snprintf(name, sizeof(name), "%d", i);
		assert_int_equal(link("program", name), 0);
		mapping_unref(get(&cache, report_of(name, path), gone));
	}
	assert_int_equal(cache.images.images.count, 129);
	image_cache_trim(&cache.images, SECOND);
	assert_in_range(cache.images.images.count, 1, 128);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(copies_share_their_parsed_content),
		scratch_test(copies_of_different_owners_share_nothing),
		scratch_test(a_known_file_is_reused_until_it_is_overwritten),
		scratch_test(another_file_at_the_path_is_refused),
		scratch_test(a_build_id_does_not_stand_for_a_deleted_file),
		scratch_test(what_is_no_elf_file_has_a_reason),
		scratch_test(an_image_is_kept_for_a_minute_after_its_last_mapping),
		scratch_test(only_so_many_idle_images_are_kept),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

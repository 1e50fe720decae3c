// SPDX-License-Identifier: GPL-3.0-or-later
#include "tests/unit/elf/binaries.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libbase/file.h"
#include "libbase/text.h"
#include "libimage/loader/loader.h"

bool shell(const char *format, ...)
{
	AUTO_BUFFER struct buffer command = { 0 };
	/* The limit that test_units.py sets is not meant for compilers and linkers. */
	buffer_put_text(&command, "ulimit -S -v $(ulimit -H -v); ");
	va_list args;
	va_start(args, format);
	buffer_vprintf(&command, format, args);
	va_end(args);

	char *argv[] = { "sh", "-c", buffer_text(&command), NULL };
	pid_t pid;
	int status;
	assert_int_equal(posix_spawnp(&pid, argv[0], NULL, NULL, argv, environ), 0);
	assert_int_equal(waitpid(pid, &status, 0), pid);
	return status == 0;
}

void write_program(void)
{
	write_text("program.c",
		   "int puts(const char *), atoi(const char *);\n"
		   "int (*volatile taken)(const char *);\n"
		   "int decoy(int x) { return x + 1; }\n"
		   "static int hot(int x) { return x * x + decoy(x); }\n"
		   "static void *choose(void) { return hot; }\n"
		   "static int chosen(int) __attribute__((ifunc(\"choose\")));\n"
		   "__attribute__((section(\"far\"))) int distant(int x) { return x - 1; }\n"
		   "int main(int n, char **v)\n"
		   "{ taken = atoi; return puts(*v) + atoi(*v) + chosen(n) + distant(n); }\n");
}

static struct loader *create_loader(void)
{
	struct loader *loader;
	assert_ok(loader_create((struct loader_options){ 0 }, &loader));
	loader_want_unwind_tables(loader);
	return loader;
}

struct error *identify(struct image *image)
{
	AUTO_LOADER struct loader *loader = create_loader();
	return loader_identify(loader, image);
}

void load(struct image *image)
{
	AUTO_LOADER struct loader *loader = create_loader();
	assert_ok(loader_wait(loader, image));
}

struct image *open_image(const char *path, const char *root)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	assert_true(fd >= 0);
	struct image *image;
	assert_ok(image_create(fd, (struct image_origin){ path, root }, &image));
	assert_ok(identify(image));
	return image;
}

struct image *load_image(const char *path)
{
	struct image *image = open_image(path, NULL);
	load(image);
	return image;
}

struct image_function listed_symbol(const char *path, const char *name)
{
	assert_shell("nm -P -tx %s | awk '$1 == \"%s\" { print $3, 0 $4 }' >symbol", path, name);
	char line[64];
	assert_true(file_read_line("symbol", line, sizeof(line)));

	struct image_function symbol = { .name = name };
	const char *at = line;
	assert_true(text_scan_u64(&at, 16, &symbol.start.value));
	assert_true(text_to_u64(at + 1, 16, &symbol.size));
	return symbol;
}

const char *name_at(const struct image *image, uint64_t address)
{
	struct image_function function;
	if (!image_find_function(image, (struct elf_vaddr){ address }, &function))
		return "(none)";
	return function.name ? function.name : "(unnamed)";
}

void check_function(const struct image *image, struct image_function range, const char *name)
{
	assert_true(range.size > 0);
	for (uint64_t at = range.start.value; at < range.start.value + range.size; at++) {
		struct image_function function;
		assert_string_equal(name_at(image, at), name);
		assert_true(image_find_function(image, (struct elf_vaddr){ at }, &function));
		assert_int_equal(function.start.value, range.start.value);
		assert_int_equal(function.size, range.size);
	}
}

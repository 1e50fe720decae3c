// SPDX-License-Identifier: GPL-3.0-or-later
/* Both sides of the helper's boundary, in one process so that coverage guides the fuzzer. */
#include "libimage/image.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "libimage/helper/parse.h"
#include "libimage/runtimes/runtime_tables.h"
#include "libstack/image_row.h"
#include "tests/fuzz/fuzzer.h"

enum {
	PLACES = 32, /* that are looked up in each segment */
	DERIVED_PLACES = 2,
};

static void inspect_address(const struct image *image, struct elf_vaddr address, uint64_t place)
{
	struct image_function function;
	if (image_find_function(image, address, &function))
		PROMISE(address.value - function.start.value < function.size);
	for (uint32_t i = 0; i < function.folded.count; i++)
		PROMISE(strlen(function.folded.items[i]) < image_bytes(image));

	/* Deriving a frame is slow, and has a target of its own. */
	struct unwind_row row;
	union row_builder builder = { 0 };
	if (place < DERIVED_PLACES || unwind_table_find(image_unwind_table(image), address, &row))
		image_row_build(image, NULL, address, place % 2, &builder);
}

/* `file` gives the bytes of the code. */
static struct error *inspect(struct cursor bytes, struct cursor file)
{
	void *copy = malloc(bytes.left + !bytes.left);
	TRY_ALLOC(copy);
	if (bytes.left)
		memcpy(copy, bytes.at, bytes.left);

	struct image_load load = { 0 };
	AUTO_IMAGE struct image *image = NULL;
	TRY(block_create(copy, bytes.left, &load.block));
	PROMISE(!image_create_from_memory(file.at, file.left, &image));
	PROMISE(!image_finish_load(image, &load));
	block_unref(load.block);

	size_t count;
	const struct image_segment *segments = image_segments(image, &count);
	for (size_t i = 0; i < MIN(count, PLACES); i++) {
		for (uint64_t place = 0; place < PLACES; place++) {
			uint64_t offset = segments[i].size / PLACES * place;
			inspect_address(image,
					(struct elf_vaddr){ segments[i].address.value + offset },
					place);
		}
	}
	return NULL;
}

/* A block as a subverted helper might send it. */
struct error *fuzz_block(struct cursor input)
{
	return inspect(input, input);
}

/* The input as the member of a container, after a page that is made of its last bytes. */
static struct error *fuzz_member(struct cursor input)
{
	const size_t page = 4 * KIB;
	const size_t prefix = MIN(input.left, page);
	char path[32];
	snprintf(path, sizeof(path), "container-%d", getpid());
	AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	PROMISE(fd >= 0 && lseek(fd, (off_t)(page - prefix), SEEK_SET) >= 0);
	PROMISE(!prefix || (file_write_all(fd, input.at + input.left - prefix, prefix) &&
			    file_write_all(fd, input.at, input.left)));

	struct file_offset mapped = { page + input.left / 2 / page * page };
	struct elf_member member = elf_member_find(fd, mapped, &(struct searched_pages){ 0 });
	unlink(path);
	PROMISE(member.start.value + member.size <= page + input.left);
	if (!member.size)
		return NULL;

	AUTO_BUFFER struct buffer name = { 0 };
	AUTO_CLOSE int copy = -1;
	elf_member_put_name(&name, fd, member);
	PROMISE(!elf_member_extract(fd, buffer_text(&name), &copy));
	return NULL;
}

/* What only reports ask of a runtime's tables. */
static struct error *locate_functions(const struct parse *parse)
{
	AUTO_RUNTIME_TABLES struct runtime_tables tables;

	TRY(runtime_tables_open(&tables, &parse->file));
	FOR_EACH(function, &parse->content.names.functions.ranges) {
		struct runtime_positions positions;
		struct elf_vaddr middle = { function->start.value + function->size / 2 };
		runtime_tables_locate(&tables, middle, &positions);
		FOR_EACH(position, &positions)
			PROMISE(*position->function && strlen(position->file) < parse->file.size);
	}
	return NULL;
}

/* Whatever the file, an honest helper's block must be valid. */
struct error *fuzz_elf(struct cursor input)
{
	AUTO_FUZZ_FILE struct fuzz_file file = fuzz_file_of(input);
	const struct elf_source source = { .fd = file.fd };
	CLEANUP(parse_deinit)
	struct parse parse = { .source = &source, .flags = PARSE_UNWIND_TABLE };
	AUTO_BUFFER struct buffer block = { 0 };

	TRY(fuzz_member(input));
	TRY(parse_headers(&parse, &block));
	if (!parse.content.segments.count)
		return NULL;
	TRY(parse_contents(&parse, &(struct descriptors){ 0 }, &block));
	PROMISE(!inspect(cursor_over(block.bytes.items, block.bytes.count), input));
	return locate_functions(&parse);
}

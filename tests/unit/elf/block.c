// SPDX-License-Identifier: GPL-3.0-or-later
/* The validator of blocks, on a small one with each field made wrong in turn. */
#include "libimage/block.h"

#include "tests/unit/support.h"

struct specimen {
	struct block_header header;
	struct image_segment segment;
	struct block_function functions[2];
	struct block_folded_group group;
	uint32_t padding;
	uint32_t names[2];
	char strings[16];
};

#define EXTENT(member)                                                  \
	{                                                               \
		offsetof(struct specimen, member), sizeof(valid.member) \
	}

static const struct specimen valid = {
	.header.parts = { [IMAGE_PART_SEGMENTS] = EXTENT(segment),
			  [IMAGE_PART_FUNCTIONS] = EXTENT(functions),
			  [IMAGE_PART_FOLDED_GROUPS] = EXTENT(group),
			  [IMAGE_PART_FOLDED_NAMES] = EXTENT(names),
			  [IMAGE_PART_STRINGS] = EXTENT(strings) },
	.functions = { { .start = { 100 }, .size = 50, .name = 1 },
		       { .start = { 110 }, .size = 10, .name = 7, .outer = 1, .folded = 1 } },
	.group = { .count = 2, .total = 3 },
	.names = { 7, 10 },
	.strings = "\0outer\0in\0../x",
};

static struct error *create(const struct specimen *specimen, size_t size, struct block **block)
{
	void *bytes = malloc(size);
	TRY_ALLOC(bytes);
	memcpy(bytes, specimen, size);
	return block_create(bytes, size, block);
}

static void the_innermost_function_wins(void **state)
{
	(void)state;
	struct block *block = NULL;
	assert_ok(create(&valid, sizeof(valid), &block));

	struct image_function inner = block_find_function(block, (struct elf_vaddr){ 119 });
	assert_string_equal(inner.name, "in");
	assert_int_equal(inner.folded.total, 3);
	assert_string_equal(inner.folded.items[1], "../x");
	assert_string_equal(block_find_function(block, (struct elf_vaddr){ 120 }).name, "outer");
	assert_int_equal(block_find_function(block, (struct elf_vaddr){ 99 }).size, 0);
	assert_int_equal(block_find_function(block, (struct elf_vaddr){ 150 }).size, 0);
	block_unref(block);
}

#define assert_invalid(member, value)                                           \
	({                                                                      \
		struct specimen wrong = valid;                                  \
		wrong.member = (value);                                         \
		assert_fails(create(&wrong, sizeof(wrong), &block), "invalid"); \
	})

static void wrong_blocks_are_refused(void **state)
{
	(void)state;
	struct block *block;
	for (size_t size = 1; size < sizeof(valid); size++)
		assert_fails(create(&valid, size, &block), "invalid");

	assert_invalid(header.identity.build_id.size, BUILD_ID_MAX_BYTES + 1);
	assert_invalid(header.debug_link, 10);
	assert_invalid(header.detail, 16);
	assert_invalid(header.cause, CAUSE_FILE_DAMAGED);
	assert_invalid(header.cause, CAUSE_JIT_UNNAMED);
	assert_invalid(header.parts[IMAGE_PART_SEGMENTS].size, 0);
	assert_invalid(header.parts[IMAGE_PART_FUNCTIONS].offset, UINT32_MAX - 7);
	assert_invalid(header.parts[IMAGE_PART_SEGMENTS].offset, 4);
	assert_invalid(header.parts[IMAGE_PART_UNWIND_TABLE].size, 1);
	assert_invalid(functions[1].start.value, 99);
	assert_invalid(functions[1].start.value, UINT64_MAX);
	assert_invalid(functions[1].name, 16);
	assert_invalid(functions[1].outer, 2);
	assert_invalid(functions[1].folded, 2);
	assert_invalid(group.first, UINT32_MAX);
	assert_invalid(names[0], 0);
	assert_invalid(strings[15], 'x');
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_innermost_function_wins),
		cmocka_unit_test(wrong_blocks_are_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

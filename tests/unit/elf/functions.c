// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/elf/functions.h"

#include "tests/unit/support.h"

enum {
	RANGES = 60,
	SPAN = 1000
};

/* The range that starts last wins, and of those the shortest. */
static const struct image_function *naive_find(const struct image_function *ranges, uint64_t at)
{
	const struct image_function *best = NULL;
	for (const struct image_function *range = ranges; range < ranges + RANGES; range++) {
		if (at - range->start.value >= range->size)
			continue;
		if (!best || range->start.value > best->start.value ||
		    (range->start.value == best->start.value && range->size < best->size))
			best = range;
	}
	return best;
}

static void check_random_ranges(uint64_t *seed)
{
	CLEANUP(functions_deinit) struct functions functions = { 0 };
	struct image_function ranges[RANGES];
	uint64_t base = (UINT64_C(1) << (10 + random_below(seed, 54))) - SPAN / 2;
	for (size_t i = 0; i < RANGES; i++) {
		ranges[i] = (struct image_function){ .name = "f",
						     .start = { base + random_below(seed, SPAN) },
						     .size = random_below(seed, i % 8 ? 20 : 300) };
		assert_ok(functions_add(&functions, ranges[i], ALIAS_GLOBAL));
		if (!random_below(seed, 20))
			assert_ok(functions_index(&functions));
	}
	assert_ok(functions_index(&functions));

	for (uint64_t at = base - 1; at < base + SPAN + 300; at++) {
		const struct image_function *expected = naive_find(ranges, at);
		const struct function_range *found =
			functions_find(&functions, (struct elf_vaddr){ at });
		assert_int_equal(found ? found->start.value : 0,
				 expected ? expected->start.value : 0);
		assert_int_equal(found ? found->size : 0, expected ? expected->size : 0);
	}
}

static void overlapping_ranges_agree_with_a_naive_search(void **state)
{
	(void)state;
	uint64_t seed = 1;
	for (int round = 0; round < 200; round++)
		check_random_ranges(&seed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(overlapping_ranges_agree_with_a_naive_search),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/start_index.h"

#include "tests/unit/support.h"

enum {
	MAX_ITEMS = 300
};

static void check_searches(uint64_t *seed, const uint64_t *starts, size_t count, bool is_sorted)
{
	const struct sorted_items items = { starts, count, sizeof(*starts) };
	struct start_index index;

	assert_null(start_index_init(&index, items));
	for (int i = 0; i < 200; i++) {
		uint64_t address = count && i % 4 ? starts[random_below(seed, (uint32_t)count)] +
							    random_below(seed, 3) - 1
						  : random_next(seed);
		size_t expected = 0;
		while (expected < count && starts[expected] <= address)
			expected++;

		size_t found = start_index_search(&index, items, address);
		assert_true(is_sorted ? found == expected : found <= count);
	}
	start_index_deinit(&index);
}

static void a_search_agrees_with_a_scan(void **state)
{
	uint64_t seed = 1;

	(void)state;
	for (size_t count = 0; count <= MAX_ITEMS; count++) {
		uint64_t starts[MAX_ITEMS];
		uint32_t min_shift = 9 + random_below(&seed, 54);
		for (size_t i = 0; i < count; i++) {
			uint32_t shift = min_shift + random_below(&seed, 64 - min_shift);
			starts[i] = (i ? starts[i - 1] : 0) + (random_next(&seed) >> shift);
		}
		check_searches(&seed, starts, count, true);

		for (size_t i = 0; i < count; i++)
			starts[i] = random_next(&seed);
		check_searches(&seed, starts, count, false);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(a_search_agrees_with_a_scan) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}

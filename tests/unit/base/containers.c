// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/range_map.h"
#include "libbase/string_pool.h"
#include "libbase/vector.h"
#include "tests/unit/support.h"

struct pair {
	uint64_t key;
	uint64_t value;
};

static void table_agrees_with_an_array(void **state)
{
	(void)state;
	enum {
		KEYS = 300
	};
	uint64_t model[KEYS] = { 0 };
	uint32_t present = 0;
	uint64_t seed = 1;
	AUTO_TABLE TABLE(uint64_t, struct pair) table = { 0 };

	for (int step = 1; step <= 60000; step++) {
		uint64_t key = random_below(&seed, KEYS);
		present -= model[key] != 0;
		if (random_below(&seed, 5) < 3) {
			struct pair *pair = table_intern(&table, &key);
			assert_int_equal(pair->value, model[key]);
			pair->value = model[key] = (uint64_t)step;
			present++;
		} else {
			table_remove(&table, &key);
			model[key] = 0;
		}
		assert_int_equal(table.count, present);

		key = random_below(&seed, KEYS);
		const struct pair *found = table_find(&table, &key);
		assert_int_equal(found ? found->value : 0, model[key]);
		if (step % 20000 == 0) {
			table_clear(&table);
			memset(model, 0, sizeof(model));
			present = 0;
		}
	}
}

static void table_keeps_the_order_of_addition(void **state)
{
	(void)state;
	AUTO_TABLE SET(uint64_t) set = { 0 };
	for (int pass = 0; pass < 2; pass++) {
		for (uint32_t i = 0; i < 1000; i++) {
			uint64_t key = i * UINT64_C(7919);
			const uint64_t *item = table_intern(&set, &key);
			assert_int_equal(table_index(&set, item), i);
		}
	}
}

static void appended_items_are_found_before_and_after_hashing(void **state)
{
	(void)state;
	AUTO_TABLE SET(uint32_t) set = { 0 };

	for (uint32_t key = 0; key < 64; key++)
		assert_true(table_append(&set, &key));
	table_remove(&set, &(uint32_t){ 63 });
	assert_null(table_find(&set, &(uint32_t){ 63 }));
	assert_ptr_equal(table_find(&set, &(uint32_t){ 40 }), &set.items[40]);

	const uint32_t *known = table_intern(&set, &(uint32_t){ 7 });
	assert_int_equal(table_index(&set, known), 7);
	assert_true(table_append(&set, &(uint32_t){ 99 }));
	assert_ptr_equal(table_find(&set, &(uint32_t){ 99 }), &set.items[63]);
	assert_int_equal(set.count, 64);
}

static void vector_refuses_a_size_that_overflows(void **state)
{
	(void)state;
	AUTO_VECTOR VECTOR(uint64_t) vector = { 0 };
	assert_ok(vector_push(&vector, 7));
	assert_fails(vector_reserve(&vector, SIZE_MAX), "out of memory");
	assert_int_equal(vector.count, 1);
	assert_int_equal(vector.items[0], 7);
}

static void pooled_strings_are_unique_and_stay_in_place(void **state)
{
	(void)state;
	static const char large[100000] = "begins";
	CLEANUP(string_pool_deinit) struct string_pool pool = { 0 };
	string_id first;
	string_id id;

	assert_ok(string_pool_add(&pool, NULL, &id));
	assert_int_equal(id, 0);
	assert_ok(string_pool_add(&pool, "begins", &first));
	const char *text = string_pool_text(&pool, first);
	assert_ok(string_pool_add_bytes(&pool, large, sizeof(large), &id));
	assert_int_equal(string_pool_length(&pool, id), sizeof(large));
	for (uint64_t i = 0; i < 10000; i++)
		assert_ok(string_pool_add_bytes(&pool, &i, sizeof(i), &id));

	assert_ok(string_pool_add(&pool, "begins", &id));
	assert_int_equal(id, first);
	assert_ptr_equal(string_pool_text(&pool, id), text);
	assert_int_equal(string_pool_count(&pool), 10003);
}

enum {
	ADDRESSES = 96,
	VALUES = 8,
};

static void ref(void *references)
{
	++*(int *)references;
}

static void unref(void *references)
{
	assert_true(--*(int *)references >= 0);
}

static const struct range_references counted = { ref, unref };

static void check_ranges(const struct range_map *map, uint64_t base, int *const *model)
{
	size_t count = 0;
	for (uint64_t at = 0; at < ADDRESSES; at++) {
		const struct range *range = range_map_find(map, (struct runtime_addr){ base + at });
		assert_ptr_equal(range ? range->value : NULL, model[at]);
		count += range && range->start.value == base + at;
	}
	assert_int_equal(map->count, count);
}

static void exercise_ranges(uint64_t base)
{
	int references[VALUES] = { 0 };
	int *model[ADDRESSES] = { 0 };
	struct range_map map = { .references = &counted };
	uint64_t seed = base;

	for (int step = 0; step < 3000; step++) {
		uint64_t start = random_below(&seed, ADDRESSES);
		uint64_t length = random_below(&seed, 24);
		uint64_t end = MIN(start + length, ADDRESSES);
		int *value = random_below(&seed, 4) ? &references[step % VALUES] : NULL;
		struct range range = { { base + start }, { base + end }, value };

		assert_ok(value ? range_map_insert(&map, range)
				: range_map_erase(&map, range.start, range.end));
		for (uint64_t at = start; at < end; at++)
			model[at] = value;
		check_ranges(&map, base, model);
	}

	struct range_map copy = { .references = &counted };
	assert_ok(range_map_insert_all(&copy, &map));
	assert_null(range_map_find(&map, (struct runtime_addr){ UINT64_MAX }));
	range_map_deinit(&map);
	check_ranges(&copy, base, model);
	range_map_deinit(&copy);
	assert_memory_equal(references, (int[VALUES]){ 0 }, sizeof(references));
}

static void range_map_agrees_with_an_array_at_both_ends_of_memory(void **state)
{
	(void)state;
	exercise_ranges(0);
	exercise_ranges(UINT64_MAX - ADDRESSES);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(table_agrees_with_an_array),
		cmocka_unit_test(table_keeps_the_order_of_addition),
		cmocka_unit_test(appended_items_are_found_before_and_after_hashing),
		cmocka_unit_test(vector_refuses_a_size_that_overflows),
		cmocka_unit_test(pooled_strings_are_unique_and_stay_in_place),
		cmocka_unit_test(range_map_agrees_with_an_array_at_both_ends_of_memory),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

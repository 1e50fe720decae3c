// SPDX-License-Identifier: GPL-3.0-or-later
/* Reports on a profile that the caller keeps must leave it as it was. */
#include "libbase/clock.h"
#include "libsession/schema.h"
#include "report/data/load.h"
#include "report/data/time_filter.h"
#include "report/views/unit_masks.h"
#include "tests/unit/report/fixture.h"

static uint64_t hash_items(const void *items, size_t count, size_t item_size, uint64_t seed)
{
	return count ? XXH3_64bits_withSeed(items, count * item_size, seed) : seed;
}

#define HASH(list, seed) hash_items((list).items, (list).count, sizeof(*(list).items), seed)

static uint64_t hash_profile(const struct profile *profile)
{
	uint64_t hash = XXH3_64bits(profile, sizeof(*profile));
	FOR_EACH_DEFINITION_KIND(kind) {
		const struct table *table = schema_table(profile, kind);
		hash = hash_items(table->items, table->count, schema_of(kind)->shape.item_size,
				  hash);
	}
	return HASH(profile->strings.strings, HASH(profile->counts, HASH(profile->trace, hash)));
}

/* Two events that differ in their unit mask. Three samples have times, in reverse order. */
static void fill(struct fixture *f)
{
	add(f, "/bin/app", "late", 1, .event = "loads:L1", .start = 0x100);
	add(f, "/bin/app", "middle", 1, .event = "loads:L2", .start = 0x200);
	add(f, "/bin/app", "early", 2, .event = "loads:L1", .start = 0x300);
	f->profile.events.items[2].unit_mask = 2;
	for (uint64_t i = 0; i < 3; i++) {
		struct profile_sample sample = { (3 - i) * SECOND, 10,
						 f->profile.counts.items[i].site, 0 };
		assert_ok(vector_push(&f->profile.trace, sample));
	}
}

static void time_and_unit_masks_change_only_the_dataset(void **state)
{
	struct fixture *f = *state;
	fill(f);
	uint64_t before = hash_profile(&f->profile);

	CLEANUP(selection_deinit) struct selection selection = { .wants_trace = true };
	CLEANUP(dataset_deinit) struct dataset data = { 0 };
	assert_ok(time_range_parse(&selection.time, "+0-+1.5"));
	assert_ok(dataset_from_profile(&data, &selection, &f->profile, false));
	assert_ok(time_filter_sort_trace(&data));
	assert_ok(unit_masks_merge(&data));

	assert_int_equal(data.selected_samples, 2);
	assert_int_equal(data.profile.trace.items[0].time, SECOND);
	assert_int_equal(data.profile.notes.count, f->profile.notes.count + 1);
	FOR_EACH(count, &data.counts)
		assert_int_equal((*count)->site.event, 1);
	assert_int_equal(hash_profile(&f->profile), before);
}

static void dropping_frames_changes_only_the_dataset(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "main work leaf", 2, .time = SECOND);
	add_stack(f, "other", 1, .time = SECOND);
	uint64_t before = hash_profile(&f->profile);

	CLEANUP(selection_deinit) struct selection selection = { .wants_trace = true };
	CLEANUP(dataset_deinit) struct dataset data = { 0 };
	assert_ok(comma_list_parse(&selection.shown_frames.words, "--show-frames", "work"));
	assert_ok(dataset_from_profile(&data, &selection, &f->profile, false));

	assert_int_equal(data.profile.nodes.items[data.counts.items[0]->site.node].caller, 0);
	assert_int_equal(data.profile.nodes.items[data.counts.items[1]->site.node].frame,
			 data.hidden_frame);
	assert_int_equal(hash_profile(&f->profile), before);
}

static void a_table_is_shared_until_it_is_edited(void **state)
{
	struct fixture *f = *state;
	fill(f);
	uint64_t before = hash_profile(&f->profile);

	CLEANUP(selection_deinit) struct selection selection = { 0 };
	CLEANUP(dataset_deinit) struct dataset data = { 0 };
	assert_ok(dataset_from_profile(&data, &selection, &f->profile, false));
	assert_ptr_equal(data.profile.frames.items, f->profile.frames.items);
	assert_ptr_equal(data.counts.items[0], f->profile.counts.items);

	struct profile *edited;
	assert_ok(dataset_edit(&data, ~0U, &edited));
	assert_ptr_equal(data.counts.items[0], edited->counts.items);
	assert_string_equal(profile_text(edited, edited->symbols.items[1].name), "late");
	edited->images.items[1].cause = CAUSE_OTHER;
	edited->symbols.items[1].name = 0;
	edited->frames.items[1].symbol = 0;
	edited->nodes.items[2].caller = 1;
	assert_int_equal(hash_profile(&f->profile), before);
}

static void values_from_a_later_version_are_reported(void **state)
{
	struct fixture *f = *state;
	add(f, "/bin/app", NULL, 5, .kind = (enum image_kind)99, .stack = "main work",
	    .end = (enum stack_end)99);
	add(f, "/bin/other", NULL, 4, .address = 0x10, .problem = "a new reason");
	f->profile.images.items[1].language = 99;
	f->profile.images.items[2].cause = 99;
	f->profile.runs.items[1].flags = 1U << 30;
	save(f);

	assert_contains(fold(f, "--demangle=none"), "app;[truncated];main;work 5\n");
	assert_contains(f->err, "one that this version does not know");
	assert_contains(f->err, "/bin/other: a new reason (4 samples)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		report_test(time_and_unit_masks_change_only_the_dataset),
		report_test(dropping_frames_changes_only_the_dataset),
		report_test(a_table_is_shared_until_it_is_edited),
		report_test(values_from_a_later_version_are_reported),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

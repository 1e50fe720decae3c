// SPDX-License-Identifier: GPL-3.0-or-later
/* What a merge joins and what it keeps apart, on made-up profiles. */
#include <linux/perf_event.h>

#include "libbase/buffer.h"
#include "report/merge/merger.h"
#include "tests/unit/support.h"

/* A run whose samples all fell at one place. */
struct input {
	uint64_t started;
	const char *model;
	const char *event;
	uint32_t type;
	uint64_t config;
	uint32_t modes;
	enum image_kind kind;
	const char *path;
	const char *build_id;
	uint32_t symbols_hash;
	uint32_t language;
	uint32_t cause;
	const char *problem;
	const char *symbol;
	uint32_t folded_total;
	uint32_t pid;
	bool is_traced;
};

static string_id text(struct profile *profile, const char *string)
{
	string_id id;
	assert_ok(string_pool_add(&profile->strings, string, &id));
	return id;
}

static node_id define_stack(struct profile *profile, const struct input *input)
{
	struct profile_image image = {
		.path = text(profile, input->path ? input->path : "/bin/app"),
		.build_id = text(profile, input->build_id),
		.symbols_hash = input->symbols_hash,
		.language = input->language,
		.cause = input->cause,
		.problem = text(profile, input->problem),
		.kind = input->kind ? input->kind : IMAGE_FILE,
		.pid = input->kind == IMAGE_JIT ? input->pid : 0,
	};
	struct profile_symbol symbol = { { 0x1000 }, 0x100, .name = text(profile, input->symbol) };
	symbol.folded_total = input->folded_total;
	assert_ok(profile_define(&profile->images, &image, &symbol.image));
	struct profile_frame frame = { { 0x1010 }, .image = symbol.image };
	assert_ok(profile_define(&profile->symbols, &symbol, &frame.symbol));

	struct profile_node node = { 0 };
	node_id id;
	assert_ok(profile_define(&profile->frames, &frame, &node.frame));
	assert_ok(profile_define(&profile->nodes, &node, &id));
	node.caller = id;
	assert_ok(profile_define(&profile->nodes, &node, &id));
	return id;
}

static void add_input(struct merger *merger, const struct input *input)
{
	CLEANUP(profile_deinit) struct profile profile = { 0 };
	assert_ok(profile_init(&profile));
	struct profile_run run = { input->started, .cpu_model = text(&profile, input->model) };
	uint32_t id;
	assert_ok(profile_define(&profile.runs, &run, &id));

	struct sample_key site = { .node = define_stack(&profile, input),
				   .stack_end = STACK_WHOLE };
	struct profile_event event = {
		.key = { input->config, input->type, text(&profile, input->event) },
		.flags = input->modes,
	};
	struct profile_task task = { input->pid, input->pid,
				     .application = profile.images.items[1].path };
	assert_ok(profile_define_event(&profile, &event, &site.event));
	assert_ok(profile_define(&profile.tasks, &task, &site.task));
	assert_ok(profile_add_count(&profile, &site, (struct weight){ 1, 100 }));
	if (input->is_traced)
		assert_ok(vector_push(&profile.trace, (struct profile_sample){ 7, 100, site, 0 }));
	assert_ok(profile_add_note(&profile, "a note"));
	assert_ok(profile_add_stat(&profile, 0, STAT_LOST, 1));
	assert_ok(profile_add_stat(&profile, site.event, STAT_LOST, 1));
	profile.stats[STAT_CUT_SHORT] = 1;
	assert_ok(merger_add(merger, &profile));
}

static void merge_all(struct merger *merger, const struct input *inputs, size_t count)
{
	assert_ok(merger_init(merger));
	for (size_t i = 0; i < count; i++)
		add_input(merger, &inputs[i]);
	assert_ok(merger_finish(merger));
}

#define MERGED(name, ...)                                     \
	CLEANUP(merger_deinit) struct merger name;            \
	const struct input name##_inputs[] = { __VA_ARGS__ }; \
	merge_all(&(name), name##_inputs, ARRAY_COUNT(name##_inputs))

static void assert_events(const struct profile *sum, const char *expected)
{
	AUTO_BUFFER struct buffer names = { 0 };
	FOR_EACH_DEFINED(event, &sum->events)
		buffer_printf(&names, "%s;", profile_text(sum, event->key.name));
	assert_string_equal(buffer_text(&names), expected);
}

static void one_build_adds_up_whatever_its_path_or_problem(void **state)
{
	(void)state;
	MERGED(merger, { .path = "/a/app", .build_id = "aa", .problem = "stripped" },
	       { .path = "/b/copy", .build_id = "aa", .problem = "no debug file" },
	       { .path = "/c/app", .build_id = "aa", .symbol = "work" });
	const struct profile *sum = &merger.sum;

	assert_int_equal(sum->counts.count, 1);
	assert_int_equal(sum->counts.items[0].weight.samples, 3);
	assert_int_equal(sum->counts.items[0].weight.period, 300);
	assert_string_equal(profile_text(sum, sum->images.items[1].path), "/a/app");
	assert_string_equal(profile_text(sum, sum->symbols.items[1].name), "work");
}

static void unlike_and_unknown_builds_stay_apart(void **state)
{
	(void)state;
	MERGED(merger, { .build_id = "aa" }, { .build_id = "bb" }, { .started = 1 },
	       { .started = 2 }, { .started = 2 });
	const struct profile_image *images = merger.sum.images.items;

	assert_int_equal(merger.sum.counts.count, 4);
	assert_memory_not_equal(&images[3], &images[4], sizeof(*images));
}

static void symbols_tell_builds_apart_where_they_are_known(void **state)
{
	(void)state;
	MERGED(merger, { .build_id = "aa" }, { .build_id = "aa", .symbols_hash = 1 },
	       { .build_id = "aa", .symbols_hash = 2 }, { .build_id = "aa" },
	       { .build_id = "aa", .symbols_hash = 2 });

	assert_int_equal(merger.sum.counts.count, 2);
	assert_int_equal(merger.sum.counts.items[0].weight.samples, 3);
	assert_int_equal(merger.sum.counts.items[1].weight.samples, 2);
}

static void a_build_gains_the_facts_that_an_older_session_lacks(void **state)
{
	(void)state;
	MERGED(merger, { .build_id = "aa", .problem = "cut", .cause = CAUSE_OTHER },
	       { .build_id = "aa",
		 .problem = "cut",
		 .cause = CAUSE_FILE_DAMAGED,
		 .symbols_hash = 1,
		 .language = LANGUAGE_GO });

	assert_int_equal(merger.sum.images.count, 2);
	assert_int_equal(merger.sum.images.items[1].symbols_hash, 1);
	assert_int_equal(merger.sum.images.items[1].language, LANGUAGE_GO);
	assert_int_equal(merger.sum.images.items[1].cause, CAUSE_FILE_DAMAGED);
}

static void folded_code_stays_marked_whichever_input_knows_it(void **state)
{
	(void)state;
	MERGED(merger, { .build_id = "aa", .symbol = "work" },
	       { .build_id = "aa", .symbol = "work", .folded_total = 2 },
	       { .build_id = "aa", .symbol = "work" });

	assert_int_equal(merger.sum.counts.count, 1);
	assert_int_equal(merger.sum.symbols.items[1].folded_total, 2);
}

static void generated_code_follows_its_own_process(void **state)
{
	(void)state;
	MERGED(merger, { .started = 1, .kind = IMAGE_JIT, .pid = 7, .symbol = "first" },
	       { .started = 2, .kind = IMAGE_JIT, .pid = MERGER_FIRST_NEW_PID },
	       { .started = 3, .kind = IMAGE_JIT, .pid = 7, .symbol = "second" });
	const struct profile *sum = &merger.sum;
	const uint32_t pids[] = { 7, MERGER_FIRST_NEW_PID, MERGER_FIRST_NEW_PID + 1 };

	assert_int_equal(sum->counts.count, ARRAY_COUNT(pids));
	for (size_t i = 0; i < ARRAY_COUNT(pids); i++) {
		const struct sample_key *site = &sum->counts.items[i].site;
		assert_int_equal(sum->tasks.items[site->task].pid, pids[i]);
		assert_int_equal(sum->tasks.items[site->task].tid, pids[i]);
		assert_int_equal(sum->images.items[profile_leaf(sum, site->node)->image].pid,
				 pids[i]);
	}
}

#define RAW(cpu, code)                                                                   \
	{                                                                                \
		.model = (cpu), .event = "miss", .type = PERF_TYPE_RAW, .config = (code) \
	}

static void a_raw_event_belongs_to_its_cpu_model(void **state)
{
	(void)state;
	MERGED(same, RAW("Zen", 1), RAW("Zen", 1));
	assert_events(&same.sum, "miss;");
	MERGED(mixed, RAW("Zen", 1), RAW("Core", 1), RAW("Core", 2),
	       { .model = "Zen", .event = "cycles" }, { .model = "Core", .event = "cycles" });
	const char *names = "miss@Zen;miss/4:0x1@Core;miss/4:0x2@Core;cycles;";
	assert_events(&mixed.sum, names);

	CLEANUP(merger_deinit) struct merger again;
	assert_ok(merger_init(&again));
	assert_ok(merger_add(&again, &mixed.sum));
	assert_ok(merger_add(&again, &same.sum));
	add_input(&again, &(struct input)RAW("Core", 2));
	assert_ok(merger_finish(&again));
	assert_events(&again.sum, names);
}

static void modes_and_precision_matter_but_tracepoint_numbers_do_not(void **state)
{
	(void)state;
	MERGED(merger, { .event = "cycles", .modes = EVENT_USER | EVENT_KERNEL },
	       { .event = "cycles", .modes = EVENT_USER },
	       { .event = "cycles:u", .modes = EVENT_USER }, { .event = "cycles:ppp" },
	       { .event = "cycles" },
	       { .event = "fork", .type = PERF_TYPE_TRACEPOINT, .config = 1 },
	       { .event = "fork", .type = PERF_TYPE_TRACEPOINT, .config = 2 });
	assert_events(&merger.sum, "cycles;cycles:u;cycles:ppp;cycles+;fork;");
}

static void losses_notes_stacks_and_traces_are_carried_over(void **state)
{
	(void)state;
	MERGED(merger, { .build_id = "aa", .event = "cycles" },
	       { .build_id = "bb", .event = "cycles", .is_traced = true });
	const struct profile *sum = &merger.sum;
	const struct sample_key *site = &sum->counts.items[1].site;

	assert_int_equal(sum->stats[STAT_LOST], 4);
	assert_int_equal(profile_event_stat(sum, site->event, STAT_LOST), 2);
	assert_int_equal(sum->stats[STAT_CUT_SHORT], 2);
	assert_string_equal(profile_text(sum, sum->notes.items[1].text), "a note");
	assert_contains(profile_text(sum, sum->notes.items[2].text), "only some");
	assert_int_equal(sum->trace.count, 1);
	assert_memory_equal(&sum->trace.items[0].site, site, sizeof(*site));
	assert_int_equal(profile_leaf(sum, sum->nodes.items[site->node].caller)->image, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_build_adds_up_whatever_its_path_or_problem),
		cmocka_unit_test(unlike_and_unknown_builds_stay_apart),
		cmocka_unit_test(symbols_tell_builds_apart_where_they_are_known),
		cmocka_unit_test(a_build_gains_the_facts_that_an_older_session_lacks),
		cmocka_unit_test(folded_code_stays_marked_whichever_input_knows_it),
		cmocka_unit_test(generated_code_follows_its_own_process),
		cmocka_unit_test(a_raw_event_belongs_to_its_cpu_model),
		cmocka_unit_test(modes_and_precision_matter_but_tracepoint_numbers_do_not),
		cmocka_unit_test(losses_notes_stacks_and_traces_are_carried_over),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

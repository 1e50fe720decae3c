// SPDX-License-Identifier: GPL-3.0-or-later
/* Made-up jitdumps and samples, where the right name is exact. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libbase/clock.h"
#include "libbase/file.h"
#include "libmaps/jit/jit.h"
#include "libstack/runtimes/runtimes.h"
#include "tests/unit/collector/rig.h"

#define BASE UINT64_C(0x10000000)
#define PUT(buffer, type, ...) put(buffer, (type[]){ __VA_ARGS__ }, sizeof((type[]){ __VA_ARGS__ }))

/* Times are in milliseconds, and addresses count from BASE. */
struct scene {
	struct rig rig;
	struct jit *jit;
	int fd;
	struct buffer dump;
	struct buffer body;
	size_t written;
};

static void put(struct buffer *buffer, const void *bytes, size_t size)
{
	uint8_t *room = buffer_extend(buffer, size);
	assert_non_null(room);
	memcpy(room, bytes, size);
}

static void put_string(struct buffer *buffer, const char *text)
{
	put(buffer, text, strlen(text) + 1);
}

static void end_record(struct scene *scene, uint32_t type, uint64_t time)
{
	size_t size = scene->body.bytes.count;
	PUT(&scene->dump, uint32_t, type, (uint32_t)(sizeof(struct jitdump_prefix) + size));
	PUT(&scene->dump, uint64_t, time * MILLISECOND);
	put(&scene->dump, scene->body.bytes.items, size);
	buffer_clear(&scene->body);
}

static void scene_init(struct scene *scene, uint64_t traits, uint32_t padding)
{
	const struct thread *thread;

	*scene = (struct scene){ .fd = memfd_create("dump", MFD_CLOEXEC) };
	rig_init(&scene->rig, (struct pipeline_options){ 0 });
	rig_add(&scene->rig, made_map(1, 1, "//anon", BASE, MIB));
	assert_ok(pipeline_advance(scene->rig.pipeline, 1));
	assert_ok(
		pipeline_get_thread(scene->rig.pipeline, (struct task_ids){ 1, 1 }, NULL, &thread));
	scene->jit = thread->process->jit;
	assert_ok(jit_add_dump(
		scene->jit, scene->fd,
		(struct jit_dump_options){ .find_dialect = runtimes_process_hooks.find_dialect }));

	PUT(&scene->dump, uint32_t, JITDUMP_MAGIC, 1, sizeof(struct jitdump_header), 0, padding, 1);
	PUT(&scene->dump, uint64_t, 0, 0);
	PUT(&scene->body, uint64_t, traits);
	end_record(scene, JITDUMP_TRAITS, 0);
}

static void scene_deinit(struct scene *scene)
{
	rig_deinit(&scene->rig);
	file_close(&scene->fd);
	buffer_deinit(&scene->dump);
	buffer_deinit(&scene->body);
}

static void load(struct scene *scene, uint64_t time, uint64_t at, uint64_t size, const char *name)
{
	PUT(&scene->body, uint64_t, 0, BASE + at, BASE + at, size, 0);
	put_string(&scene->body, name);
	for (; size; size--)
		PUT(&scene->body, uint8_t, 0x90);
	end_record(scene, JITDUMP_LOAD, time);
}

static void move(struct scene *scene, uint64_t time, uint64_t from, uint64_t to)
{
	PUT(&scene->body, uint64_t, 0, BASE + to, BASE + from, BASE + to, 0, 0);
	end_record(scene, JITDUMP_MOVE, time);
}

static void unload(struct scene *scene, uint64_t time, uint64_t at)
{
	PUT(&scene->body, uint64_t, BASE + at);
	end_record(scene, JITDUMP_UNLOAD, time);
}

/* Lets the file grow by at most `max` bytes, and the next sample look at it. */
static void grow(struct scene *scene, size_t max)
{
	size_t size = MIN(max, scene->dump.bytes.count - scene->written);
	assert_int_equal(write(scene->fd, scene->dump.bytes.items + scene->written, size), size);
	scene->written += size;
	scene->jit->polled_at = 0;
}

static void sample(struct scene *scene, uint64_t time, uint64_t at)
{
	rig_add(&scene->rig, made_sample(time * MILLISECOND, 1, BASE + at));
	assert_ok(pipeline_advance(scene->rig.pipeline, time * MILLISECOND));
}

static void finish(struct scene *scene)
{
	grow(scene, SIZE_MAX);
	rig_finish(&scene->rig);
}

/* "" is the name of unnamed code. */
static uint64_t samples_of(const struct scene *scene, const char *name)
{
	const struct profile *profile = &scene->rig.result;
	uint64_t sum = 0;

	FOR_EACH(count, &profile->counts) {
		symbol_id symbol = profile_leaf(profile, count->site.node)->symbol;
		if (strcmp(profile_text(profile, profile->symbols.items[symbol].name), name) == 0)
			sum += count->weight.samples;
	}
	return sum;
}

static void assert_source(const struct scene *scene, uint64_t at, const char *expected)
{
	const struct profile *profile = &scene->rig.result;
	AUTO_BUFFER struct buffer text = { 0 };

	FOR_EACH(count, &profile->counts) {
		const struct profile_frame *frame = profile_leaf(profile, count->site.node);
		if (frame->address.value != BASE + at || !count->weight.samples)
			continue;
		for (source_id id = frame->source; id;) {
			const struct profile_source *source = &profile->sources.items[id];
			buffer_printf(&text, "%s %s:%u;", profile_text(profile, source->function),
				      profile_text(profile, source->file), source->line);
			id = source->inlined_into;
		}
	}
	assert_string_equal(buffer_text(&text), expected);
}

static void a_gap_belongs_to_the_next_load_only_if_that_came_late(void **state)
{
	(void)state;
	for (uint64_t late = 0; late <= JITDUMP_ANNOUNCES_LATE; late++) {
		CLEANUP(scene_deinit) struct scene scene;
		scene_init(&scene, late, 0);
		load(&scene, 100, 0, 16, "old");
		grow(&scene, SIZE_MAX);
		unload(&scene, 200, 0);
		load(&scene, 900, 0, 16, "new");
		sample(&scene, 150, 0);
		sample(&scene, 300, 0);
		finish(&scene);
		assert_int_equal(samples_of(&scene, "old"), 1);
		assert_int_equal(samples_of(&scene, late ? "new" : ""), 1);
	}
}

static void names_end_when_the_agent_stops(void **state)
{
	(void)state;
	CLEANUP(scene_deinit) struct scene scene;
	scene_init(&scene, JITDUMP_ANNOUNCES_LATE, 0);

	load(&scene, 10, 0, 16, "method");
	end_record(&scene, JITDUMP_CLOSE, 30);
	sample(&scene, 20, 0);
	sample(&scene, 40, 0);
	finish(&scene);
	assert_int_equal(samples_of(&scene, "method"), 1);
	assert_int_equal(samples_of(&scene, ""), 1);
}

static void an_unload_removes_every_piece(void **state)
{
	(void)state;
	CLEANUP(scene_deinit) struct scene scene;
	scene_init(&scene, 0, 0);
	load(&scene, 100, 0, 64, "outer");
	load(&scene, 100, 16, 8, "gone");
	load(&scene, 100, 32, 8, "stays");
	unload(&scene, 200, 16);
	unload(&scene, 200, 0);
	for (uint64_t at = 0; at < 64; at++)
		sample(&scene, 300, at);
	finish(&scene);
	assert_int_equal(samples_of(&scene, "stays"), 8);
	assert_int_equal(samples_of(&scene, ""), 56);
}

static void inline_chains_follow_a_move(void **state)
{
	(void)state;
	static const char methods[] = "outer\0O.java\0inner\0I.java";
	CLEANUP(scene_deinit) struct scene scene;
	scene_init(&scene, 0, 0);
	PUT(&scene.body, uint64_t, BASE);
	PUT(&scene.body, uint32_t, 2);
	put(&scene.body, methods, sizeof(methods));
	PUT(&scene.body, uint32_t, 2, 0, 4, 1, 0, 10, 4, 8, 2, 1, 20, 0, 11);
	end_record(&scene, JITDUMP_INLINES, 100);
	load(&scene, 100, 0, 16, "outer");
	move(&scene, 200, 0, 64);
	sample(&scene, 150, 3);
	sample(&scene, 150, 8);
	sample(&scene, 250, 68);
	sample(&scene, 250, 1);
	finish(&scene);
	assert_source(&scene, 3, "outer O.java:10;");
	assert_source(&scene, 8, "");
	assert_source(&scene, 68, "inner I.java:20;outer O.java:11;");
	assert_int_equal(samples_of(&scene, ""), 1);
}

static void put_v8_line(struct scene *scene, uint32_t line, const char *file, size_t size)
{
	PUT(&scene->body, uint64_t, BASE + 0x40 + line);
	PUT(&scene->body, uint32_t, line, 1);
	put(&scene->body, file, size);
}

static void a_freed_file_name_is_restored_only_if_certain(void **state)
{
	(void)state;
	static const char freed[] = "\x08^\0\0\x91\0\0\0k";
	static const char freed_longer[] = "\x08^\0\0\x91\0\0\0key";

	for (int has_rival = 0; has_rival <= 1; has_rival++) {
		CLEANUP(scene_deinit) struct scene scene;
		scene_init(&scene, 0, 0xdeadbeef);
		load(&scene, 50, 64, 16, has_rival ? "JS:^g /app/b.js:1:1" : "JS:^g /b.js:1:1");
		PUT(&scene.body, uint64_t, BASE, 4);
		put_v8_line(&scene, 1, freed, sizeof(freed));
		put_v8_line(&scene, 2, "node:path", sizeof("node:path"));
		put_v8_line(&scene, 3, freed_longer, sizeof(freed_longer));
		put_v8_line(&scene, 4, freed, sizeof(freed));
		PUT(&scene.body, uint8_t, 0, 0, 0);
		end_record(&scene, JITDUMP_LINES, 100);
		load(&scene, 100, 0, 16, "JS:*f /app/a.js:1:9");
		for (uint64_t at = 1; at <= 4; at++)
			sample(&scene, 200, at);
		finish(&scene);
		assert_source(&scene, 1, has_rival ? "" : "JS:*f /app/a.js:1:9 /app/a.js:1;");
		assert_source(&scene, 2, "JS:*f /app/a.js:1:9 node:path:2;");
		assert_source(&scene, 3, "");
		assert_source(&scene, 4, has_rival ? "" : "JS:*f /app/a.js:1:9 /app/a.js:4;");
	}
}

enum {
	SLOTS = 6,
	STEPS = 300,
	STEP_TIME = 4,
	NAME_SIZE = 16
};

/* What lies in each slot after each step: the step that loaded it, or 0. */
struct model {
	uint32_t slots[STEPS][SLOTS];
};

static void make_history(struct scene *scene, struct model *model, uint64_t *seed)
{
	for (uint32_t step = 1; step < STEPS; step++) {
		uint32_t *slots = memcpy(model->slots[step], model->slots[step - 1],
					 sizeof(model->slots[step]));
		uint64_t at = random_below(seed, SLOTS);
		uint64_t to = random_below(seed, SLOTS);
		uint64_t time = (uint64_t)step * STEP_TIME;
		uint32_t kind = random_below(seed, 3);
		uint32_t old = slots[at];
		char name[NAME_SIZE];

		slots[at] = 0;
		if (kind == 0) {
			snprintf(name, sizeof(name), "%u", slots[at] = step);
			load(scene, time, at * 16, 16, name);
		} else if (kind == 1 && old) {
			move(scene, time, at * 16, to * 16);
			slots[to] = old;
		} else {
			unload(scene, time, at * 16);
		}
	}
}

static uint32_t model_find(const struct model *model, uint32_t step, uint64_t slot, uint32_t ahead)
{
	if (model->slots[step][slot])
		return model->slots[step][slot];
	for (uint32_t later = step + 1; later < STEPS && later <= step + ahead; later++) {
		if (model->slots[later][slot] == later)
			return later;
	}
	return 0;
}

static void counts_are_exact_however_the_dump_grows(void **state)
{
	(void)state;
	for (uint64_t round = 0; round < 200; round++) {
		uint64_t seed = round;
		uint64_t late = round % 2 ? JITDUMP_ANNOUNCES_LATE : 0;
		uint64_t expected[STEPS] = { 0 };
		struct model model = { 0 };
		CLEANUP(scene_deinit) struct scene scene;

		scene_init(&scene, late, 0);
		make_history(&scene, &model, &seed);
		uint32_t rarity = 1 + random_below(&seed, 30);
		uint32_t max = rarity * (1 + random_below(&seed, 200));
		for (uint32_t step = 1; step < STEPS; step++) {
			uint64_t slot = random_below(&seed, SLOTS);
			if (!random_below(&seed, rarity))
				grow(&scene, random_below(&seed, max));
			sample(&scene, (uint64_t)step * STEP_TIME + 1, slot * 16 + step % 16);
			/* Any runtime may be 10 ms late, which is two steps. */
			expected[model_find(&model, step, slot, late ? STEPS : 2)]++;
		}
		finish(&scene);

		for (uint32_t step = 0; step < STEPS; step++) {
			char name[NAME_SIZE];
			snprintf(name, sizeof(name), "%.0u", step);
			assert_int_equal(samples_of(&scene, name), expected[step]);
		}
	}
}

/* A writer that stores into a mapping can be seen after any byte. */
static void a_preallocated_dump_is_read_as_it_is_filled(void **state)
{
	(void)state;
	CLEANUP(scene_deinit) struct scene scene;
	scene_init(&scene, 0, 0);
	assert_int_equal(ftruncate(scene.fd, 4 * KIB), 0);
	load(&scene, 1000, 0, 16, "first");
	move(&scene, 2000, 0, 64);
	load(&scene, 3000, 0, 16, "second");

	for (uint64_t time = 1; scene.written < scene.dump.bytes.count; time++) {
		grow(&scene, 1);
		sample(&scene, time, 128);
	}

	/* The last load takes effect at once, though no record follows it. */
	assert_ok(jit_advance(scene.jit, 1000 * MILLISECOND));
	assert_string_equal(jit_find(scene.jit, (struct runtime_addr){ BASE }, 0).code->name,
			    "first");
	sample(&scene, 3500, 64);
	assert_string_equal(jit_find(scene.jit, (struct runtime_addr){ BASE }, 0).code->name,
			    "second");

	/* The writer trims the file as it closes it. */
	assert_int_equal(ftruncate(scene.fd, (off_t)scene.written), 0);
	grow(&scene, 0);
	sample(&scene, 3600, 0);
	AUTO_BUFFER struct buffer errors = { 0 };
	jit_describe_errors(scene.jit, &errors);
	assert_string_equal(buffer_text(&errors), "");

	finish(&scene);
	assert_int_equal(samples_of(&scene, "first"), 1);
	assert_int_equal(samples_of(&scene, "second"), 1);
}

static void sample_child(struct scene *scene, uint64_t time, uint64_t at)
{
	rig_add(&scene->rig, made_sample(time * MILLISECOND, 2, BASE + at));
	assert_ok(pipeline_advance(scene->rig.pipeline, time * MILLISECOND));
}

static void a_child_has_the_code_of_the_moment_of_its_fork(void **state)
{
	(void)state;
	CLEANUP(scene_deinit) struct scene scene;
	scene_init(&scene, 0, 0);
	load(&scene, 10, 0, 16, "replaced");
	load(&scene, 20, 0, 16, "kept");
	grow(&scene, SIZE_MAX);
	load(&scene, 99, 64, 16, "buffered");
	load(&scene, 101, 128, 16, "later");
	unload(&scene, 102, 0);

	rig_add(&scene.rig, (struct record){ .type = RECORD_FORK,
					     .time = 100 * MILLISECOND,
					     .ids = { 2, 2 },
					     .parent = { 1, 1 } });
	sample_child(&scene, 100, 128);
	sample(&scene, 150, 0);
	for (uint64_t at = 0; at <= 128; at += 64)
		sample_child(&scene, 200, at);
	finish(&scene);
	assert_int_equal(samples_of(&scene, "kept"), 1);
	assert_int_equal(samples_of(&scene, "buffered"), 1);
	assert_int_equal(samples_of(&scene, ""), 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_gap_belongs_to_the_next_load_only_if_that_came_late),
		cmocka_unit_test(names_end_when_the_agent_stops),
		cmocka_unit_test(an_unload_removes_every_piece),
		cmocka_unit_test(inline_chains_follow_a_move),
		cmocka_unit_test(a_freed_file_name_is_restored_only_if_certain),
		cmocka_unit_test(counts_are_exact_however_the_dump_grows),
		cmocka_unit_test(a_preallocated_dump_is_read_as_it_is_filled),
		cmocka_unit_test(a_child_has_the_code_of_the_moment_of_its_fork),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

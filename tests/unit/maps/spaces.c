// SPDX-License-Identifier: GPL-3.0-or-later
/* Holds processes and their address spaces against a model that keeps every page by itself. */
#include <sys/prctl.h>
#include <unistd.h>

#include "libmaps/process.h"
#include "libstack/runtimes/runtimes.h"
#include "tests/unit/support.h"

enum {
	PAGE = 4096,
	PAGES = 48,
	PIDS = 6,
	STEPS = 400,
	SEEDS = 40,
};

/* Paths in brackets are never opened. */
static const char *const paths[] = { "[a]", "[b]", "//anon" };

struct page {
	const char *path; /* NULL where nothing is mapped */
	uint64_t offset;
};

struct model_process {
	bool lives;
	struct page pages[PAGES];
};

struct world {
	struct process_table table;
	struct model_process model[PIDS];
	uint64_t seed;
	uint64_t time;
};

static struct task_ids leader(uint32_t pid)
{
	return (struct task_ids){ pid, pid };
}

static struct mapping *get_mapping(struct process_table *table, const char *path, uint64_t start,
				   uint64_t size, uint64_t offset)
{
	struct mmap_event report = {
		.start = { start }, .end = { start + size }, .offset = { offset }, .path = path
	};
	struct mapping *mapping = NULL;
	assert_ok(mapping_cache_get(&table->mappings, &report, (struct map_origin){ 0 }, &mapping));
	return mapping;
}

static void map_at_random(struct world *world, uint32_t pid)
{
	uint32_t first = random_below(&world->seed, PAGES);
	uint32_t count = 1 + random_below(&world->seed, MIN(PAGES - first, 16));
	uint64_t offset = (uint64_t)random_below(&world->seed, 3) * PAGE;
	const char *path = paths[random_below(&world->seed, ARRAY_COUNT(paths))];

	struct mapping *mapping = get_mapping(&world->table, path, (uint64_t)first * PAGE,
					      (uint64_t)count * PAGE, offset);
	assert_ok(process_table_map(&world->table, leader(pid), mapping));
	mapping_unref(mapping);
	for (uint32_t i = 0; i < count; i++)
		world->model[pid].pages[first + i] = (struct page){ path, offset + i * PAGE };
}

static void step(struct world *world)
{
	uint32_t pid = random_below(&world->seed, PIDS);
	uint32_t other = (pid + 1 + random_below(&world->seed, PIDS - 1)) % PIDS;
	uint32_t choice = random_below(&world->seed, 20);

	world->time++;
	if (!world->model[pid].lives || choice == 0) {
		assert_ok(process_table_exec(&world->table, leader(pid), "program", 1));
		world->model[pid] = (struct model_process){ .lives = true };
	} else if (choice == 1) {
		process_table_exit(&world->table, leader(pid), world->time);
		world->model[pid].lives = false;
	} else if (choice == 2) {
		process_table_reap(&world->table, world->time);
	} else if (choice < 6) {
		assert_ok(process_table_fork(&world->table, leader(pid), leader(other), 1));
		world->model[other] = world->model[pid];
	} else {
		map_at_random(world, pid);
	}
}

static void compare(struct world *world, uint32_t pid)
{
	struct thread *thread;
	assert_ok(process_table_get(&world->table, leader(pid), &thread));

	for (uint64_t i = 0; i < PAGES; i++) {
		const struct page *page = &world->model[pid].pages[i];
		uint64_t within = random_below(&world->seed, 2) ? 0 : PAGE - 1;
		struct runtime_addr address = { i * PAGE + within };
		const struct mapping *mapping = address_space_find(thread->process->space, address);

		assert_int_equal(mapping != NULL, page->path != NULL);
		if (mapping && page->path) {
			assert_string_equal(mapping->path, page->path);
			assert_int_equal(mapping_file_offset(mapping, address).value,
					 page->offset + within);
		}
	}
}

static void agrees_with_a_page_by_page_model(void **state)
{
	(void)state;
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		struct world world = { .seed = seed };
		for (int i = 0; i < STEPS; i++) {
			step(&world);
			for (uint32_t pid = 0; pid < PIDS; pid++) {
				if (world.model[pid].lives)
					compare(&world, pid);
			}
		}

		for (uint32_t pid = 0; pid < PIDS; pid++)
			process_table_exit(&world.table, leader(pid), world.time);
		process_table_reap(&world.table, UINT64_MAX);
		assert_int_equal(world.table.processes.count, 0);
		assert_int_equal(world.table.mappings.mappings.count, 0);
		process_table_deinit(&world.table);
	}
}

static void shares_a_mapping_only_when_all_agrees(void **state)
{
	(void)state;
	struct process_table table = { 0 };
	struct mapping *mappings[] = {
		get_mapping(&table, "//anon", MIB, MIB, 0),
		get_mapping(&table, "//anon", MIB, MIB, 0),
		get_mapping(&table, "//anon", MIB, 4 * MIB, 0),
		get_mapping(&table, "//anon", 0, 2 * MIB, 0),
		get_mapping(&table, "//anon", MIB, MIB, PAGE),
		get_mapping(&table, "[heap]", MIB, MIB, 0),
	};

	assert_ptr_equal(mappings[0], mappings[1]);
	assert_int_equal(table.mappings.mappings.count, ARRAY_COUNT(mappings) - 1);
	for (size_t i = 0; i < ARRAY_COUNT(mappings); i++)
		mapping_unref(mappings[i]);
	process_table_deinit(&table);
}

static void a_process_outlives_its_main_thread(void **state)
{
	(void)state;
	struct process_table table = { 0 };
	struct task_ids worker = { 7, 8 };
	struct mapping *mapping = get_mapping(&table, "[a]", 0, PAGE, 0);
	struct thread *thread;

	assert_ok(process_table_exec(&table, leader(7), "main", 1));
	assert_ok(process_table_map(&table, leader(7), mapping));
	assert_ok(process_table_fork(&table, leader(7), worker, 1));
	process_table_exit(&table, leader(7), 1);
	process_table_reap(&table, 2);

	assert_ok(process_table_get(&table, worker, &thread));
	assert_string_equal(thread->comm, "main");
	assert_ptr_equal(address_space_find(thread->process->space, mapping->key.start), mapping);

	/* The worker takes over the leader's id, and no exit is ever seen for its own. */
	assert_ok(process_table_exec(&table, leader(7), "next", 1));
	assert_int_equal(table.threads.count, 1);
	mapping_unref(mapping);
	process_table_deinit(&table);
}

static void a_child_of_a_jvm_keeps_no_frame_pointers_either(void **state)
{
	(void)state;
	struct process_table table = { .hooks = runtimes_process_hooks };
	struct mapping *mapping = get_mapping(&table, "[a]/libjvm.so", 0, PAGE, 0);
	struct thread *child;

	assert_ok(process_table_map(&table, leader(7), mapping));
	assert_ok(process_table_fork(&table, leader(7), leader(8), 1));
	assert_ok(process_table_get(&table, leader(8), &child));
	assert_true(child->process->jit_omits_frame_pointers);
	mapping_unref(mapping);
	process_table_deinit(&table);
}

static void reads_lines_of_proc_maps(void **state)
{
	(void)state;
	char line[] = "7f00-8f00 r-xp 00026000 fe:01 1234      /a b\\012c (deleted)\n";
	struct mmap_event report;
	bool is_executable;

	assert_true(procfs_parse_map(line, &report, &is_executable));
	assert_true(is_executable);
	assert_int_equal(report.end.value, 0x8f00);
	assert_int_equal(report.offset.value, 0x26000);
	assert_int_equal(report.file.inode, 1234);
	assert_string_equal(report.path, "/a b\nc (deleted)");

	for (size_t length = 0; length < strlen("7f00-8f00 r-xp 00026000 fe:01 1"); length++) {
		AUTO_FREE char *cut = strndup(line, length);
		assert_false(procfs_parse_map(cut, &report, &is_executable));
	}
}

static void reads_a_thread_whose_name_has_a_newline(void **state)
{
	(void)state;
	const char *name = "a) b\nc";
	uint32_t pid = (uint32_t)getpid();
	char comm[COMM_SIZE];

	assert_int_equal(prctl(PR_SET_NAME, name), 0);
	assert_int_not_equal(procfs_read_start_time(pid), 0);
	assert_int_not_equal(procfs_read_layout(pid).stack_start.value, 0);
	assert_int_equal(procfs_read_state(pid, pid), 'R');
	assert_true(procfs_read_comm(pid, comm));
	assert_string_equal(comm, name);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(agrees_with_a_page_by_page_model),
		cmocka_unit_test(shares_a_mapping_only_when_all_agrees),
		cmocka_unit_test(a_process_outlives_its_main_thread),
		cmocka_unit_test(a_child_of_a_jvm_keeps_no_frame_pointers_either),
		cmocka_unit_test(reads_lines_of_proc_maps),
		cmocka_unit_test(reads_a_thread_whose_name_has_a_newline),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

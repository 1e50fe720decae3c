// SPDX-License-Identifier: GPL-3.0-or-later
/* The kernel's text files, and what users type. Each input goes to every parser of its family. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "collector/events/cpus.h"
#include "collector/events/parse.h"
#include "libmaps/kernel/modules.h"
#include "libmaps/procfs.h"
#include "report/data/selection.h"
#include "tests/fuzz/fuzzer.h"

static struct error *read_kallsyms(struct cursor input)
{
	AUTO_FUZZ_FILE struct fuzz_file file = fuzz_file_of(input);
	AUTO_KALLSYMS struct kallsyms reader = { 0 };
	CLEANUP(kernel_symbols_builder_deinit) struct kernel_symbols_builder builder = { 0 };
	struct runtime_addr last = { 0 };

	TRY(kallsyms_open(&reader, file.path));
	for (struct kallsyms_symbol symbol; kallsyms_next(&reader, &symbol); last = symbol.address)
		TRY(kernel_symbols_add(&builder, &symbol));

	AUTO_BUFFER struct buffer block = { 0 };
	TRY(kernel_symbols_finish(&builder, last, &block));
	struct kernel_symbols symbols;
	struct kernel_function function;
	if (kernel_symbols_view(cursor_over(block.bytes.items, block.bytes.count), &symbols) &&
	    kernel_symbols_find(&symbols, last, &function))
		PROMISE(last.value - function.start.value < function.size);
	return NULL;
}

/* The one file is both the list of modules and their symbols. */
static struct error *read_modules(struct cursor input)
{
	AUTO_FUZZ_FILE struct fuzz_file file = fuzz_file_of(input);
	CLEANUP(kernel_modules_deinit)
	struct kernel_modules modules = {
		file.path, file.path, "/dev/null", "/dev/null", { 0 }, 0
	};

	TRY(kernel_modules_poll(&modules));
	if (!modules.loads.count)
		return NULL;

	const struct kernel_module *module;
	struct runtime_addr address = modules.loads.items[0].start;
	TRY(kernel_modules_find(&modules, address, modules.looked_at, &module));
	PROMISE(!module || address.value - module->start.value < module->size);
	return NULL;
}

struct error *fuzz_proc(struct cursor input)
{
	AUTO_FREE char *text = fuzz_text_of(input);
	AUTO_VECTOR cpu_vector cpus = { 0 };
	TRY(error_ignore_unless_oom(cpus_parse(text, &cpus)));

	struct procfs_status status;
	if (procfs_parse_status(text, &status))
		PROMISE(strstr(text, "Tgid:"));

	uint64_t ticks;
	if (procfs_parse_start_ticks(text, &ticks))
		PROMISE(strchr(text, ')'));

	struct mmap_event map;
	bool is_executable;
	if (procfs_parse_map(text, &map, &is_executable))
		PROMISE(strlen(map.path) < input.left);
	TRY(read_modules(input));
	return read_kallsyms(input);
}

static struct error *parse_events(const char *text, const char *sys)
{
	for (int counting = 0; counting < 2; counting++) {
		CLEANUP(event_list_deinit) struct event_list list = { 0 };
		const struct event_request request = {
			.specs = &text, .spec_count = 1, .counting = counting, .sys = sys
		};
		TRY(error_ignore_unless_oom(event_list_parse(&list, &request)));
	}
	return NULL;
}

struct error *fuzz_specifications(struct cursor input)
{
	AUTO_FREE char *text = fuzz_text_of(input);
	TRY(parse_events(text, NULL));
	CLEANUP(selection_deinit) struct selection selection = { 0 };
	return selection_take_specification(&selection, text);
}

/* Creates the file and its directories. */
static void put_file(const char *name, const char *line)
{
	AUTO_FREE char *path = strdup(name);
	PROMISE(path);
	for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		PROMISE(mkdir(path, 0700) == 0 || errno == EEXIST);
		*slash = '/';
	}
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	PROMISE(fd >= 0 && file_write_all(fd, line, strlen(line)));
}

/* The input is modules.dep, on a machine with one module. */
struct error *fuzz_module_paths(struct cursor input)
{
	const struct runtime_addr start = { 0x1000 };
	AUTO_FREE char *text = fuzz_text_of(input);
	put_file("lib/modules.dep", text);
	put_file("list", "my_fs 4096 0 - Live 0x1000\n");

	CLEANUP(kernel_modules_deinit)
	struct kernel_modules modules = {
		.list = "list", .kallsyms = "/dev/null", .sys = "/dev/null", .directory = "lib"
	};
	const struct kernel_module *module;
	TRY(kernel_modules_poll(&modules));
	TRY(kernel_modules_find(&modules, start, modules.looked_at, &module));
	PROMISE(module && (!module->path || strstr(module->path, "fs")));
	return NULL;
}

#define DEVICES "sys/bus/event_source/devices/"

/* The first line has the events. Each further one is a file of a made-up /sys. */
struct error *fuzz_kernel_events(struct cursor input)
{
	static const char *const files[] = {
		"sys/devices/system/cpu/online",
		"sys/kernel/tracing/events/sched/sched_switch/id",
		"sys/kernel/tracing/events/sched/sched_wakeup/id",
		DEVICES "cpu/type",
		DEVICES "cpu/format/event",
		DEVICES "cpu/format/umask",
		DEVICES "cpu/events/loads",
		DEVICES "uncore_imc_0/type",
		DEVICES "uncore_imc_0/cpumask",
		DEVICES "uncore_imc_0/format/event",
		DEVICES "uncore_imc_0/events/reads",
		DEVICES "uncore_imc_0/events/reads.scale",
		DEVICES "uncore_imc_0/events/reads.unit",
	};
	AUTO_FREE char *text = fuzz_text_of(input);
	char *rest = text;
	const char *events = strsep(&rest, "\n");

	for (size_t i = 0; i < ARRAY_COUNT(files); i++)
		put_file(files[i], rest ? strsep(&rest, "\n") : "");
	return parse_events(events, "sys");
}

/* The lines are the arguments of --time, --since and --until. */
struct error *fuzz_time_ranges(struct cursor input)
{
	AUTO_FREE char *text = fuzz_text_of(input);
	char *rest = text;

	struct time_range seconds;
	struct error *err = time_range_parse(&seconds, strsep(&rest, "\n"));
	if (!err && seconds.from.is_relative == seconds.to.is_relative)
		PROMISE(!time_range_compare(&seconds, seconds.from.microseconds,
					    seconds.from.microseconds));
	TRY(error_ignore_unless_oom(err));

	const uint64_t now = 1800000000 * SECOND;
	const char *since = strsep(&rest, "\n");
	struct wall_range wall = { .since_text = since, .until_text = rest };
	TRY(wall_range_resolve(&wall, now));
	PROMISE(wall.since <= INT64_MAX && wall.until <= INT64_MAX);
	PROMISE(!wall_range_compare(&wall, wall.since));
	return NULL;
}

// SPDX-License-Identifier: GPL-3.0-or-later
/* The kernel's text files, and what users type. Each input goes to every parser of its family. */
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

struct error *fuzz_specifications(struct cursor input)
{
	AUTO_FREE char *text = fuzz_text_of(input);
	const char *specs[] = { text };

	for (int counting = 0; counting < 2; counting++) {
		CLEANUP(event_list_deinit) struct event_list list = { 0 };
		const struct event_request request = { .specs = specs,
						       .spec_count = 1,
						       .counting = counting };
		TRY(error_ignore_unless_oom(event_list_parse(&list, &request)));
	}
	CLEANUP(selection_deinit) struct selection selection = { 0 };
	return selection_take_specification(&selection, text);
}

// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/kernel/kernel.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "libbase/clock.h"
#include "libbase/file.h"
#include "libmaps/elf/identity.h"
#include "libmaps/kernel/cache.h"
#include "libmaps/kernel/modules.h"

/* Some code is never listed, such as seccomp filters. It must not keep us reading kallsyms. */
#define MODULES_REREAD_PAUSE SECOND

struct kernel {
	char *kallsyms_path;
	char *modules_path;
	char *sys;
	struct build_id build_id;

	/* While the reader runs, it alone touches these. */
	struct kernel_cache cache;
	struct buffer block; /* empty where the symbols come from the cache */
	struct kernel_symbols symbols;
	struct error *problem;

	pthread_t reader;
	bool is_reading;
	atomic_bool is_abandoned;

	struct kernel_modules modules;
	uint64_t modules_read_at; /* 0 if never */
	const struct kernel_module *last_module;
	struct build_id last_module_id;
};

static struct error *read_own_symbols(struct kernel *kernel)
{
	AUTO_KALLSYMS struct kallsyms reader = { 0 };
	TRY(kallsyms_open(&reader, kernel->kallsyms_path));

	CLEANUP(kernel_symbols_builder_deinit) struct kernel_symbols_builder builder = { 0 };
	struct runtime_addr text = { 0 };
	for (struct kallsyms_symbol symbol; kallsyms_next(&reader, &symbol);) {
		if (atomic_load_explicit(&kernel->is_abandoned, memory_order_relaxed))
			return NULL;
		if (symbol.module || !symbol.address.value)
			continue;
		if ((!text.value && symbol.is_code) || strcmp(symbol.name, "_text") == 0)
			text = symbol.address;
		TRY(kernel_symbols_add(&builder, &symbol, 0));
	}
	TRY(kallsyms_check(&reader));
	TRY(kernel_symbols_finish(&builder, text, &kernel->block));

	struct cursor block = cursor_over(kernel->block.bytes.items, kernel->block.bytes.count);
	if (!kernel_symbols_view(block, &kernel->symbols) || !kernel->symbols.count)
		return error_new("%s lists no functions of the kernel", kernel->kallsyms_path);
	kernel_cache_store(&kernel->cache, block);
	return NULL;
}

static void *run_reader(void *argument)
{
	struct kernel *kernel = argument;
	kernel->problem = read_own_symbols(kernel);
	return NULL;
}

static void start_reader(struct kernel *kernel)
{
	/* The thread inherits the mask, and signals are for the main thread. */
	sigset_t all;
	sigset_t before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	kernel->is_reading = pthread_create(&kernel->reader, NULL, run_reader, kernel) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!kernel->is_reading)
		run_reader(kernel);
}

static void await_reader(struct kernel *kernel)
{
	if (kernel->is_reading)
		pthread_join(kernel->reader, NULL);
	kernel->is_reading = false;
}

static struct error *join_path(const char *directory, const char *name, char **path)
{
	if (asprintf(path, "%s/%s", directory, name) >= 0)
		return NULL;
	*path = NULL;
	return error_no_memory();
}

/* A file that is missing leaves the id empty. */
static struct error *read_build_id(const char *sys, const char *name, struct build_id *id)
{
	AUTO_FREE char *path = NULL;
	AUTO_BUFFER struct buffer notes = { 0 };
	TRY(join_path(sys, name, &path));
	TRY(error_tolerate(file_read_whole(path, MIB, &notes)));
	*id = build_id_from_notes(cursor_over(notes.bytes.items, notes.bytes.count), 4);
	return NULL;
}

static struct error *start(struct kernel *kernel, struct kernel_paths paths)
{
	const char *proc = paths.proc ? paths.proc : "/proc";
	AUTO_FREE char *boot_id_path = NULL;
	TRY(join_path(proc, "sys/kernel/random/boot_id", &boot_id_path));
	TRY(join_path(proc, "kallsyms", &kernel->kallsyms_path));
	TRY(join_path(proc, "modules", &kernel->modules_path));
	kernel->sys = strdup(paths.sys ? paths.sys : "/sys");
	TRY_ALLOC(kernel->sys);
	TRY(read_build_id(kernel->sys, "kernel/notes", &kernel->build_id));

	/* Before the cache, which must not tell what the kernel has since chosen to hide. */
	struct kernel_cache_key key = { 0 };
	kernel->problem = kallsyms_probe(kernel->kallsyms_path, &key.first_function);
	if (kernel->problem)
		return NULL;

	if (file_read_line(boot_id_path, key.boot_id, sizeof(key.boot_id)) && *key.boot_id)
		kernel_cache_open(&kernel->cache, paths.cache, &key);
	struct cursor block;
	if (!kernel_cache_load(&kernel->cache, &block) ||
	    !kernel_symbols_view(block, &kernel->symbols))
		start_reader(kernel);
	return NULL;
}

struct error *kernel_create(struct kernel_paths paths, struct kernel **kernel)
{
	*kernel = calloc(1, sizeof(**kernel));
	TRY_ALLOC(*kernel);
	(*kernel)->cache = KERNEL_CACHE_NONE;

	struct error *err = start(*kernel, paths);
	if (err)
		kernel_destroy(TAKE(*kernel));
	return err;
}

void kernel_destroy(struct kernel *kernel)
{
	if (!kernel)
		return;

	/* The reader's work is worth the wait only if the next run will gain by it. */
	atomic_store(&kernel->is_abandoned, kernel->cache.directory < 0);
	await_reader(kernel);

	kernel_modules_deinit(&kernel->modules);
	kernel_cache_close(&kernel->cache);
	buffer_deinit(&kernel->block);
	error_destroy(kernel->problem);
	free(kernel->kallsyms_path);
	free(kernel->modules_path);
	free(kernel->sys);
	free(kernel);
}

static struct error *find_module(struct kernel *kernel, struct runtime_addr address, uint64_t time,
				 const struct kernel_module **module,
				 struct kernel_function *function)
{
	/* Generated code has no known end, so newer code may lie in what seems to be its range. */
	*module = kernel_modules_find(&kernel->modules, address, function);
	if (*module && (*module)->size)
		return NULL;

	uint64_t now = clock_now(CLOCK_MONOTONIC);
	uint64_t read_at = kernel->modules_read_at;
	if (read_at && (time < read_at || now - read_at < MODULES_REREAD_PAUSE))
		return NULL;

	kernel->modules_read_at = now;
	kernel->last_module = NULL;
	TRY(error_tolerate(kernel_modules_read(&kernel->modules, kernel->kallsyms_path,
					       kernel->modules_path)));
	*module = kernel_modules_find(&kernel->modules, address, function);
	return NULL;
}

static struct error *describe_module(struct kernel *kernel, const struct kernel_module *module,
				     struct kernel_place *place)
{
	place->is_module = true;
	place->image = string_pool_text(&kernel->modules.names, module->name);
	if (module != kernel->last_module) {
		AUTO_BUFFER struct buffer name = { 0 };
		const char *bare = place->image + strspn(place->image, "[");
		buffer_printf(&name, "module/%.*s/notes/.note.gnu.build-id",
			      (int)strcspn(bare, "]/"), bare);
		TRY(read_build_id(kernel->sys, buffer_text(&name), &kernel->last_module_id));
		TRY(buffer_check(&name));
		kernel->last_module = module;
	}
	place->build_id = kernel->last_module_id;
	return NULL;
}

struct error *kernel_locate(struct kernel *kernel, struct runtime_addr address, uint64_t time,
			    struct kernel_place *place)
{
	await_reader(kernel);
	*place = (struct kernel_place){ .image = "[kernel]", .build_id = kernel->build_id };
	if (kernel->problem) {
		place->problem = kernel->problem->message;
		return kernel->problem->kind == ERROR_NO_MEMORY ? error_no_memory() : NULL;
	}

	uint64_t shift = kernel->symbols.text.value - KERNEL_TEXT_LINK_ADDR;
	struct kernel_function function;
	bool is_named = kernel_symbols_find(&kernel->symbols, address, &function);
	if (!is_named) {
		const struct kernel_module *module;
		TRY(find_module(kernel, address, time, &module, &function));
		if (module) {
			TRY(describe_module(kernel, module, place));
			shift = module->start.value;
			is_named = true;
		}
	}

	place->address.value = address.value - shift;
	if (is_named)
		place->function = (struct image_function){ function.name,
							   { function.start.value - shift },
							   function.size };
	return NULL;
}

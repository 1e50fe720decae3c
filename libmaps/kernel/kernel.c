// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/kernel/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/utsname.h>

#include "libbase/file.h"
#include "libbase/text.h"
#include "libbase/thread.h"
#include "libimage/elf/build_id.h"
#include "libimage/loader/loader.h"
#include "libmaps/kernel/cache.h"
#include "libmaps/kernel/modules.h"
#include "libmaps/kernel/vmlinux.h"

struct kernel {
	char *kallsyms_path;
	char *modules_path;
	char *modules_directory;
	char *sys;
	struct build_id build_id;

	/* While the reader runs, it alone touches these. */
	struct kernel_cache cache;
	struct buffer block; /* empty where the symbols come from the cache */
	struct kernel_symbols symbols;

	struct background_work reader;
	atomic_bool is_abandoned;
	struct error *problem;

	struct kernel_modules modules;
	struct kernel_ksymbols ksymbols;

	struct image *vmlinux; /* may be NULL */
	uint64_t vmlinux_shift;
};

static struct error *read_own_symbols(void *context)
{
	struct kernel *kernel = context;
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
		TRY(kernel_symbols_add(&builder, &symbol));
	}
	TRY(kallsyms_check(&reader));
	TRY(kernel_symbols_finish(&builder, text, &kernel->block));

	struct cursor block = cursor_over(kernel->block.bytes.items, kernel->block.bytes.count);
	if (!kernel_symbols_view(block, &kernel->symbols) || !kernel->symbols.count)
		return error_new("%s lists no functions of the kernel", kernel->kallsyms_path);
	kernel_cache_store(&kernel->cache, block);
	return NULL;
}

static void await_reader(struct kernel *kernel)
{
	if (!kernel->problem)
		kernel->problem = background_finish(&kernel->reader);
}

static struct error *join_path(const char *directory, const char *name, char **path)
{
	if (asprintf(path, "%s/%s", directory, name) >= 0)
		return NULL;
	*path = NULL;
	return error_no_memory();
}

static struct error *start_modules(struct kernel *kernel, const char *directory)
{
	struct utsname names = { 0 };
	uname(&names);
	if (directory)
		kernel->modules_directory = strdup(directory);
	else
		TRY(join_path("/lib/modules", names.release, &kernel->modules_directory));
	TRY_ALLOC(kernel->modules_directory);

	kernel->ksymbols.kallsyms = kernel->kallsyms_path;
	kernel->modules = (struct kernel_modules){
		.list = kernel->modules_path,
		.kallsyms = kernel->kallsyms_path,
		.sys = kernel->sys,
		.directory = kernel->modules_directory,
	};
	return kernel_modules_poll(&kernel->modules);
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
	TRY(kernel_read_build_id(kernel->sys, "kernel/notes", &kernel->build_id));
	TRY(start_modules(kernel, paths.modules));

	/*
	 * Probe before using the cache, so that it never reveals addresses that the kernel now
	 * hides.
	 */
	struct kernel_cache_key key = { 0 };
	kernel->problem = kallsyms_probe(kernel->kallsyms_path, &key.first_function);
	if (kernel->problem)
		return NULL;

	if (file_read_line(boot_id_path, key.boot_id, sizeof(key.boot_id)) && *key.boot_id)
		kernel_cache_open(&kernel->cache, paths.cache, &key);
	struct cursor block;
	if (!kernel_cache_load(&kernel->cache, &block) ||
	    !kernel_symbols_view(block, &kernel->symbols))
		background_start(&kernel->reader, read_own_symbols, kernel);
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
	kernel_ksymbols_deinit(&kernel->ksymbols);
	image_unref(kernel->vmlinux);
	kernel_cache_close(&kernel->cache);
	buffer_deinit(&kernel->block);
	error_destroy(kernel->problem);
	free(kernel->kallsyms_path);
	free(kernel->modules_path);
	free(kernel->modules_directory);
	free(kernel->sys);
	free(kernel);
}

static struct error *load_vmlinux(const struct kernel *kernel, const char *path,
				  struct image **vmlinux)
{
	AUTO_BUFFER struct buffer digits = { 0 };
	text_put_hex(&digits, kernel->build_id.bytes, (size_t)kernel->build_id.size);
	const char *build_id = buffer_text(&digits);
	TRY(buffer_check(&digits));

	struct stat status;
	int fd = file_open_regular(AT_FDCWD, path, &status);
	if (fd < 0)
		return error_errno(errno, "it cannot be opened");
	TRY(image_create(fd, (struct image_origin){ path, NULL }, vmlinux));

	AUTO_LOADER struct loader *loader = NULL;
	struct build_id id;
	TRY(loader_create((struct loader_options){ .is_for_kernel = true }, &loader));
	TRY(loader_read_build_id(loader, *vmlinux, &id));
	TRY(build_id_check_kernel(id, build_id));
	TRY(loader_identify(loader, *vmlinux));
	TRY(loader_wait(loader, *vmlinux));

	struct cause cause = image_cause(*vmlinux);
	return cause.code == CAUSE_PARSER_FAILED ? error_new("%s", cause.detail) : NULL;
}

struct error *kernel_use_vmlinux(struct kernel *kernel, const char *path)
{
	struct error *err = load_vmlinux(kernel, path, &kernel->vmlinux);
	if (err)
		image_unref(TAKE(kernel->vmlinux));
	else
		kernel->vmlinux_shift =
			image_kernel_text(kernel->vmlinux).value - KERNEL_TEXT_VADDR;
	return error_hint(error_context(err, "--vmlinux %s", path),
			  "give the running kernel's uncompressed ELF file, as its debug "
			  "package installs it, or leave the option out");
}

struct error *kernel_watch(struct kernel *kernel)
{
	return kernel_modules_poll(&kernel->modules);
}

struct kernel_ksymbols *kernel_ksymbols(struct kernel *kernel)
{
	return &kernel->ksymbols;
}

static bool name_from(const struct kernel_symbols *symbols, struct runtime_addr address,
		      struct kernel_location *location)
{
	struct kernel_function function;
	if (!kernel_symbols_find(symbols, address, &function))
		return false;
	struct elf_vaddr start = { location->address.value -
				   (address.value - function.start.value) };
	location->function = (struct image_function){ .name = function.name,
						      .start = start,
						      .size = function.size };
	return true;
}

/*
 * kallsyms has no sizes, so an address that it gives to a function may be in the padding after it.
 */
static void name_from_vmlinux(const struct kernel *kernel, struct kernel_location *location)
{
	struct elf_vaddr address = { location->address.value + kernel->vmlinux_shift };
	if (image_find_function(kernel->vmlinux, address, &location->function))
		location->function.start.value -= kernel->vmlinux_shift;
	else
		location->function = (struct image_function){ 0 };

	/* The kernel has many aliases, and is not linked with --icf. */
	location->function.folded = (struct folded_names){ 0 };
}

static void locate_in_module(const struct kernel_module *module, struct runtime_addr address,
			     uint64_t time, struct kernel_location *location)
{
	if (!kernel_module_is_certain(module, time)) {
		kernel_location_set_cause(location, CAUSE_KERNEL_CODE_UNKNOWN,
					  "a module came or went at about that time and address");
		return;
	}
	*location = (struct kernel_location){
		.is_module = true,
		.image = module->path ? module->path : module->name,
		.build_id = module->build_id,
		.address.value = address.value - module->start.value,
	};
	if (!name_from(&module->symbols, address, location) && !module->symbols.count)
		kernel_location_set_cause(
			location, CAUSE_KERNEL_SYMBOLS_UNAVAILABLE,
			module->gone_at == UINT64_MAX
				? "kallsyms lists no functions of it"
				: "it was unloaded before its symbols could be read");
}

static struct error *locate_outside_core_kernel(struct kernel *kernel, struct runtime_addr address,
						uint64_t time, struct kernel_location *location)
{
	const struct kernel_module *module;
	const struct kernel_region *code;
	TRY(kernel_modules_find(&kernel->modules, address, time, &module));
	TRY(kernel_ksymbols_find(&kernel->ksymbols, address, time, &code));

	/* Both sizes can be overestimates, so prefer the range that starts later. */
	if (module && (!code || module->start.value >= code->start.value))
		locate_in_module(module, address, time, location);
	else if (code && address.value - code->start.value >= code->size - code->uncertain_size)
		kernel_location_set_cause(
			location, CAUSE_KERNEL_SYMBOLS_UNAVAILABLE,
			"it may be part of a BPF program or trampoline that was loaded before the "
			"recording, but the kernel did not give that code's size");
	else if (code)
		*location = (struct kernel_location){
			.is_module = true,
			.image = code->ksymbol_image,
			.address.value = address.value,
			.function = { .name = code->name,
				      .start = { code->start.value },
				      .size = code->size },
		};
	else
		kernel_location_set_cause(
			location, CAUSE_KERNEL_CODE_UNKNOWN,
			"no code is known to have been there at the time, as with seccomp filters");
	return NULL;
}

struct error *kernel_locate(struct kernel *kernel, struct runtime_addr address, uint64_t time,
			    struct kernel_location *location)
{
	await_reader(kernel);
	*location = (struct kernel_location){ .image = "[kernel]", .build_id = kernel->build_id };
	if (kernel->problem) {
		kernel_location_set_cause(location, CAUSE_KERNEL_SYMBOLS_UNAVAILABLE,
					  kernel->problem->message);
		return kernel->problem->kind == ERROR_NO_MEMORY ? error_no_memory() : NULL;
	}

	location->address.value = address.value - kernel->symbols.text.value + KERNEL_TEXT_VADDR;
	if (!name_from(&kernel->symbols, address, location))
		return locate_outside_core_kernel(kernel, address, time, location);
	if (kernel->vmlinux)
		name_from_vmlinux(kernel, location);
	return NULL;
}

const struct build_id *kernel_build_id(const struct kernel *kernel)
{
	return &kernel->build_id;
}

struct runtime_addr kernel_text(struct kernel *kernel)
{
	await_reader(kernel);
	return kernel->problem ? (struct runtime_addr){ 0 } : kernel->symbols.text;
}

void kernel_name_own_code(struct kernel *kernel, struct kernel_location *location)
{
	struct runtime_addr address = { location->address.value - KERNEL_TEXT_VADDR +
					kernel_text(kernel).value };

	location->build_id = kernel->build_id;
	if (kernel->problem)
		kernel_location_set_cause(location, CAUSE_KERNEL_SYMBOLS_UNAVAILABLE,
					  kernel->problem->message);
	else
		name_from(&kernel->symbols, address, location);
}

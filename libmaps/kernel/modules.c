// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/kernel/modules.h"

#include "libbase/file.h"
#include "libbase/text.h"

/* Nothing lists the size of generated code, and what lies far behind it may be anything. */
#define GENERATED_MOST_BYTES 4096

void kernel_modules_deinit(struct kernel_modules *modules)
{
	string_pool_deinit(&modules->names);
	table_deinit(&modules->modules);
	buffer_deinit(&modules->block);
	*modules = (struct kernel_modules){ 0 };
}

static struct error *intern(struct kernel_modules *modules, const char *name, uint16_t *index)
{
	if (modules->modules.count > UINT16_MAX)
		return error_new("the kernel lists too many modules");
	string_id id;
	TRY(string_pool_add(&modules->names, name, &id));
	const struct kernel_module *module = table_intern(&modules->modules, &id);
	TRY_ALLOC(module);
	*index = (uint16_t)table_index(&modules->modules, module);
	return NULL;
}

/* NAME SIZE USES USERS STATE ADDRESS, and perhaps taints. */
static struct error *add_listed(struct kernel_modules *modules, char *line)
{
	const char *fields[6];
	for (size_t i = 0; i < ARRAY_COUNT(fields); i++) {
		fields[i] = strsep(&line, " ");
		if (!fields[i])
			return NULL;
	}
	uint64_t size;
	uint64_t start;
	if (!text_to_u64(fields[1], 10, &size) || !text_to_u64(fields[5], 16, &start) || !start ||
	    size > UINT64_MAX - start)
		return NULL;

	AUTO_BUFFER struct buffer name = { 0 };
	buffer_printf(&name, "[%s]", fields[0]);
	uint16_t index = 0;
	TRY(intern(modules, buffer_text(&name), &index));
	modules->modules.items[index].start.value = start;
	modules->modules.items[index].size = size;
	return buffer_check(&name);
}

static struct error *read_list(struct kernel_modules *modules, const char *path)
{
	AUTO_BUFFER struct buffer content = { 0 };
	TRY(file_read_whole(path, 16 * MIB, &content));
	for (char *rest = buffer_text(&content); rest && *rest;)
		TRY(add_listed(modules, strsep(&rest, "\r\n")));
	return buffer_check(&content);
}

static struct error *read_symbols(struct kernel_modules *modules, const char *path,
				  struct kernel_symbols_builder *builder)
{
	AUTO_KALLSYMS struct kallsyms reader = { 0 };
	TRY(kallsyms_open(&reader, path));
	for (struct kallsyms_symbol symbol; kallsyms_next(&reader, &symbol);) {
		if (!symbol.module || !symbol.address.value)
			continue;
		uint16_t owner = 0;
		TRY(intern(modules, symbol.module, &owner));
		TRY(kernel_symbols_add(builder, &symbol, owner));
	}
	TRY(kallsyms_check(&reader));

	/* Leaves the last function open-ended, for kernel_modules_find() to bound. */
	return kernel_symbols_add(builder, &(struct kallsyms_symbol){ .address = { UINT64_MAX } },
				  0);
}

struct error *kernel_modules_read(struct kernel_modules *modules, const char *kallsyms,
				  const char *list)
{
	kernel_modules_deinit(modules);
	TRY(error_tolerate(read_list(modules, list))); /* a kernel without modules has no list */

	CLEANUP(kernel_symbols_builder_deinit) struct kernel_symbols_builder builder = { 0 };
	TRY(read_symbols(modules, kallsyms, &builder));
	TRY(kernel_symbols_finish(&builder, (struct runtime_addr){ 0 }, &modules->block));
	struct cursor block = cursor_over(modules->block.bytes.items, modules->block.bytes.count);
	return kernel_symbols_view(block, &modules->symbols) ? NULL : error_no_memory();
}

const struct kernel_module *kernel_modules_find(const struct kernel_modules *modules,
						struct runtime_addr address,
						struct kernel_function *function)
{
	if (!kernel_symbols_find(&modules->symbols, address, function))
		return NULL;

	const struct kernel_module *module = &modules->modules.items[function->owner];
	uint64_t room = GENERATED_MOST_BYTES;
	if (module->size) {
		uint64_t skipped = function->start.value - module->start.value;
		room = skipped < module->size ? module->size - skipped : 0;
	}
	function->size = MIN(function->size, room);
	return address.value - function->start.value < function->size ? module : NULL;
}

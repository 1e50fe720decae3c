// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/kernel/modules.h"

#include "libbase/clock.h"
#include "libbase/descriptors.h"
#include "libbase/file.h"
#include "libbase/text.h"
#include "libimage/elf/build_id.h"

/* Far longer than a sample waits to be symbolized. */
#define KEPT_AFTER_UNLOAD (30 * SECOND)

#define STILL_LOADED UINT64_MAX

static void module_deinit(struct kernel_module *module)
{
	free(module->name);
	free(module->path);
	kernel_symbols_builder_deinit(&module->builder);
	buffer_deinit(&module->block);
}

void kernel_modules_deinit(struct kernel_modules *modules)
{
	FOR_EACH(module, &modules->loads)
		module_deinit(module);
	vector_deinit(&modules->loads);
}

struct error *kernel_read_build_id(const char *sys, const char *name, struct build_id *id)
{
	AUTO_BUFFER struct buffer path = { 0 };
	AUTO_BUFFER struct buffer notes = { 0 };
	buffer_printf(&path, "%s/%s", sys, name);
	TRY(error_ignore_unless_oom(file_read_whole(buffer_text(&path), MIB, &notes)));
	*id = build_id_from_notes(cursor_over(notes.bytes.items, notes.bytes.count), 4);
	return buffer_check(&path);
}

/* Whether the `length` bytes of `text` are the module's name. File names may have '-' for '_'. */
static bool has_name(const struct kernel_module *module, const char *text, size_t length)
{
	if (strlen(module->name) != length + 2)
		return false;
	for (size_t i = 0; i < length; i++) {
		if (module->name[i + 1] != (text[i] == '-' ? '_' : text[i]))
			return false;
	}
	return true;
}

static struct error *find_sysfs_inode(const char *sys, const char *name, uint64_t *inode)
{
	AUTO_BUFFER struct buffer path = { 0 };
	struct stat status;
	buffer_printf(&path, "%s/module/%s", sys, name);
	*inode = stat(buffer_text(&path), &status) == 0 ? status.st_ino : 0;
	return buffer_check(&path);
}

/* NAME SIZE USES USERS STATE ADDRESS, and perhaps taints. */
static bool parse_line(char *line, struct listed_module *module)
{
	const char *fields[6];
	for (size_t i = 0; i < ARRAY_COUNT(fields); i++) {
		fields[i] = strsep(&line, " ");
		if (!fields[i])
			return false;
	}
	module->name = fields[0];
	return text_to_u64(fields[1], 10, &module->size) &&
	       text_to_u64(fields[5], 16, &module->start.value) && module->start.value &&
	       module->size <= UINT64_MAX - module->start.value;
}

bool module_list_next(char **rest, struct listed_module *module)
{
	while (*rest)
		if (parse_line(strsep(rest, "\r\n"), module))
			return true;
	return false;
}

static struct error *note_listed(struct kernel_modules *modules, struct listed_module listed,
				 uint64_t now)
{
	struct kernel_module load = {
		.start = listed.start,
		.size = listed.size,
		.absent_at = modules->looked_at,
		.first_seen = now,
		.last_seen = now,
		.gone_at = STILL_LOADED,
	};

	/*
	 * A module that is rebuilt and reloaded tends to get its old address. Its size is no guide,
	 * since that shrinks when its start-up code is freed.
	 */
	TRY(find_sysfs_inode(modules->sys, listed.name, &load.sysfs_inode));
	FOR_EACH(module, &modules->loads) {
		if (module->start.value == load.start.value && module->gone_at == STILL_LOADED &&
		    module->sysfs_inode == load.sysfs_inode &&
		    has_name(module, listed.name, strlen(listed.name))) {
			module->last_seen = now;
			module->size = load.size;
			return NULL;
		}
	}
	TRY(vector_reserve(&modules->loads, 1));
	TRY_ALLOC(asprintf(&load.name, "[%s]", listed.name) >= 0);
	modules->loads.items[modules->loads.count++] = load;
	return NULL;
}

static void retire_unseen(struct kernel_modules *modules, uint64_t now)
{
	size_t kept = 0;
	FOR_EACH(module, &modules->loads) {
		if (module->last_seen != now)
			module->gone_at = MIN(module->gone_at, now);
		if (module->gone_at < now && now - module->gone_at > KEPT_AFTER_UNLOAD)
			module_deinit(module);
		else
			modules->loads.items[kept++] = *module;
	}
	modules->loads.count = kept;
}

struct error *kernel_modules_poll(struct kernel_modules *modules)
{
	uint64_t now = MAX(clock_now(CLOCK_MONOTONIC), modules->looked_at + 1);
	AUTO_BUFFER struct buffer content = { 0 };

	/*
	 * A kernel without modules has no /proc/modules. But if no descriptor was free, the modules
	 * may well still be loaded.
	 */
	struct error *err = file_read_whole(modules->list, 16 * MIB, &content);
	bool is_unknown = err && descriptors_ran_out(err->errnum);
	TRY(error_ignore_unless_oom(err));
	if (is_unknown)
		return NULL;
	struct listed_module listed;
	for (char *rest = buffer_text(&content); module_list_next(&rest, &listed);)
		TRY(note_listed(modules, listed, now));
	retire_unseen(modules, now);
	modules->looked_at = now;
	return buffer_check(&content);
}

static struct kernel_module *find_undescribed(struct kernel_modules *modules, const char *name,
					      size_t length)
{
	FOR_EACH(module, &modules->loads) {
		if (!module->is_described && module->gone_at == STILL_LOADED &&
		    has_name(module, name, length))
			return module;
	}
	return NULL;
}

static struct error *read_symbols(struct kernel_modules *modules)
{
	AUTO_KALLSYMS struct kallsyms reader = { 0 };
	TRY(kallsyms_open(&reader, modules->kallsyms));

	struct kernel_module *module = NULL;
	for (struct kallsyms_symbol symbol; kallsyms_next(&reader, &symbol);) {
		if (!symbol.module)
			continue;
		if (!module || strcmp(module->name, symbol.module) != 0)
			module = find_undescribed(modules, symbol.module + 1,
						  strcspn(symbol.module + 1, "]"));
		if (module && symbol.address.value - module->start.value < module->size)
			TRY(kernel_symbols_add(&module->builder, &symbol));
	}
	return kallsyms_check(&reader);
}

/* Each line of modules.dep is a module's path, a colon, and the paths of those that it needs. */
static struct error *read_paths(struct kernel_modules *modules)
{
	AUTO_BUFFER struct buffer path = { 0 };
	AUTO_BUFFER struct buffer content = { 0 };
	buffer_printf(&path, "%s/modules.dep", modules->directory);
	TRY(buffer_check(&path));
	TRY(file_read_whole(buffer_text(&path), 64 * MIB, &content));

	for (char *rest = buffer_text(&content); rest;) {
		char *line = strsep(&rest, "\r\n");
		const char *file = strsep(&line, ":");
		const char *name = text_base_name(file);
		struct kernel_module *module = find_undescribed(modules, name, strcspn(name, "."));
		if (!line || !module || module->path)
			continue;
		buffer_clear(&path);
		if (*file != '/')
			buffer_printf(&path, "%s/", modules->directory);
		buffer_put_text(&path, file);
		TRY(buffer_check(&path));
		module->path = strdup(buffer_text(&path));
		TRY_ALLOC(module->path);
	}
	return buffer_check(&content);
}

static struct error *finish_description(struct kernel_module *module, const char *sys)
{
	AUTO_BUFFER struct buffer notes = { 0 };
	const char *bare = module->name + 1;
	buffer_printf(&notes, "module/%.*s/notes/.note.gnu.build-id", (int)strcspn(bare, "]/"),
		      bare);
	TRY(kernel_read_build_id(sys, buffer_text(&notes), &module->build_id));
	TRY(buffer_check(&notes));

	const struct kallsyms_symbol end = { .address = { module->start.value + module->size } };
	TRY(kernel_symbols_add(&module->builder, &end));
	TRY(kernel_symbols_finish(&module->builder, module->start, &module->block));
	struct cursor block = cursor_over(module->block.bytes.items, module->block.bytes.count);
	TRY_ALLOC(kernel_symbols_view(block, &module->symbols));
	return NULL;
}

/* One pass over kallsyms serves all new modules. No module's symbols are read twice. */
static struct error *describe_new_modules(struct kernel_modules *modules)
{
	uint64_t began = modules->looked_at;
	TRY(error_ignore_unless_oom(read_symbols(modules)));
	TRY(error_ignore_unless_oom(read_paths(modules)));

	/* If a module was unloaded meanwhile, its symbols may be incomplete, or its successor's. */
	TRY(kernel_modules_poll(modules));
	FOR_EACH(module, &modules->loads) {
		if (module->is_described || module->first_seen > began)
			continue;
		module->is_described = true;
		if (module->gone_at == STILL_LOADED)
			TRY(finish_description(module, modules->sys));
		kernel_symbols_builder_deinit(&module->builder);
	}
	return NULL;
}

/* Module sizes are too large, so of the ranges that hold an address, the last to start is right. */
static const struct kernel_module *find_covering_module(const struct kernel_modules *modules,
							struct runtime_addr address, uint64_t time)
{
	const struct kernel_module *best = NULL;
	FOR_EACH(module, &modules->loads) {
		if (address.value - module->start.value < module->size &&
		    module->absent_at < time && time < module->gone_at &&
		    (!best || module->start.value > best->start.value))
			best = module;
	}
	return best;
}

struct error *kernel_modules_find(struct kernel_modules *modules, struct runtime_addr address,
				  uint64_t time, const struct kernel_module **found)
{
	/* Samples come in batches, and one poll serves all that have been taken so far. */
	if (time > modules->looked_at)
		TRY(kernel_modules_poll(modules));
	*found = find_covering_module(modules, address, time);
	if (!*found || (*found)->is_described || (*found)->gone_at != STILL_LOADED)
		return NULL;
	TRY(describe_new_modules(modules));
	*found = find_covering_module(modules, address, time);
	return NULL;
}

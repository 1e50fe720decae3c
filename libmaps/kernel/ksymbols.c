// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/kernel/ksymbols.h"

#include "libbase/clock.h"
#include "libbase/text.h"
#include "libmaps/kernel/bpf.h"
#include "libmaps/kernel/kallsyms.h"

/* Code of unknown size is assumed to extend to the next symbol, but no further than this. */
#define LISTED_MAX_BYTES 4096

/* How often kallsyms is read again, when records do not cover all tasks. */
#define REFRESH_IF_FOUND SECOND
#define REFRESH_IF_MISSING (30 * SECOND) /* some code is never listed, such as seccomp filters */

/* The modules that kallsyms gives for generated code. */
static const char bpf_image[] = "[bpf]";
static const char ftrace_image[] = "[__builtin__ftrace]";
static const char kprobes_image[] = "[__builtin__kprobes]";

void kernel_ksymbols_deinit(struct kernel_ksymbols *ksymbols)
{
	range_map_deinit(&ksymbols->reported);
	range_map_deinit(&ksymbols->listed);
}

void kernel_ksymbols_invalidate(struct kernel_ksymbols *ksymbols)
{
	kernel_ksymbols_deinit(ksymbols);
	ksymbols->is_listed = false;
}

void kernel_ksymbols_expect(struct kernel_ksymbols *ksymbols, uint64_t time)
{
	ksymbols->changed_at = MAX(ksymbols->changed_at, time);
}

static bool is_same_code(const struct kernel_region *code, const struct ksymbol_event *event)
{
	return code->start.value == event->start.value && strcmp(code->name, event->name) == 0;
}

static struct kernel_region *overlapped(const struct range_map *map,
					const struct ksymbol_event *event)
{
	const struct range wanted = { event->start, { event->start.value + event->size }, NULL };
	const struct range *range = range_map_find_overlap(map, wanted);
	return range ? range->value : NULL;
}

/* If different code is at the address, its load record was applied before this unload. Keep it. */
static struct error *unload(struct range_map *map, const struct ksymbol_event *event)
{
	struct kernel_region *code = overlapped(map, event);
	if (!code || !is_same_code(code, event))
		return NULL;
	if (!code->reloads)
		return kernel_regions_erase(map, event->start, event->size);
	code->reloads--;
	return NULL;
}

struct error *kernel_ksymbols_apply(struct kernel_ksymbols *ksymbols,
				    const struct ksymbol_event *event, uint64_t time)
{
	if (event->is_unload) {
		TRY(unload(&ksymbols->listed, event));
		return unload(&ksymbols->reported, event);
	}

	struct kernel_region *earlier = overlapped(&ksymbols->reported, event);
	if (earlier && is_same_code(earlier, event) && ksymbols->has_system_wide_ksymbols) {
		earlier->reloads++;
		return NULL;
	}
	if (!earlier)
		earlier = overlapped(&ksymbols->listed, event);

	const char *probe_image =
		text_starts_with(event->name, "ftrace") ? ftrace_image : kprobes_image;
	const struct kernel_region code = {
		.start = event->start,
		.size = event->size,
		.ksymbol_image = event->is_bpf ? bpf_image : probe_image,
		.known_at = time,
		.certain_at = earlier && !is_same_code(earlier, event) ? ksymbols->changed_at : 0,
	};
	TRY(kernel_regions_erase(&ksymbols->listed, event->start, event->size));
	return kernel_regions_add(&ksymbols->reported, &code, event->name);
}

static const char *image_of(const struct kallsyms_symbol *symbol)
{
	static const char *const images[] = { bpf_image, ftrace_image, kprobes_image };

	for (size_t i = 0; symbol->module && i < ARRAY_COUNT(images); i++) {
		if (strcmp(symbol->module, images[i]) == 0)
			return images[i];
	}
	return NULL;
}

/* kallsyms lists these symbols unsorted, so a new range must stop at the next one already added. */
static uint64_t estimate_size(const struct range_map *listed, struct runtime_addr start)
{
	const uint64_t step = 16; /* finer than the kernel allocates code */
	uint64_t size = step;
	for (; size < LISTED_MAX_BYTES; size += step) {
		const struct range *next =
			range_map_find(listed, (struct runtime_addr){ start.value + size });
		if (next && next->start.value > start.value)
			return next->start.value - start.value;
	}
	return size;
}

/*
 * BPF programs and trampolines are packed in chunks, among seccomp and socket filters that kallsyms
 * does not list. So without its size, only the first chunk is sure to be a program's. The other
 * kinds of generated code take whole pages.
 */
static uint64_t certain_size(const struct kernel_region *code)
{
	const uint64_t bpf_chunk = 64;
	uint64_t unit = code->ksymbol_image == bpf_image ? bpf_chunk : LISTED_MAX_BYTES;
	return MIN(code->size, unit - code->start.value % unit);
}

static struct error *read_listing(struct kernel_ksymbols *ksymbols)
{
	AUTO_TABLE bpf_function_table functions = { 0 };
	TRY(bpf_list_functions(&functions));

	AUTO_KALLSYMS struct kallsyms reader = { 0 };
	TRY(kallsyms_open(&reader, ksymbols->kallsyms));
	for (struct kallsyms_symbol symbol; kallsyms_next(&reader, &symbol);) {
		struct kernel_region code = { .start = symbol.address,
					      .ksymbol_image = image_of(&symbol) };
		if (!code.ksymbol_image || !code.start.value)
			continue;
		const struct bpf_function *exact = table_find(&functions, &code.start);
		code.size = exact ? exact->size : estimate_size(&ksymbols->listed, code.start);
		code.uncertain_size = exact ? 0 : code.size - certain_size(&code);
		TRY(kernel_regions_add(&ksymbols->listed, &code, symbol.name));
	}
	return kallsyms_check(&reader);
}

static struct error *refresh_listing(struct kernel_ksymbols *ksymbols, uint64_t time)
{
	range_map_deinit(&ksymbols->listed);
	TRY(error_ignore_unless_oom(read_listing(ksymbols)));
	ksymbols->is_listed = true;
	ksymbols->listed_at = MAX(time, clock_now(CLOCK_MONOTONIC));
	return NULL;
}

struct error *kernel_ksymbols_prepare(struct kernel_ksymbols *ksymbols)
{
	return bpf_may_have_programs() ? refresh_listing(ksymbols, 0) : NULL;
}

/* When newer code splits a region, the part after that code no longer belongs to the region. */
static const struct kernel_region *code_at(const struct range_map *map, struct runtime_addr address)
{
	const struct range *range = range_map_find(map, address);
	const struct kernel_region *code = range ? range->value : NULL;
	return code && code->start.value == range->start.value ? code : NULL;
}

static const struct kernel_region *look_up(const struct kernel_ksymbols *ksymbols,
					   struct runtime_addr address, uint64_t time)
{
	const struct kernel_region *reported = code_at(&ksymbols->reported, address);
	if (reported && time < reported->certain_at)
		return NULL;
	if (reported) {
		if (ksymbols->has_system_wide_ksymbols ||
		    ksymbols->listed_at < reported->known_at || time < ksymbols->listed_at)
			return reported;

		/* A task that we do not monitor may have unloaded it, so check kallsyms. */
		const struct kernel_region *same = code_at(&ksymbols->listed, reported->start);
		if (same && strcmp(same->name, reported->name) == 0)
			return reported;
	}
	bool has_changed_since = time < ksymbols->listed_at && time < ksymbols->changed_at;
	return has_changed_since ? NULL : code_at(&ksymbols->listed, address);
}

static bool wants_listing(const struct kernel_ksymbols *ksymbols, const struct kernel_region *found,
			  uint64_t time)
{
	if (ksymbols->has_system_wide_ksymbols && (found || ksymbols->is_listed))
		return false;
	uint64_t known_at = MAX(ksymbols->listed_at, found ? found->known_at : 0);
	uint64_t max_age = found || !ksymbols->is_listed ? REFRESH_IF_FOUND : REFRESH_IF_MISSING;
	return !known_at || time > known_at + max_age;
}

struct error *kernel_ksymbols_find(struct kernel_ksymbols *ksymbols, struct runtime_addr address,
				   uint64_t time, const struct kernel_region **found)
{
	*found = look_up(ksymbols, address, time);
	if (!wants_listing(ksymbols, *found, time))
		return NULL;

	TRY(refresh_listing(ksymbols, time));
	*found = look_up(ksymbols, address, time);
	return NULL;
}

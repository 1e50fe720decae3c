// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/kernel/ksymbols.h"

#include "libbase/clock.h"
#include "libbase/text.h"
#include "libmaps/kernel/bpf.h"
#include "libmaps/kernel/kallsyms.h"

/* Code of unknown size reaches to the next, but what lies far behind it may be anything. */
#define LISTED_MAX_BYTES 4096

/* How old a listing may grow where records do not keep it up to date. */
#define PAUSE_FOR_KNOWN SECOND
#define PAUSE_FOR_UNKNOWN (30 * SECOND) /* some code is never listed, such as seccomp filters */

static const char *const images[] = { "[bpf]", "[__builtin__ftrace]", "[__builtin__kprobes]" };

void kernel_ksymbols_deinit(struct kernel_ksymbols *generated)
{
	range_map_deinit(&generated->reported);
	range_map_deinit(&generated->listed);
}

void kernel_ksymbols_invalidate(struct kernel_ksymbols *generated)
{
	kernel_ksymbols_deinit(generated);
	generated->is_listed = false;
}

void kernel_ksymbols_expect(struct kernel_ksymbols *generated, uint64_t time)
{
	generated->changed_at = MAX(generated->changed_at, time);
}

static bool is_same_code(const struct kernel_region *code, const struct ksymbol_event *report)
{
	return code->start.value == report->start.value && strcmp(code->name, report->name) == 0;
}

static struct kernel_region *overlapped(const struct range_map *map,
					const struct ksymbol_event *report)
{
	const struct range wanted = { report->start, { report->start.value + report->size }, NULL };
	const struct range *range = range_map_find_overlap(map, wanted);
	return range ? range->value : NULL;
}

/* Other code in its place was loaded since, and its record came first. */
static struct error *unload(struct range_map *map, const struct ksymbol_event *report)
{
	struct kernel_region *code = overlapped(map, report);
	if (!code || !is_same_code(code, report))
		return NULL;
	if (!code->reloads)
		return kernel_regions_erase(map, report->start, report->size);
	code->reloads--;
	return NULL;
}

struct error *kernel_ksymbols_apply(struct kernel_ksymbols *generated,
				    const struct ksymbol_event *report, uint64_t time)
{
	if (report->is_unload) {
		TRY(unload(&generated->listed, report));
		return unload(&generated->reported, report);
	}

	struct kernel_region *earlier = overlapped(&generated->reported, report);
	if (earlier && is_same_code(earlier, report) && generated->has_system_wide_ksymbols) {
		earlier->reloads++;
		return NULL;
	}
	if (!earlier)
		earlier = overlapped(&generated->listed, report);

	const char *probe_image = text_starts_with(report->name, "ftrace") ? images[1] : images[2];
	const struct kernel_region code = {
		.start = report->start,
		.size = report->size,
		.generated_in = report->is_bpf ? images[0] : probe_image,
		.known_at = time,
		.certain_at = earlier && !is_same_code(earlier, report) ? generated->changed_at : 0,
	};
	TRY(kernel_regions_erase(&generated->listed, report->start, report->size));
	return kernel_regions_add(&generated->reported, &code, report->name);
}

static const char *image_of(const struct kallsyms_symbol *symbol)
{
	for (size_t i = 0; symbol->module && i < ARRAY_COUNT(images); i++) {
		if (strcmp(symbol->module, images[i]) == 0)
			return images[i];
	}
	return NULL;
}

/* They come in any order, so a new range stops short of those that are there. */
static uint64_t room_at(const struct range_map *listed, struct runtime_addr start)
{
	const uint64_t step = 16; /* finer than the kernel allocates code */
	uint64_t room = step;
	for (; room < LISTED_MAX_BYTES; room += step) {
		const struct range *next =
			range_map_find(listed, (struct runtime_addr){ start.value + room });
		if (next && next->start.value > start.value)
			return next->start.value - start.value;
	}
	return room;
}

/*
 * BPF programs and trampolines are packed in chunks, among seccomp and socket filters that kallsyms
 * does not list. So without its size, only the first chunk is sure to be a program's. The other
 * kinds of generated code take whole pages.
 */
static uint64_t certain_size(const struct kernel_region *code)
{
	const uint64_t bpf_chunk = 64;
	uint64_t unit = code->generated_in == images[0] ? bpf_chunk : LISTED_MAX_BYTES;
	return MIN(code->size, unit - code->start.value % unit);
}

static struct error *read_listing(struct kernel_ksymbols *generated)
{
	AUTO_TABLE bpf_function_table functions = { 0 };
	TRY(bpf_list_functions(&functions));

	AUTO_KALLSYMS struct kallsyms reader = { 0 };
	TRY(kallsyms_open(&reader, generated->kallsyms));
	for (struct kallsyms_symbol symbol; kallsyms_next(&reader, &symbol);) {
		struct kernel_region code = { .start = symbol.address,
					      .generated_in = image_of(&symbol) };
		if (!code.generated_in || !code.start.value)
			continue;
		const struct bpf_function *exact = table_find(&functions, &code.start);
		code.size = exact ? exact->size : room_at(&generated->listed, code.start);
		code.doubtful_size = exact ? 0 : code.size - certain_size(&code);
		TRY(kernel_regions_add(&generated->listed, &code, symbol.name));
	}
	return kallsyms_check(&reader);
}

static struct error *renew_listing(struct kernel_ksymbols *generated, uint64_t time)
{
	range_map_deinit(&generated->listed);
	TRY(error_ignore_unless_oom(read_listing(generated)));
	generated->is_listed = true;
	generated->listed_at = MAX(time, clock_now(CLOCK_MONOTONIC));
	return NULL;
}

struct error *kernel_ksymbols_prepare(struct kernel_ksymbols *generated)
{
	return bpf_may_have_programs() ? renew_listing(generated, 0) : NULL;
}

/* Whatever lies behind other code's start is no longer part of what was there first. */
static const struct kernel_region *code_at(const struct range_map *map, struct runtime_addr address)
{
	const struct range *range = range_map_find(map, address);
	const struct kernel_region *code = range ? range->value : NULL;
	return code && code->start.value == range->start.value ? code : NULL;
}

static const struct kernel_region *look_up(const struct kernel_ksymbols *generated,
					   struct runtime_addr address, uint64_t time)
{
	const struct kernel_region *reported = code_at(&generated->reported, address);
	if (reported && time < reported->certain_at)
		return NULL;
	if (reported) {
		if (generated->has_system_wide_ksymbols ||
		    generated->listed_at < reported->known_at || time < generated->listed_at)
			return reported;

		/* Its unload may have gone unheard. */
		const struct kernel_region *same = code_at(&generated->listed, reported->start);
		if (same && strcmp(same->name, reported->name) == 0)
			return reported;
	}
	bool has_changed_since = time < generated->listed_at && time < generated->changed_at;
	return has_changed_since ? NULL : code_at(&generated->listed, address);
}

static bool wants_listing(const struct kernel_ksymbols *generated,
			  const struct kernel_region *found, uint64_t time)
{
	if (generated->has_system_wide_ksymbols && (found || generated->is_listed))
		return false;
	uint64_t known_at = MAX(generated->listed_at, found ? found->known_at : 0);
	uint64_t pause = found || !generated->is_listed ? PAUSE_FOR_KNOWN : PAUSE_FOR_UNKNOWN;
	return !known_at || time > known_at + pause;
}

struct error *kernel_ksymbols_find(struct kernel_ksymbols *generated, struct runtime_addr address,
				   uint64_t time, const struct kernel_region **found)
{
	*found = look_up(generated, address, time);
	if (!wants_listing(generated, *found, time))
		return NULL;

	TRY(renew_listing(generated, time));
	*found = look_up(generated, address, time);
	return NULL;
}

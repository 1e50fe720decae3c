// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * gmon.out: histograms of link addresses, and call arcs. gprof adds up records that cover the same
 * range or arc, so a count too large for its field is spread over several, and nothing is scaled.
 */
#include "libbase/text.h"
#include "report/data/wall_time.h"
#include "report/debug/binary.h"
#include "report/export/exporter.h"
#include "report/export/target.h"

enum {
	GMON_VERSION = 1,
	TAG_HISTOGRAM = 0,
	TAG_ARC = 1,

	BIN_BYTES = 2,	    /* the finest that gprof tells apart */
	RANGE_BYTES = 4096, /* only ranges with samples are written */
	RANGE_BINS = RANGE_BYTES / BIN_BYTES,
};

struct gmon {
	const struct export_target *target;
	const struct profile *profile;
	const struct binary *binary;
	struct output *output;
};

struct arc_ends {
	struct elf_vaddr call;
	struct elf_vaddr callee;
};

struct arc {
	struct arc_ends ends;
	uint64_t samples;
	const struct profile_count *last; /* so that a recursive stack counts once */
};

typedef TABLE(struct arc_ends, struct arc) arc_table;

static uint64_t in_file(const struct gmon *gmon, struct elf_vaddr address)
{
	return address.value + gmon->binary->shift;
}

static uint64_t count_of(const struct gmon *gmon, struct weight weight)
{
	return wall_time_count(gmon->target->data, gmon->target->event, weight);
}

static void put_word(const struct gmon *gmon, uint64_t value)
{
	if (elf_file_word_size(&gmon->binary->file) == sizeof(uint64_t))
		buffer_put_u64(&gmon->output->pending, value);
	else
		buffer_put_u32(&gmon->output->pending, (uint32_t)value);
}

static void put_header(struct buffer *out)
{
	static const uint8_t spare[12];
	buffer_put_text(out, "gmon");
	buffer_put_u32(out, GMON_VERSION);
	buffer_put(out, spare, sizeof(spare));
}

/* Writes the histogram records of one range, and zeroes the bins. */
static struct error *put_range(const struct gmon *gmon, uint64_t start, uint64_t bins[RANGE_BINS])
{
	static const char unit[15] = "samples";
	struct buffer *out = &gmon->output->pending;

	for (bool has_more = true; has_more;) {
		buffer_put_u8(out, TAG_HISTOGRAM);
		put_word(gmon, start);
		put_word(gmon, start + RANGE_BYTES);
		buffer_put_u32(out, RANGE_BINS);
		buffer_put_u32(out, 1); /* the sampling rate: one count per unit */
		buffer_put(out, unit, sizeof(unit));
		buffer_put_u8(out, '1'); /* the unit's abbreviation */

		has_more = false;
		for (size_t i = 0; i < RANGE_BINS; i++) {
			uint16_t part = (uint16_t)MIN(bins[i], UINT16_MAX);
			buffer_put_u16(out, part);
			bins[i] -= part;
			has_more |= bins[i] > 0;
		}
		TRY(output_flush_if_full(gmon->output));
	}
	return NULL;
}

/*
 * gprof attributes a bin that spans two functions to the second. A sample on the first one's last
 * byte therefore moves to the previous bin.
 */
static uint64_t binned_address(const struct gmon *gmon, const struct target_hit *hit)
{
	const struct profile_symbol *symbol = &gmon->profile->symbols.items[hit->symbol];
	uint64_t address = in_file(gmon, hit->address);
	bool is_last =
		symbol->size > 1 && hit->address.value - symbol->start.value == symbol->size - 1;
	return is_last && address % BIN_BYTES == 0 ? address - 1 : address;
}

/* gprof knows no PLT stubs, and would give their samples to the function before them. */
static bool is_stub(const struct profile *profile, symbol_id symbol)
{
	return text_ends_with(profile_text(profile, profile->symbols.items[symbol].name), "@plt");
}

static struct error *put_histogram(const struct gmon *gmon)
{
	uint64_t bins[RANGE_BINS] = { 0 };
	uint64_t range = binned_address(gmon, gmon->target->hits.items) / RANGE_BYTES;

	FOR_EACH(hit, &gmon->target->hits) {
		if (is_stub(gmon->profile, hit->symbol))
			continue;
		uint64_t address = binned_address(gmon, hit);
		if (address / RANGE_BYTES != range) {
			TRY(put_range(gmon, range * RANGE_BYTES, bins));
			range = address / RANGE_BYTES;
		}
		bins[address % RANGE_BYTES / BIN_BYTES] += count_of(gmon, hit->weight);
	}
	return put_range(gmon, range * RANGE_BYTES, bins);
}

/*
 * Frames in other images are skipped, so a callback gets an arc from its nearest caller in this
 * binary.
 */
static struct error *add_arcs(const struct gmon *gmon, const struct profile_count *count,
			      arc_table *arcs)
{
	const struct profile *profile = gmon->profile;
	const struct profile_frame *callee = profile_leaf(profile, count->site.node);
	if (is_stub(profile, callee->symbol))
		return NULL;

	for (node_id node = profile->nodes.items[count->site.node].caller; node;
	     node = profile->nodes.items[node].caller) {
		const struct profile_frame *caller = profile_leaf(profile, node);
		if (caller->image != gmon->target->image)
			continue;
		struct arc_ends ends = { caller->address, callee->address };
		if (callee->symbol)
			ends.callee = profile->symbols.items[callee->symbol].start;

		struct arc *arc = table_intern(arcs, &ends);
		TRY_ALLOC(arc);
		if (arc->last != count)
			arc->samples += count_of(gmon, count->weight);
		arc->last = count;
		callee = caller;
	}
	return NULL;
}

static struct error *put_arcs(const struct gmon *gmon)
{
	AUTO_TABLE arc_table arcs = { 0 };
	FOR_EACH(count, &gmon->target->data->counts) {
		if (export_target_contains(gmon->target, &(*count)->site))
			TRY(add_arcs(gmon, *count, &arcs));
	}

	FOR_EACH(arc, &arcs) {
		while (arc->samples) {
			uint32_t part = (uint32_t)MIN(arc->samples, UINT32_MAX);
			buffer_put_u8(&gmon->output->pending, TAG_ARC);
			put_word(gmon, in_file(gmon, arc->ends.call));
			put_word(gmon, in_file(gmon, arc->ends.callee));
			buffer_put_u32(&gmon->output->pending, part);
			arc->samples -= part;
			TRY(output_flush_if_full(gmon->output));
		}
	}
	return NULL;
}

static struct error *export_gprof(const struct export_job *job, struct output *output)
{
	const struct profile *profile = &job->data->profile;
	CLEANUP(export_target_deinit) struct export_target target = { 0 };
	TRY(export_target_choose(&target, job->data));
	CLEANUP(binary_close) struct binary binary = BINARY_NONE;
	TRY(error_context(binary_open(&binary, profile, target.image), "%s", target.path));

	struct gmon gmon = { &target, profile, &binary, output };
	put_header(&output->pending);
	TRY(put_histogram(&gmon));
	return put_arcs(&gmon);
}

const struct exporter gprof_exporter = {
	.write = export_gprof,
	.scope = SCOPE_STACK,
	.is_binary = true,
	.is_for_one_binary = true,
};

// SPDX-License-Identifier: GPL-3.0-or-later
#include "libsession/schema.h"

#define FIELD(row, field) \
	.offset = offsetof(struct row, field), .size = sizeof(((struct row *)0)->field)

#define NUMBER(row, field, how)                           \
	{                                                 \
		FIELD(row, field), .coding = CODING_##how \
	}
#define OPTIONAL(row, field, block, how)                                              \
	{                                                                             \
		FIELD(row, field), .refers_to = BLOCK_##block, .coding = CODING_##how \
	}
#define REQUIRED(row, field, block, how)                                         \
	{                                                                        \
		FIELD(row, field), .required = true, .refers_to = BLOCK_##block, \
				   .coding = CODING_##how                        \
	}
#define STRING(row, field) OPTIONAL(row, field, STRINGS, FRESH)

#define SITE(row)                                                                         \
	REQUIRED(row, site.event, EVENTS, PLAIN), REQUIRED(row, site.task, TASKS, DELTA), \
		NUMBER(row, site.cpu, DELTA), REQUIRED(row, site.node, NODES, DELTA),     \
		NUMBER(row, site.stack_end, PLAIN)

#define DEFINITIONS(table)                                        \
	.shape = { sizeof(*((struct profile *)0)->table.key_tag), \
		   sizeof(*((struct profile *)0)->table.items) }, \
	.table_offset = offsetof(struct profile, table)

/* clang-format off */
static const struct schema schemas[BLOCK_KINDS] = {
	[BLOCK_RUNS] = { DEFINITIONS(runs), .columns = {
		NUMBER(profile_run, started, PLAIN),
		STRING(profile_run, command),
		STRING(profile_run, host),
		STRING(profile_run, kernel_release),
		STRING(profile_run, architecture),
		STRING(profile_run, cpu_model),
		NUMBER(profile_run, cpu_khz, PLAIN),
		NUMBER(profile_run, cpu_count, PLAIN),
		NUMBER(profile_run, flags, PLAIN),
		STRING(profile_run, vmlinux),
		NUMBER(profile_run, stack_bytes, PLAIN),
		NUMBER(profile_run, max_callchain, PLAIN),
	} },
	[BLOCK_NOTES] = { DEFINITIONS(notes), .columns = {
		STRING(profile_note, text),
	} },
	[BLOCK_EVENTS] = { DEFINITIONS(events), .columns = {
		STRING(profile_event, key.name),
		NUMBER(profile_event, key.type, PLAIN),
		NUMBER(profile_event, key.config, PLAIN),
		NUMBER(profile_event, period, PLAIN),
		NUMBER(profile_event, frequency, PLAIN),
		NUMBER(profile_event, flags, PLAIN),
		STRING(profile_event, description),
		NUMBER(profile_event, unit_mask, PLAIN),
		STRING(profile_event, unit_mask_name),
	} },
	[BLOCK_IMAGES] = { DEFINITIONS(images), .columns = {
		NUMBER(profile_image, kind, PLAIN),
		STRING(profile_image, path),
		STRING(profile_image, build_id),
		NUMBER(profile_image, size, PLAIN),
		NUMBER(profile_image, content_hash, PLAIN),
		NUMBER(profile_image, machine, PLAIN),
		NUMBER(profile_image, pid, PLAIN),
		STRING(profile_image, problem),
		STRING(profile_image, local_path),
		NUMBER(profile_image, symbols_hash, PLAIN),
		NUMBER(profile_image, language, PLAIN),
		NUMBER(profile_image, cause, PLAIN),
		STRING(profile_image, ada_units),
	} },
	[BLOCK_SEGMENTS] = { DEFINITIONS(segments), .columns = {
		REQUIRED(profile_segment, image, IMAGES, DELTA),
		NUMBER(profile_segment, offset, PLAIN),
		NUMBER(profile_segment, address, PLAIN),
		NUMBER(profile_segment, size, PLAIN),
		NUMBER(profile_segment, flags, PLAIN),
	} },
	[BLOCK_SYMBOLS] = { DEFINITIONS(symbols), .columns = {
		REQUIRED(profile_symbol, image, IMAGES, PLAIN),
		NUMBER(profile_symbol, start, DELTA),
		NUMBER(profile_symbol, size, PLAIN),
		STRING(profile_symbol, name),
		STRING(profile_symbol, code),
		NUMBER(profile_symbol, load, DELTA),
		STRING(profile_symbol, folded_names),
		NUMBER(profile_symbol, folded_total, PLAIN),
	} },
	[BLOCK_SOURCES] = { DEFINITIONS(sources), .columns = {
		STRING(profile_source, function),
		STRING(profile_source, file),
		NUMBER(profile_source, line, PLAIN),
		OPTIONAL(profile_source, inlined_into, SOURCES, BACK),
	} },
	[BLOCK_FRAMES] = { DEFINITIONS(frames), .columns = {
		REQUIRED(profile_frame, image, IMAGES, PLAIN),
		OPTIONAL(profile_frame, symbol, SYMBOLS, FRESH),
		NUMBER(profile_frame, address, IN_SYMBOL),
		NUMBER(profile_frame, flags, PLAIN),
		OPTIONAL(profile_frame, source, SOURCES, FRESH),
	} },
	[BLOCK_NODES] = { DEFINITIONS(nodes), .columns = {
		OPTIONAL(profile_node, caller, NODES, BACK),
		REQUIRED(profile_node, frame, FRAMES, FRESH),
	} },
	[BLOCK_TASKS] = { DEFINITIONS(tasks), .columns = {
		NUMBER(profile_task, pid, DELTA),
		NUMBER(profile_task, tid, DELTA),
		STRING(profile_task, comm),
		STRING(profile_task, application),
		STRING(profile_task, cgroup),
		NUMBER(profile_task, parent_pid, DELTA),
		STRING(profile_task, parent_comm),
		STRING(profile_task, user),
		NUMBER(profile_task, uid, PLAIN),
	} },
	[BLOCK_LINKS] = { DEFINITIONS(links), .columns = {
		NUMBER(clock_link, origin, PLAIN),
		NUMBER(clock_link, wall_time, PLAIN),
	} },
	[BLOCK_COUNTS] = { .shape.item_size = sizeof(struct profile_count), .columns = {
		SITE(profile_count),
		NUMBER(profile_count, weight.samples, DELTA),
		NUMBER(profile_count, weight.period, DELTA),
		NUMBER(profile_count, site.state, PLAIN),
		OPTIONAL(profile_count, site.link, LINKS, DELTA),
		NUMBER(profile_count, site.second, DELTA),
	} },
	[BLOCK_TRACE] = { .shape.item_size = sizeof(struct profile_sample), .columns = {
		SITE(profile_sample),
		NUMBER(profile_sample, time, DELTA),
		NUMBER(profile_sample, period, DELTA),
		NUMBER(profile_sample, site.state, PLAIN),
		NUMBER(profile_sample, repeats, PLAIN),
		OPTIONAL(profile_sample, site.link, LINKS, DELTA),
	} },
	[BLOCK_STATS] = { .shape.item_size = sizeof(struct event_stat), .columns = {
		NUMBER(event_stat, key.stat, PLAIN),
		NUMBER(event_stat, amount, PLAIN),
		OPTIONAL(event_stat, key.event, EVENTS, PLAIN),
	} },
};
/* clang-format on */

const struct schema *schema_of(enum block_kind kind)
{
	return &schemas[kind];
}

size_t schema_column_count(const struct schema *schema)
{
	size_t count = 0;
	while (count < MAX_COLUMNS && schema->columns[count].size)
		count++;
	return count;
}

struct table *schema_table(const struct profile *profile, enum block_kind kind)
{
	return (struct table *)((const char *)profile + schemas[kind].table_offset);
}

struct error *schema_define(struct profile *profile, enum block_kind kind, const void *row,
			    uint32_t *id)
{
	struct table *table = schema_table(profile, kind);
	struct table_shape shape = schemas[kind].shape;
	uint32_t known = table->count;

	char *item = table_intern_raw(table, shape, row);
	TRY_ALLOC(item);
	if (table->count > known)
		memcpy(item, row, shape.item_size);
	*id = (uint32_t)((size_t)(item - (char *)table->items) / shape.item_size);
	return NULL;
}

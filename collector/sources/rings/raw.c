// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/rings/raw.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "libbase/file.h"
#include "libbase/safe_path.h"

enum {
	TEXT_ALIGNMENT = 64
};

struct error *raw_file_open(struct raw_file *raw, const char *path, int directory_fd)
{
	if (!path) {
		raw->fd = openat(directory_fd, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
		return raw->fd >= 0
			       ? NULL
			       : error_hint(error_errno(errno, "cannot make a temporary file in "
							       "the session directory"),
					    "name a file with --raw");
	}

	/* Stack dumps hold the target's data, so the file must be private from its creation. */
	mode_t mask = umask(S_IRWXG | S_IRWXO);
	struct error *err = result_file_open(&raw->named, path);
	umask(mask);
	TRY(err);

	struct stat status;
	if (fstat(raw->named.fd, &status) < 0 || !S_ISREG(status.st_mode))
		return error_usage("--raw needs a regular file, which %s is not", path);
	raw->fd = file_reopen(raw->named.fd, O_RDWR | O_CLOEXEC);
	return raw->fd >= 0 ? NULL : error_errno(errno, "cannot open %s", path);
}

void raw_file_deinit(struct raw_file *raw)
{
	result_file_close(&raw->named);
	file_close(&raw->fd);
	buffer_deinit(&raw->pending);
	buffer_deinit(&raw->event_names);
}

static struct error *write_pending(struct raw_file *raw)
{
	TRY(buffer_check(&raw->pending));
	if (!file_write_all(raw->fd, raw->pending.bytes.items, raw->pending.bytes.count))
		return error_errno(errno, "cannot write the raw records");
	raw->size += raw->pending.bytes.count;
	buffer_clear(&raw->pending);
	return NULL;
}

static struct error *write_header(const struct raw_file *raw)
{
	if (pwrite(raw->fd, &raw->header, sizeof(raw->header), 0) != sizeof(raw->header))
		return error_errno(errno, "cannot write the raw records");
	return NULL;
}

static void put_text(struct buffer *out, const char *text)
{
	size_t size = roundup(strlen(text) + 1, (size_t)TEXT_ALIGNMENT);

	buffer_put_u32(out, (uint32_t)size);
	char *room = (char *)buffer_extend(out, size);
	if (room)
		memcpy(memset(room, 0, size), text, strlen(text) + 1);
}

/*
 * Writes one attr for all the kernel events that were opened for `event`. On a hybrid CPU, it is
 * that of the first PMU.
 */
static void put_event(struct raw_file *raw, const struct sampler *sampler, uint32_t event,
		      struct buffer *attrs)
{
	const struct perf_event_attr *attr = NULL;
	struct perf_section ids = { .offset = raw->pending.bytes.count };

	FOR_EACH(open, &sampler->open) {
		if (open->event != event)
			continue;
		attr = attr && !open->attr.mmap ? attr : &open->attr;
		buffer_put_u64(&raw->pending, open->id);
		ids.size += sizeof(open->id);
	}
	if (!attr || raw->pending.failed)
		return;
	buffer_put(attrs, attr, sizeof(*attr));
	buffer_put(attrs, &ids, sizeof(ids));

	buffer_put(&raw->event_names, attr, sizeof(*attr));
	buffer_put_u32(&raw->event_names, (uint32_t)(ids.size / sizeof(uint64_t)));
	put_text(&raw->event_names, event == SIDEBAND_EVENT
					    ? "dummy"
					    : sampler->options.events->events.items[event].name);
	buffer_put(&raw->event_names, raw->pending.bytes.items + ids.offset, (size_t)ids.size);
}

struct error *raw_file_add_header(struct raw_file *raw, const struct sampler *sampler)
{
	AUTO_BUFFER struct buffer attrs = { 0 };
	struct perf_file_header *header = &raw->header;

	buffer_put(&raw->pending, header, sizeof(*header));
	for (uint32_t event = 0; event < sampler->options.events->events.count; event++)
		put_event(raw, sampler, event, &attrs);
	put_event(raw, sampler, SIDEBAND_EVENT, &attrs);
	TRY(buffer_check(&attrs));

	/* data.size stays 0 until raw_file_finish(), which tells readers of an unfinished file. */
	memcpy(header->magic, PERF_FILE_MAGIC, sizeof(header->magic));
	header->size = sizeof(*header);
	header->attr_size = sizeof(struct perf_event_attr) + sizeof(struct perf_section);
	header->attrs = (struct perf_section){ raw->pending.bytes.count, attrs.bytes.count };
	header->data.offset = header->attrs.offset + header->attrs.size;
	buffer_put(&raw->pending, attrs.bytes.items, attrs.bytes.count);
	return buffer_check(&raw->pending);
}

struct error *raw_file_start(struct raw_file *raw)
{
	if (raw->named.fd >= 0) {
		TRY(result_file_start(&raw->named));
		fchmod(raw->fd, S_IRUSR | S_IWUSR);
	}
	TRY(write_pending(raw));
	buffer_deinit(&raw->pending); /* it held the state of every process */
	return write_header(raw);
}

void raw_file_add(struct raw_file *raw, struct cursor record, uint64_t time)
{
	buffer_put(&raw->pending, record.at, record.left);
	raw->latest = MAX(raw->latest, time);
}

void raw_file_set_build_id(struct raw_file *raw, size_t size, const struct build_id *id)
{
	struct mmap2_head {
		struct perf_event_header header;
		struct task_ids ids;
		uint64_t start, length, offset;
		uint32_t id_size;
		uint8_t id[RECORD_BUILD_ID_BYTES];
	} head;

	if (!id->size || id->size > sizeof(head.id) || raw->pending.failed)
		return;
	uint8_t *record = raw->pending.bytes.items + raw->pending.bytes.count - size;
	memcpy(&head, record, sizeof(head));
	head.header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	head.id_size = (uint32_t)id->size;
	memcpy(head.id, id->bytes, sizeof(head.id));
	memcpy(record, &head, sizeof(head));
}

void raw_file_add_loss(struct raw_file *raw, const struct sampler *sampler,
		       const struct record *record)
{
	if (record->type == RECORD_MISSED_SAMPLES)
		return;

	/* The types are chosen so that decode_record() gives back the same struct record. */
	bool is_end = record->type == RECORD_GAP_END;
	const struct record_trailer trailer = {
		.ids = { TASK_RELEASED, TASK_RELEASED },
		.time = record->time - sampler->decoder.time_offset,
		.id = sampler_id_of(sampler, is_end ? SIDEBAND_EVENT : record->loss.event),
	};
	const struct perf_event_header header = {
		.type = is_end ? PERF_RECORD_LOST : PERF_RECORD_LOST_SAMPLES,
		.size = (uint16_t)(sizeof(header) + (is_end ? 2 : 1) * sizeof(uint64_t) +
				   sizeof(trailer)),
	};
	buffer_put(&raw->pending, &header, sizeof(header));
	if (is_end)
		buffer_put_u64(&raw->pending, trailer.id);
	buffer_put_u64(&raw->pending, record->loss.count);
	raw_file_add(raw, cursor_over(&trailer, sizeof(trailer)), record->time);
}

static void end_round(struct raw_file *raw)
{
	const struct perf_event_header marker = { .type = PERF_TOOL_FINISHED_ROUND,
						  .size = sizeof(marker) };

	buffer_put(&raw->pending, &marker, sizeof(marker));
	raw->latest_of_last_round = raw->latest;
}

struct error *raw_file_flush(struct raw_file *raw, uint64_t flush_time)
{
	/*
	 * At a FINISHED_ROUND, a reader processes all records up to the latest timestamp that it
	 * saw before the previous one. So write it only when all of those are in the file.
	 */
	if (raw->latest > raw->latest_of_last_round && flush_time >= raw->latest_of_last_round)
		end_round(raw);
	return write_pending(raw);
}

static void put_feature(struct buffer *out, enum perf_feature feature, const struct raw_file *raw,
			const struct run_metadata *metadata)
{
	switch (feature) {
	case PERF_FEATURE_HOST:
		put_text(out, metadata->host);
		break;
	case PERF_FEATURE_KERNEL_RELEASE:
		put_text(out, metadata->kernel_release);
		break;
	case PERF_FEATURE_ARCHITECTURE:
		put_text(out, metadata->architecture);
		break;
	case PERF_FEATURE_CPU_MODEL:
		put_text(out, metadata->cpu_model);
		break;
	default:
		buffer_put_u32(out, (uint32_t)(raw->header.attrs.size / raw->header.attr_size));
		buffer_put_u32(out, sizeof(struct perf_event_attr));
		buffer_put(out, raw->event_names.bytes.items, raw->event_names.bytes.count);
		break;
	}
}

struct error *raw_file_finish(struct raw_file *raw, const struct run_metadata *metadata)
{
	static const enum perf_feature features[] = {
		PERF_FEATURE_HOST,	PERF_FEATURE_KERNEL_RELEASE, PERF_FEATURE_ARCHITECTURE,
		PERF_FEATURE_CPU_MODEL, PERF_FEATURE_EVENTS,
	};
	AUTO_BUFFER struct buffer bodies = { 0 };

	end_round(raw);
	TRY(write_pending(raw));
	raw->header.data.size = raw->size - raw->header.data.offset;

	uint64_t bodies_at = raw->size + ARRAY_COUNT(features) * sizeof(struct perf_section);
	for (size_t i = 0; i < ARRAY_COUNT(features); i++) {
		size_t start = bodies.bytes.count;
		put_feature(&bodies, features[i], raw, metadata);
		buffer_put_u64(&raw->pending, bodies_at + start);
		buffer_put_u64(&raw->pending, bodies.bytes.count - start);
		raw->header.features[0] |= UINT64_C(1) << features[i];
	}
	TRY(buffer_check(&raw->event_names));
	TRY(buffer_check(&bodies));
	buffer_put(&raw->pending, bodies.bytes.items, bodies.bytes.count);
	TRY(write_pending(raw));
	return write_header(raw);
}

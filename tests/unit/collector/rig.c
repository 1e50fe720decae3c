// SPDX-License-Identifier: GPL-3.0-or-later
#include "tests/unit/collector/rig.h"

#include <sys/mman.h>

#include "libbase/file.h"
#include "libsession/reader.h"

void rig_init(struct rig *rig, struct pipeline_options options)
{
	*rig = (struct rig){ .fd = memfd_create("session", MFD_CLOEXEC) };
	assert_ok(vector_push(&rig->metadata.events, (struct event_metadata){ .name = "first" }));
	assert_ok(vector_push(&rig->metadata.events, (struct event_metadata){ .name = "second" }));
	rig->metadata.run.started = 1;
	rig->metadata.run.flags = options.cpu ? RUN_STACKS : 0;
	options.metadata = &rig->metadata;
	assert_ok(pipeline_create(options, rig->fd, &rig->pipeline));
}

void rig_init_wall(struct rig *rig, struct pipeline_options options, uint32_t event_flags,
		   uint32_t run_flags)
{
	const struct event_metadata event = { .event = { .frequency = 1000,
							 .flags = EVENT_WALL | event_flags },
					      .name = "wall-clock" };

	*rig = (struct rig){ .fd = memfd_create("session", MFD_CLOEXEC) };
	assert_ok(vector_push(&rig->metadata.events, event));
	rig->metadata.run.started = 1;
	rig->metadata.run.flags = RUN_STACKS | run_flags;
	options.metadata = &rig->metadata;
	assert_ok(pipeline_create(options, rig->fd, &rig->pipeline));
}

void rig_deinit(struct rig *rig)
{
	profile_deinit(&rig->result);
	pipeline_destroy(rig->pipeline);
	vector_deinit(&rig->metadata.events);
	file_close(&rig->fd);
}

void rig_add(struct rig *rig, struct record record)
{
	assert_ok(pipeline_add(rig->pipeline, &record));
}

struct record made_exec(uint64_t time, uint32_t pid, const char *comm)
{
	return (struct record){
		.type = RECORD_EXEC, .time = time, .ids = { pid, pid }, .comm = comm
	};
}

struct record made_map(uint64_t time, uint32_t pid, const char *path, uint64_t start, uint64_t size)
{
	return (struct record){
		.type = RECORD_MAP,
		.time = time,
		.ids = { pid, pid },
		.map = { .start = { start }, .end = { start + size }, .path = path },
	};
}

struct record made_sample(uint64_t time, uint32_t pid, uint64_t ip)
{
	return (struct record){
		.type = RECORD_SAMPLE,
		.time = time,
		.ids = { pid, pid },
		.sample = { .mode = MODE_USER, .ip = { ip }, .period = 1 },
	};
}

static void read_result(struct rig *rig)
{
	profile_deinit(&rig->result);
	assert_ok(profile_init(&rig->result));
	assert_ok(session_read(rig->fd, &rig->result,
			       &(struct session_reading){ .options.wants_times = true }));
	assert_int_equal(rig->result.stats[STAT_CUT_SHORT], 0);
}

void rig_finish(struct rig *rig)
{
	assert_ok(pipeline_finish(rig->pipeline));
	read_result(rig);
}

void rig_rotate(struct rig *rig)
{
	assert_ok(pipeline_end_file(rig->pipeline));
	read_result(rig);
	file_close(&rig->fd);
	rig->fd = memfd_create("session", MFD_CLOEXEC);
	assert_ok(pipeline_begin_file(rig->pipeline, rig->fd));
}

struct weight rig_weight_in(const struct rig *rig, const char *path)
{
	const struct profile *profile = &rig->result;
	struct weight sum = { 0 };

	FOR_EACH(count, &profile->counts) {
		image_id image = profile_leaf(profile, count->site.node)->image;
		if (strcmp(profile_text(profile, profile->images.items[image].path), path) == 0)
			weight_add(&sum, count->weight);
	}
	return sum;
}

// SPDX-License-Identifier: GPL-3.0-or-later
/* Small made-up profiles and runs. */
#pragma once

#include "libbase/buffer.h"
#include "libsession/reader.h"
#include "libsession/writer.h"
#include "tests/unit/support.h"

#define AUTO_PROFILE CLEANUP(profile_deinit)

static inline struct profile empty_profile(void)
{
	struct profile profile;
	assert_ok(profile_init(&profile));
	return profile;
}

static inline string_id add_text(struct profile *profile, const char *text)
{
	string_id id;
	assert_ok(string_pool_add(&profile->strings, text, &id));
	return id;
}

/* Counts `samples`, which may be negative, in the function `name`. */
static inline void add_samples(struct profile *profile, const char *name, int64_t samples)
{
	struct sample_key site = { 0 };
	struct profile_event event = { .key.name = add_text(profile, "cpu-clock") };
	struct profile_task task = { .pid = 7, .tid = 7 };
	struct profile_image image = { .kind = IMAGE_FILE, .path = add_text(profile, "/bin/app") };
	struct profile_symbol symbol = { .start = { 0x1000 }, .name = add_text(profile, name) };
	struct profile_frame frame = { .address = { 0x1004 } };
	struct profile_node node = { 0 };

	assert_ok(profile_define_event(profile, &event, &site.event));
	assert_ok(profile_define(&profile->tasks, &task, &site.task));
	assert_ok(profile_define(&profile->images, &image, &symbol.image));
	frame.image = symbol.image;
	assert_ok(profile_define(&profile->symbols, &symbol, &frame.symbol));
	assert_ok(profile_define(&profile->frames, &frame, &node.frame));
	assert_ok(profile_define(&profile->nodes, &node, &site.node));
	assert_ok(profile_add_count(profile, &site,
				    (struct weight){ (uint64_t)samples, (uint64_t)samples * 10 }));
}

/* The samples in the function `name`, or in all for NULL. */
static inline uint64_t samples_in(const struct profile *profile, const char *name)
{
	uint64_t samples = 0;
	FOR_EACH(count, &profile->counts) {
		symbol_id symbol = profile_leaf(profile, count->site.node)->symbol;
		if (!name ||
		    strcmp(profile_text(profile, profile->symbols.items[symbol].name), name) == 0)
			samples += count->weight.samples;
	}
	return samples;
}

/* Writes a whole run: one chunk with the samples, and the end marker. */
static inline void write_run(int fd, const char *name, int64_t samples)
{
	AUTO_PROFILE struct profile profile = empty_profile();
	CLEANUP(session_writer_deinit) struct session_writer writer;
	assert_ok(session_writer_init(&writer, fd));
	add_samples(&profile, name, samples);
	assert_ok(session_writer_finish(&writer, &profile));
}

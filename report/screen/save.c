// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/screen/save.h"

#include <errno.h>

#include "libsession/directory.h"
#include "libsession/reader.h"
#include "libsession/writer.h"
#include "report/data/sessions.h"

static struct error *read_all(const char *directory, struct profile *profile)
{
	/* A range of time that has no bounds selects every rotated session. */
	const struct selection everything = { .directory = directory, .wall.since_text = "" };
	CLEANUP(string_pool_deinit) struct string_pool names = { 0 };

	TRY(sessions_list(&everything, &names));
	FOR_EACH(name, &names.strings) {
		struct session_reading reading = { .options.wants_times = true };
		struct error *err = session_load(directory, name->text, profile, &reading);

		/* The collector may have just removed the oldest. */
		if (err && err->errnum != ENOENT)
			return err;
		error_destroy(err);
		profile->stats[STAT_CUT_SHORT] -=
			reading.status.is_live && profile->stats[STAT_CUT_SHORT];
	}
	return NULL;
}

struct error *save_rotated_sessions(const char *directory, const char *target, uint64_t *samples)
{
	CLEANUP(profile_deinit) struct profile profile = { 0 };
	struct profile_totals totals = { 0 };
	TRY(profile_init(&profile));
	TRY(read_all(directory, &profile));
	profile_sum(&profile, &totals);
	*samples = totals.samples;

	CLEANUP(session_output_close) struct session_output output = SESSION_OUTPUT_CLOSED;
	CLEANUP(session_writer_deinit) struct session_writer writer = { 0 };
	TRY(session_output_open(&output, target, false));
	TRY(session_writer_init(&writer, output.fd));
	TRY(session_writer_finish(&writer, &profile));
	return session_output_publish(&output);
}

// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/record/sessions.h"

#include "libbase/file.h"
#include "libbase/message.h"

struct error *sessions_open(struct sessions *sessions, const struct record_options *options)
{
	*sessions = SESSIONS_CLOSED;
	sessions->options = options;
	hooks_init(&sessions->hooks, options->on_rotate, options->directory);
	return session_output_open(&sessions->output, options->directory, options->append);
}

void sessions_close(struct sessions *sessions)
{
	session_output_close(&sessions->output);
	rotation_deinit(&sessions->rotation);
	hooks_deinit(&sessions->hooks);
}

static struct error *prune(struct sessions *sessions)
{
	uint64_t keep = sessions->options->keep;
	int directory = sessions->output.directory_fd;

	hooks_drop_removed(&sessions->hooks, directory, "another program");
	if (!keep)
		return NULL;
	keep = MAX(keep, hooks_sessions_needed(&sessions->hooks) + 1);
	TRY(rotation_prune(&sessions->rotation, &sessions->output, (size_t)keep));
	hooks_drop_removed(&sessions->hooks, directory, "--keep");
	return NULL;
}

struct error *sessions_publish(struct sessions *sessions, uint64_t started)
{
	sessions->started = started;
	if (sessions->options->rotate)
		TRY(rotation_add_session(&sessions->rotation, &sessions->output, started));
	TRY(session_output_publish(&sessions->output));
	return prune(sessions);
}

struct error *sessions_poll(struct sessions *sessions)
{
	bool has_reaped;
	TRY(hooks_reap(&sessions->hooks, &has_reaped));
	return has_reaped ? prune(sessions) : NULL;
}

/*
 * The command may have deleted the session, as `make clean` can. It is recreated from our open
 * descriptor.
 */
static struct error *restore(struct sessions *sessions)
{
	struct session_output *output = &sessions->output;
	const char *name = rotation_newest(&sessions->rotation);

	if (session_output_is_at(output, name ? name : SESSION_CURRENT))
		return NULL;
	message("the session in %s was moved or removed during the recording, and is written again",
		output->directory);
	TRY(session_output_recreate(output));
	rotation_drop_newest(&sessions->rotation);
	return sessions_publish(sessions, sessions->started);
}

struct error *sessions_next(struct sessions *sessions)
{
	TRY(restore(sessions));
	TRY(sessions_poll(sessions));
	TRY(session_output_next(&sessions->output));
	return hooks_start(&sessions->hooks, rotation_newest(&sessions->rotation));
}

struct error *sessions_finish(struct sessions *sessions)
{
	TRY(restore(sessions));
	TRY(sessions_poll(sessions));
	file_close(&sessions->output.fd);
	TRY(hooks_start(&sessions->hooks, rotation_newest(&sessions->rotation)));
	TRY(hooks_await(&sessions->hooks));
	TRY(prune(sessions));
	hooks_report(&sessions->hooks);
	return NULL;
}

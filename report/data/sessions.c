// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/sessions.h"

#include <glob.h>
#include <unistd.h>

#include "libbase/file.h"
#include "libbase/text.h"
#include "libsession/chunk.h"
#include "libsession/rotation.h"

/* A session's samples may be this much older than its name, if they waited for an image. */
#define MAX_SAMPLE_DELAY (60 * SECOND)

/* A name without a slash lies in `directory`, whose own name is no glob. */
static struct error *expand_session(const char *directory, const char *name,
				    struct string_pool *names)
{
	bool is_path = strchr(name, '/') != NULL;
	AUTO_BUFFER struct buffer literal = { 0 };
	AUTO_BUFFER struct buffer pattern = { 0 };
	if (!is_path) {
		buffer_printf(&literal, "%s/", directory);
		for (const char *at = buffer_text(&literal); *at; at++)
			buffer_printf(&pattern, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
	}
	buffer_put_text(&literal, name);
	buffer_put_text(&pattern, name);

	string_id id;
	if (!strpbrk(name, "*?[") || access(buffer_text(&literal), F_OK) == 0)
		return string_pool_add(names, name, &id);

	CLEANUP(globfree) glob_t found = { 0 };
	int status = glob(buffer_text(&pattern), GLOB_MARK, NULL, &found);
	TRY_ALLOC(status != GLOB_NOSPACE && !pattern.failed && !literal.failed);
	bool has_match = false;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i];
		if (text_ends_with(path, "/"))
			continue;
		has_match = true;
		TRY(string_pool_add(names, is_path ? path : text_base_name(path), &id));
	}
	/* Opening it will fail, and say why. */
	return has_match ? NULL : string_pool_add(names, name, &id);
}

/* A day of rotated sessions is slow to read, and their names and times of change rule most out. */
static bool may_overlap(const struct selection *selection, const char *name, uint64_t started)
{
	AUTO_BUFFER struct buffer path = { 0 };
	struct stat status;

	if (wall_range_compare(&selection->wall, started - MAX_SAMPLE_DELAY) > 0)
		return false;
	buffer_printf(&path, "%s/%s", selection_directory(selection), name);
	return !file_stat_regular(buffer_text(&path), &status) ||
	       wall_range_compare(&selection->wall, clock_nanoseconds(status.st_mtim) + SECOND) >=
		       0;
}

/* The header and the first chunk's checksum, which depends on when the recording began. */
struct fingerprint {
	uint8_t bytes[SESSION_HEADER_SIZE + CHUNK_HEADER_SIZE];
};

/* All zeroes if the session cannot be read. */
static struct fingerprint read_fingerprint(const struct selection *selection, const char *name)
{
	struct fingerprint fingerprint = { 0 };
	AUTO_BUFFER struct buffer path = { 0 };
	AUTO_CLOSE int fd = -1;

	error_destroy(session_open(selection_directory(selection), name, &path, &fd));
	file_read_at(fd, fingerprint.bytes, sizeof(fingerprint.bytes), 0);
	return fingerprint;
}

/* `current` is normally the newest rotated session, but a later recording may have replaced it. */
static bool has_other_current(const struct selection *selection, const char *newest)
{
	struct fingerprint current = read_fingerprint(selection, SESSION_CURRENT);
	struct fingerprint rotated = read_fingerprint(selection, newest);

	return current.bytes[0] && memcmp(&current, &rotated, sizeof(current)) != 0;
}

/*
 * Lists the rotated sessions that may hold the selected time. If none does, the oldest and the
 * newest stand in, so that the error can say what time there is.
 */
static struct error *list_rotated(const struct selection *selection, struct string_pool *names)
{
	CLEANUP(string_pool_deinit) struct string_pool all = { 0 };
	const char *oldest = NULL;
	const char *newest = NULL;
	string_id id = 0;

	TRY(expand_session(selection_directory(selection), "*Z", &all));
	FOR_EACH(name, &all.strings) {
		uint64_t started;
		if (!rotation_parse_name(name->text, &started))
			continue;
		oldest = oldest ? oldest : name->text;
		newest = name->text;
		if (may_overlap(selection, name->text, started))
			TRY(string_pool_add(names, name->text, &id));
	}
	if (oldest && !id) {
		TRY(string_pool_add(names, oldest, &id));
		TRY(string_pool_add(names, newest, &id));
	}
	if (newest && !has_other_current(selection, newest))
		return NULL;
	return string_pool_add(names, SESSION_CURRENT, &id);
}

static struct error *list_default(const struct selection *selection, struct string_pool *names)
{
	if (!selection->archived_sessions && wall_range_is_given(&selection->wall))
		return list_rotated(selection, names);
	return expand_session(selection_directory(selection),
			      selection->archived_sessions ? "*" : SESSION_CURRENT, names);
}

static bool is_excluded(const struct selection *selection, const char *session)
{
	FOR_EACH(pattern, &selection->specifications[SPEC_SESSION_EXCLUDE].words.strings) {
		const char *name = strchr(pattern->text, '/') ? session : text_base_name(session);
		if (pattern_matches(pattern->text, name))
			return true;
	}
	return false;
}

struct error *sessions_list(const struct selection *selection, struct string_pool *names)
{
	const struct word_list *wanted = &selection->specifications[SPEC_SESSION];
	const char *directory = selection_directory(selection);
	CLEANUP(string_pool_deinit) struct string_pool found = { 0 };

	if (!word_list_count(wanted))
		TRY(list_default(selection, &found));
	FOR_EACH(name, &wanted->words.strings)
		TRY(expand_session(directory, name->text, &found));

	string_id id = 0;
	FOR_EACH(name, &found.strings) {
		if (!is_excluded(selection, name->text))
			TRY(string_pool_add(names, name->text, &id));
	}
	if (id)
		return NULL;
	bool has_only_current = !word_list_count(wanted) && !selection->archived_sessions;
	return error_hint(error_new("session-exclude: leaves no session"), "exclude less%s",
			  has_only_current ? ", or start from all sessions with 'session:*'" : "");
}

// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/sessions.h"

#include <glob.h>
#include <unistd.h>

#include "libbase/text.h"
#include "libsession/directory.h"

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
		TRY(expand_session(directory, selection->archived_sessions ? "*" : SESSION_CURRENT,
				   &found));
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

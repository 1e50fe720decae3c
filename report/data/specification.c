// SPDX-License-Identifier: GPL-3.0-or-later
/* Reads profile specifications into a selection. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "libbase/file.h"
#include "libbase/message.h"
#include "libbase/suggestions.h"
#include "libbase/text.h"
#include "libsession/directory.h"
#include "report/data/selection.h"
#include "report/data/wall_time.h"
#include "report/debug/archive_layout.h"

static const char *const tags[SPEC_KINDS] = {
	[SPEC_ARCHIVE] = "archive:",
	[SPEC_SESSION] = "session:",
	[SPEC_SESSION_EXCLUDE] = "session-exclude:",
	[SPEC_IMAGE] = "image:",
	[SPEC_IMAGE_EXCLUDE] = "image-exclude:",
	[SPEC_LIB_IMAGE] = "lib-image:",
	[SPEC_LIB_IMAGE_EXCLUDE] = "lib-image-exclude:",
	[SPEC_EVENT] = "event:",
	[SPEC_COUNT] = "count:",
	[SPEC_UNIT_MASK] = "unit-mask:",
	[SPEC_CPU] = "cpu:",
	[SPEC_TGID] = "tgid:",
	[SPEC_TID] = "tid:",
	[SPEC_CGROUP] = "cgroup:",
	[SPEC_STATE] = "state:",
	[SPEC_COMM] = "comm:",
	[SPEC_USER] = "user:",
};

const char *specification_tag(enum specification kind)
{
	return tags[kind];
}

bool number_range_parse(const char *text, struct number_range *range)
{
	*range = (struct number_range){ 0, UINT64_MAX };
	if (strcmp(text, "all") == 0)
		return true;
	if (!text_scan_u64(&text, 0, &range->first))
		return false;
	range->last = range->first;
	return !*text || (*text == '-' && text_to_u64(text + 1, 0, &range->last) &&
			  range->first <= range->last);
}

static struct error *check_numbers(const struct word_list *list, const char *tag)
{
	FOR_EACH(word, &list->words.strings) {
		struct number_range range;
		if (!number_range_parse(word->text, &range))
			return error_usage("%s takes numbers, ranges such as 2-5, or all, not '%s'",
					   tag, word->text);
	}
	return NULL;
}

static struct error *check_states(const struct word_list *list)
{
	FOR_EACH(word, &list->words.strings) {
		enum run_state state;
		TRY(run_state_parse(word->text, &state));
	}
	return NULL;
}

const char *selection_archive(const struct selection *selection)
{
	const struct word_list *list = &selection->specifications[SPEC_ARCHIVE];
	return word_list_count(list) ? list->words.strings.items[0].text : NULL;
}

/* The argument is a single path, so it is not split at commas. */
static struct error *take_archive(struct selection *selection, const char *path)
{
	if (!*path)
		return error_usage("archive: takes the directory that 'hotbin archive' made");
	if (selection_archive(selection))
		return error_hint(error_usage("archive: can be given only once"),
				  "'hotbin report { archive:A } { archive:B }' compares two");

	AUTO_BUFFER struct buffer sessions = { 0 };
	buffer_printf(&sessions, "%s/" ARCHIVE_SESSIONS, path);
	selection->archived_sessions = strdup(buffer_text(&sessions));
	TRY_ALLOC(selection->archived_sessions && !sessions.failed);
	if (access(selection->archived_sessions, R_OK | X_OK) < 0)
		return error_hint(error_errno(errno, "cannot read %s as an archive", path),
				  "'hotbin archive -o DIR' makes one; for a session directory, "
				  "use --session-dir");
	string_id id;
	return string_pool_add(&selection->specifications[SPEC_ARCHIVE].words, path, &id);
}

static struct error *take_list(struct selection *selection, enum specification kind,
			       const char *text)
{
	if (kind == SPEC_ARCHIVE)
		return take_archive(selection, text);

	struct word_list *list = &selection->specifications[kind];
	TRY(comma_list_parse(&list->words, tags[kind], text));
	if (kind == SPEC_STATE)
		return check_states(list);
	bool is_numeric =
		kind == SPEC_COUNT || kind == SPEC_CPU || kind == SPEC_TGID || kind == SPEC_TID;
	return is_numeric ? check_numbers(list, tags[kind]) : NULL;
}

static struct error *refuse_tag(const char *text, size_t length)
{
	AUTO_FREE char *tag = strndup(text, length);
	TRY_ALLOC(tag);
	struct suggestions suggestions = { .wanted = strcmp(tag, "pid:") == 0 ? tags[SPEC_TGID]
									      : tag };
	for (size_t kind = 0; kind < SPEC_KINDS; kind++)
		suggestions_add_candidate(&suggestions, tags[kind]);

	struct error *err = error_usage("'%s' is not a profile specification", text);
	return suggestions_add_hint(&suggestions,
				    error_hint(err,
					       "'man hotbin-specifications' lists them; for "
					       "an image of this name, write image:%s",
					       text));
}

struct error *selection_check_misplaced(const struct selection *selection, const char *path)
{
	if (selection->directory)
		return NULL;
	struct stat status;
	AUTO_CLOSE int directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO_CLOSE int fd =
		directory < 0 ? -1 : file_open_regular(directory, SESSION_CURRENT, &status);
	if (fd < 0 || !is_session_file(fd))
		return NULL;

	AUTO_BUFFER struct buffer word = { 0 };
	text_shell_quote(&word, path);
	return error_hint(error_usage("'%s' is a session directory", path),
			  "name it with --session-dir=%s, which has no short form here",
			  buffer_text(&word));
}

struct error *selection_take_specification(struct selection *selection, const char *text)
{
	for (enum specification kind = 0; kind < SPEC_KINDS; kind++) {
		if (text_starts_with(text, tags[kind]))
			return take_list(selection, kind, text + strlen(tags[kind]));
	}
	if (strcmp(text, "{") == 0 || strcmp(text, "}") == 0)
		return error_usage("'%s' belongs to a comparison, which cannot be made here", text);

	size_t length = strcspn(text, ":/.[*");
	if (text[length] == ':')
		return refuse_tag(text, length + 1);
	TRY(selection_check_misplaced(selection, text));
	return take_list(selection, SPEC_IMAGE, text);
}

struct error *selection_take_operands(struct selection *selection, const struct command_line *line)
{
	for (size_t i = 0; i < line->operand_count; i++)
		TRY(selection_take_specification(selection, line->operands[i]));

	/* Under OProfile's names there always is a --session-dir, since their default differs. */
	if (selection->directory && selection->archived_sessions && !selection->acts_as_oprofile)
		message("--session-dir has no effect: the sessions are those of archive:");
	return NULL;
}

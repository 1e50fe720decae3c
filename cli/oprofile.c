// SPDX-License-Identifier: GPL-3.0-or-later
#include "cli/oprofile.h"

#include <unistd.h>

#include "cli/oprofile_tools.h"
#include "libbase/text.h"

#define LOCAL_DIRECTORY "oprofile_data"
#define SYSTEM_DIRECTORY "/var/lib/oprofile"

struct translator {
	const struct oprofile_tool *tool;
	const struct oprofile_flag *tables[4]; /* in order of precedence; ends with NULL */
	char *const *next;		       /* the words that are left */
	struct translation *out;
};

void translation_deinit(struct translation *translation)
{
	vector_deinit(&translation->words);
	string_pool_deinit(&translation->texts);
}

const struct oprofile_tool *oprofile_find(const char *name)
{
	for (const struct oprofile_tool *tool = oprofile_tools; tool->name; tool++) {
		if (strcmp(name, tool->name) == 0)
			return tool;
	}
	return NULL;
}

static struct error *put_copy(struct translation *out, const void *text, size_t length)
{
	string_id id;
	TRY(string_pool_add_bytes(&out->texts, text, length, &id));
	return vector_push(&out->words, string_pool_text(&out->texts, id));
}

static struct error *put_option(struct translation *out, const char *dashes, const char *name)
{
	AUTO_BUFFER struct buffer word = { 0 };
	buffer_printf(&word, "%s%s", dashes, name);
	TRY(buffer_check(&word));
	return put_copy(out, word.bytes.items, word.bytes.count);
}

static struct error *put_words(struct translation *out, const char *words)
{
	while (*words) {
		size_t length = strcspn(words, " ");
		TRY(put_copy(out, words, length));
		words += length + strspn(words + length, " ");
	}
	return NULL;
}

/* `argument` is NULL unless it was part of the flag's own word. */
static struct error *put_flag(struct translator *translator, const struct oprofile_flag *flag,
			      const char *argument)
{
	const char *tool = translator->tool->name;
	struct translation *out = translator->out;

	if (flag->open_error)
		return error_usage("%s --%s is not supported: %s", tool, flag->name,
				   flag->open_error);
	if (flag->argument == BARE && argument)
		return error_usage("%s --%s takes no argument", tool, flag->name);
	if (flag->argument != BARE && !argument) {
		if (!*translator->next)
			return error_usage("%s --%s needs an argument", tool, flag->name);
		argument = *translator->next++;
	}
	TRY(flag->ours ? put_words(out, flag->ours) : put_option(out, "--", flag->name));
	return flag->argument == PASSED ? vector_push(&out->words, argument) : NULL;
}

#define FOR_EACH_FLAG(flag, translator)                                                           \
	for (const struct oprofile_flag *const *table_ = (translator)->tables; *table_; table_++) \
		for (const struct oprofile_flag *flag = *table_; (flag)->name; (flag)++)

static const struct oprofile_flag *find_name(const struct translator *translator, const char *name,
					     size_t length)
{
	const struct oprofile_flag *abbreviated = NULL;
	bool may_abbreviate = translator->tool->traits & WRAPS_COMMAND;

	FOR_EACH_FLAG(flag, translator) {
		if (strncmp(flag->name, name, length) != 0)
			continue;
		if (!flag->name[length])
			return flag;
		if (abbreviated && strcmp(abbreviated->name, flag->name) != 0)
			may_abbreviate = false;
		abbreviated = flag;
	}
	return may_abbreviate ? abbreviated : NULL;
}

static const struct oprofile_flag *find_letter(const struct translator *translator, char letter)
{
	FOR_EACH_FLAG(flag, translator) {
		if (flag->letter == letter)
			return flag;
	}
	return NULL;
}

/*
 * An option of hotbin's own may have its argument in the next word, which then must not pass for
 * the start of the command. These are the ones that have none.
 */
static struct error *pass_argument(struct translator *translator, const char *option)
{
	static const char *const bare[] = { "--jit", "--json", "--trace" };

	for (size_t i = 0; i < ARRAY_COUNT(bare); i++) {
		if (strcmp(option, bare[i]) == 0)
			return NULL;
	}
	if (!*translator->next || **translator->next == '-')
		return NULL;
	return vector_push(&translator->out->words, *translator->next++);
}

static struct error *translate_name(struct translator *translator, const char *word)
{
	const char *name = word + strlen("--");
	size_t length = strcspn(name, "=");

	const struct oprofile_flag *flag = find_name(translator, name, length);
	if (flag)
		return put_flag(translator, flag, name[length] ? &name[length + 1] : NULL);
	TRY(vector_push(&translator->out->words, word));
	return name[length] ? NULL : pass_argument(translator, word);
}

static struct error *translate_letters(struct translator *translator, const char *word)
{
	for (const char *letter = word + 1; *letter; letter++) {
		/* A comparison's closing brace may touch its last option, as in "{ -x}". */
		if (*letter == '}')
			return vector_push(&translator->out->words, letter);
		const struct oprofile_flag *flag = find_letter(translator, *letter);
		if (!flag) {
			TRY(put_option(translator->out, "-", letter));
			return letter[1] ? NULL : pass_argument(translator, word);
		}
		if (flag->argument != BARE && letter[1])
			return put_flag(translator, flag, &letter[letter[1] == '=' ? 2 : 1]);
		TRY(put_flag(translator, flag, NULL));
	}
	return NULL;
}

/* It comes first, so that a --session-dir of the user's overrides it. */
static struct error *put_directory(const struct oprofile_tool *tool, struct translation *out)
{
	if (!(tool->traits & (READS_SESSION | WRITES_SESSION)))
		return NULL;
	bool falls_back = tool->traits & READS_SESSION && access(LOCAL_DIRECTORY, F_OK) < 0 &&
			  access(SYSTEM_DIRECTORY "/current", F_OK) == 0;
	return vector_push(&out->words, falls_back ? "--session-dir=" SYSTEM_DIRECTORY
						   : "--session-dir=" LOCAL_DIRECTORY);
}

struct error *oprofile_translate(const struct oprofile_tool *tool, char *const *argv,
				 struct translation *translation)
{
	struct translator translator = {
		.tool = tool,
		.tables = { tool->flags, oprofile_common_flags,
			    tool->traits & READS_SESSION ? oprofile_reader_flags : NULL },
		.next = argv + 1,
		.out = translation,
	};
	TRY(vector_push(&translation->words, argv[0]));
	TRY(put_words(translation, tool->command));
	TRY(put_directory(tool, translation));
	if (tool->traits & READS_SESSION)
		TRY(vector_push(&translation->words, "--as-oprofile"));

	for (bool in_options = true; *translator.next;) {
		const char *word = *translator.next++;
		bool is_operand = word[0] != '-' || !word[1];
		if (strcmp(word, "--") == 0 || (is_operand && tool->traits & WRAPS_COMMAND))
			in_options = false;

		if (!in_options || is_operand)
			TRY(vector_push(&translation->words, word));
		else if (word[1] == '-')
			TRY(translate_name(&translator, word));
		else
			TRY(translate_letters(&translator, word));
	}
	return vector_push(&translation->words, NULL);
}

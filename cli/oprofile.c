// SPDX-License-Identifier: GPL-3.0-or-later
#include "cli/oprofile.h"

#include <unistd.h>

#include "cli/oprofile_tools.h"
#include "libbase/oprofile_names.h"
#include "libbase/text.h"

#define LOCAL_DIRECTORY "oprofile_data"
#define SYSTEM_DIRECTORY "/var/lib/oprofile"

/*
 * popt parses the command line with a table that is built from the tool's flags. Each option's
 * `val` is one more than the index of its flag.
 */
struct translator {
	const struct oprofile_tool *tool;
	VECTOR(struct oprofile_flag) flags; /* in order of precedence */
	VECTOR(struct poptOption) options;
	poptContext context;
	struct translation *out;
};

static void translator_deinit(struct translator *translator)
{
	poptFreeContext(translator->context);
	vector_deinit(&translator->options);
	vector_deinit(&translator->flags);
}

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

static struct error *add_option(struct translator *translator, size_t index, const char *name,
				char letter)
{
	bool has_argument = translator->flags.items[index].argument != NO_ARG;
	struct poptOption option = { .longName = name,
				     .shortName = letter,
				     .argInfo = has_argument ? POPT_ARG_STRING : POPT_ARG_NONE,
				     .val = (int)index + 1 };
	return vector_push(&translator->options, option);
}

static struct error *add_flag(struct translator *translator, struct oprofile_flag flag)
{
	TRY(vector_push(&translator->flags, flag));
	return add_option(translator, translator->flags.count - 1, flag.name, flag.letter);
}

static struct error *add_flags(struct translator *translator, const struct oprofile_flag *flags)
{
	for (; flags->name; flags++)
		TRY(add_flag(translator, *flags));
	return NULL;
}

static bool is_ambiguous(const struct translator *translator, const char *name, size_t length)
{
	FOR_EACH(other, &translator->flags) {
		if (strncmp(other->name, name, length) == 0 && strcmp(other->name, name) != 0)
			return true;
	}
	return false;
}

/* popt knows no abbreviations, so each unambiguous prefix becomes an option of its own. */
static struct error *add_abbreviations(struct translator *translator)
{
	struct string_pool *texts = &translator->out->texts;

	for (size_t i = 0; i < translator->flags.count; i++) {
		const char *name = translator->flags.items[i].name;
		for (size_t length = 1; name[length]; length++) {
			if (is_ambiguous(translator, name, length))
				continue;
			string_id prefix;
			TRY(string_pool_add_bytes(texts, name, length, &prefix));
			TRY(add_option(translator, i, string_pool_text(texts, prefix), 0));
		}
	}
	return NULL;
}

static struct error *add_own_options(struct translator *translator)
{
	for (const struct poptOption *own = translator->tool->own_options; own->longName; own++) {
		bool has_argument = (own->argInfo & POPT_ARG_MASK) != POPT_ARG_NONE;
		struct oprofile_flag flag = { .name = own->longName,
					      .letter = own->shortName,
					      .argument = has_argument ? ARG_FORWARDED : NO_ARG };
		TRY(add_flag(translator, flag));
	}
	return NULL;
}

static struct error *build_table(struct translator *translator)
{
	const struct oprofile_tool *tool = translator->tool;

	TRY(add_flags(translator, tool->flags));
	TRY(add_flags(translator, oprofile_common_flags));
	if (tool->traits & READS_SESSION)
		TRY(add_flags(translator, oprofile_reader_flags));
	if (tool->traits & WRAPS_COMMAND) {
		/* In this order, a new option of hotbin's cannot make an abbreviation ambiguous. */
		TRY(add_abbreviations(translator));
		TRY(add_own_options(translator));
	}
	struct poptOption end = POPT_TABLEEND;
	return vector_push(&translator->options, end);
}

/* Appends hotbin's spelling of the flag that popt has just read. */
static struct error *put_flag(struct translator *translator, const struct oprofile_flag *flag)
{
	struct translation *out = translator->out;
	AUTO_FREE char *argument = poptGetOptArg(translator->context);

	if (flag->why_unsupported)
		return error_usage("%s --%s is not supported: %s", translator->tool->name,
				   flag->name, flag->why_unsupported);
	TRY(flag->replacement ? put_words(out, flag->replacement)
			      : put_option(out, "--", flag->name));
	if (flag->argument != ARG_FORWARDED)
		return NULL;
	TRY_ALLOC(argument);
	return put_copy(out, argument, strlen(argument));
}

/*
 * Appends an option that is not in the table, for the subcommand to parse. If `word` is a group of
 * letters, as in "-aMintel", the first `known_letters` of them have been translated already.
 */
static struct error *put_unknown(struct translation *out, const char *word, size_t known_letters)
{
	const char *rest = word + 1 + known_letters;

	/* A comparison's closing brace may touch its last option, as in "{ -x}". */
	return put_option(out, *rest == '}' ? "" : "-", rest);
}

/* Translates words up to "--" or the start of a wrapped command, and moves *words to there. */
static struct error *translate_options(struct translator *translator, const char ***words)
{
	const char **argv = *words;
	int argc = 0;
	while (argv[argc])
		argc++;
	if (argc == 0)
		return NULL;

	poptContext context = poptGetContext(NULL, argc, argv, translator->options.items,
					     POPT_CONTEXT_KEEP_FIRST | POPT_CONTEXT_ARG_OPTS);
	translator->context = context;
	TRY_ALLOC(context);

	size_t options_in_word = 0;
	for (int key; (key = poptGetNextOpt(context)) != -1;) {
		/* Key 0 is an operand. popt skips a "--" before it, so *words is still there. */
		if (key == 0 &&
		    (translator->tool->traits & WRAPS_COMMAND || strcmp(**words, "--") == 0))
			break;

		/* Despite its name, this returns the last word that popt has taken from argv. */
		const char *word = poptBadOption(context, POPT_BADOPTION_NOALIAS);
		if (*words == argv || word != (*words)[-1]) {
			options_in_word = 0;
			while (*(*words)++ != word)
				continue;
		}
		if (key > 0) {
			TRY(put_flag(translator, &translator->flags.items[key - 1]));
			options_in_word++;
		} else if (key == 0) {
			free(poptGetOptArg(context));
			TRY(vector_push(&translator->out->words, word));
		} else if (key == POPT_ERROR_BADOPT) {
			TRY(put_unknown(translator->out, word, options_in_word));
		} else {
			return error_usage("%s %s: %s", translator->tool->name, word,
					   poptStrerror(key));
		}
	}
	return NULL;
}

/* Appends the default session directory. The user's --session-dir comes later, and overrides it. */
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
	CLEANUP(translator_deinit)
	struct translator translator = { .tool = tool, .out = translation };
	TRY(build_table(&translator));

	TRY(vector_push(&translation->words, argv[0]));
	TRY(put_words(translation, oprofile_command(tool->name)));
	if (tool->default_option)
		TRY(vector_push(&translation->words, tool->default_option));
	TRY(put_directory(tool, translation));
	if (tool->traits & READS_SESSION)
		TRY(vector_push(&translation->words, "--as-oprofile"));

	const char **words = (const char **)argv + 1;
	TRY(translate_options(&translator, &words));
	for (; *words; words++)
		TRY(vector_push(&translation->words, *words));
	return vector_push(&translation->words, NULL);
}

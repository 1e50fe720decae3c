// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/compare/diff_args.h"

#include "libbase/text.h"

/* Set one of `key`, `letter` and `name`, and zero the others. */
struct option_query {
	int key;
	char letter;
	const char *name;
	size_t name_length;
};

static bool matches_query(const struct poptOption *option, struct option_query query)
{
	if (!query.name)
		return query.key ? option->val == query.key : option->shortName == query.letter;
	return option->longName && strlen(option->longName) == query.name_length &&
	       memcmp(option->longName, query.name, query.name_length) == 0;
}

static const struct poptOption *find_option(const struct poptOption *option,
					    struct option_query query)
{
	for (; option->longName || option->shortName || option->arg; option++) {
		if ((option->argInfo & POPT_ARG_MASK) == POPT_ARG_INCLUDE_TABLE) {
			const struct poptOption *found = find_option(option->arg, query);
			if (found)
				return found;
		} else if (matches_query(option, query)) {
			return option;
		}
	}
	return NULL;
}

const struct poptOption *option_with_key(const struct poptOption *table, int key)
{
	return find_option(table, (struct option_query){ .key = key });
}

/* The option that `text` begins with, or NULL. */
static const struct poptOption *leading_option(const struct poptOption *table, const char *text)
{
	if (text[0] != '-' || !text[1])
		return NULL;
	if (text[1] != '-')
		return find_option(table, (struct option_query){ .letter = text[1] });
	return find_option(table, (struct option_query){ .name = text + 2,
							 .name_length = strcspn(text + 2, "= }") });
}

static bool has_argument(const struct poptOption *option)
{
	return option && (option->argInfo & POPT_ARG_MASK) != POPT_ARG_NONE;
}

/* True for "--time" and "-xi", and false for "--time=1-2" and "-imain". */
static bool takes_next_word(const struct poptOption *table, const char *word)
{
	if (text_starts_with(word, "--"))
		return !strchr(word, '=') && has_argument(leading_option(table, word));
	for (const char *letter = word + 1; *letter; letter++) {
		if (has_argument(find_option(table, (struct option_query){ .letter = *letter })))
			return !letter[1];
	}
	return false;
}

struct splitter {
	struct diff_args *args;
	const struct poptOption *table;
	struct arg_group *group; /* where the next word goes */
	size_t opened_pairs;
	bool expects_argument;
	bool options_ended; /* by "--" */
};

static bool is_inside(const struct splitter *splitter)
{
	return splitter->group != &splitter->args->outside;
}

static bool is_option_next(const struct splitter *splitter, const char *text)
{
	return splitter->expects_argument ||
	       (!splitter->options_ended && text[0] == '-' && text[1]);
}

static struct error *brace_error(const char *fault)
{
	return error_hint(error_usage("%s", fault),
			  "write a comparison as '{ session:previous } { session:current }'");
}

static struct error *take_brace(struct splitter *splitter, char brace)
{
	struct diff_args *args = splitter->args;

	args->has_braces = true;
	splitter->expects_argument = false;
	if (is_inside(splitter) == (brace == '{'))
		return brace_error(brace == '{' ? "braces cannot be nested" : "a '}' has no '{'");
	if (brace == '{' && splitter->opened_pairs == SIDES)
		return brace_error("a comparison takes two pairs of braces");
	splitter->group = brace == '{' ? &args->inside[splitter->opened_pairs++] : &args->outside;
	return NULL;
}

static struct error *take_word(struct splitter *splitter, const char *text, size_t length)
{
	string_id id;
	TRY(string_pool_add_bytes(&splitter->args->words, text, length, &id));
	const char *word = string_pool_text(&splitter->args->words, id);

	if (!is_option_next(splitter, word))
		return vector_push(&splitter->group->operands, word);
	if (!splitter->expects_argument && strcmp(word, "--") == 0) {
		splitter->options_ended = true;
		return NULL;
	}
	splitter->expects_argument =
		!splitter->expects_argument && takes_next_word(splitter->table, word);
	return vector_push(&splitter->group->options, word);
}

/* A '}' in the middle of a word is part of that word. */
static bool is_closing_brace(const char *text)
{
	return text[0] == '}' && strchr("{} ", text[1]);
}

/* An option or its argument ends at a closing brace that it did not open. */
static size_t option_length(const char *text, bool ends_at_space)
{
	size_t length = 0;
	for (size_t depth = 0; text[length]; length++) {
		if (!depth &&
		    (is_closing_brace(&text[length]) || (ends_at_space && text[length] == ' ')))
			break;
		depth += text[length] == '{';
		depth -= depth && text[length] == '}';
	}
	return length;
}

/* A specification may hold spaces, so it ends only at a closing brace or before an option. */
static size_t specification_length(const struct splitter *splitter, const char *text)
{
	size_t length = 0;
	while (text[length] && !is_closing_brace(&text[length]) &&
	       !(text[length] == ' ' && leading_option(splitter->table, &text[length + 1])))
		length++;
	while (length && text[length - 1] == ' ')
		length--;
	return length;
}

/* Takes apart text that may hold braces, options and specifications. */
static struct error *split_text(struct splitter *splitter, const char *at)
{
	for (at += strspn(at, " "); *at; at += strspn(at, " ")) {
		if (*at == '}' || (*at == '{' && !splitter->expects_argument)) {
			TRY(take_brace(splitter, *at++));
			continue;
		}
		size_t length = is_option_next(splitter, at) ? option_length(at, true)
							     : specification_length(splitter, at);
		TRY(take_word(splitter, at, length));
		at += length;
	}
	return NULL;
}

static struct error *split_word(struct splitter *splitter, const char *word)
{
	bool is_option = is_option_next(splitter, word);

	if (!is_inside(splitter) && (is_option || !strspn(word, "{}")))
		return take_word(splitter, word, strlen(word));
	if (!is_option)
		return split_text(splitter, word);

	size_t length = option_length(word, false);
	if (length || !*word)
		TRY(take_word(splitter, word, length));
	return split_text(splitter, word + length);
}

struct error *diff_args_split(struct diff_args *args, const struct poptOption *table, int argc,
			      const char **argv)
{
	struct splitter splitter = { .args = args, .table = table, .group = &args->outside };

	TRY(vector_push(&args->outside.options, argv[0]));
	for (enum side side = 0; side < SIDES; side++)
		TRY(vector_push(&args->inside[side].options, argv[0]));
	for (int i = 1; i < argc; i++)
		TRY(split_word(&splitter, argv[i]));

	if (is_inside(&splitter))
		return brace_error("a '{' has no '}'");
	if (args->has_braces && splitter.opened_pairs != SIDES)
		return brace_error("a comparison takes two pairs of braces");
	return NULL;
}

static void arg_group_deinit(struct arg_group *group)
{
	vector_deinit(&group->options);
	vector_deinit(&group->operands);
}

void diff_args_deinit(struct diff_args *args)
{
	arg_group_deinit(&args->outside);
	for (enum side side = 0; side < SIDES; side++)
		arg_group_deinit(&args->inside[side]);
	string_pool_deinit(&args->words);
}

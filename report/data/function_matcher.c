// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/function_matcher.h"

#include "libbase/suggestions.h"

enum pattern_state {
	PATTERN_UNMATCHED,
	PATTERN_MATCHED,
	PATTERN_RETIRED,
};

enum function_verdict {
	FUNCTION_UNTESTED,
	FUNCTION_DIFFERS,
	FUNCTION_MATCHES,
};

struct error *function_matcher_init(struct function_matcher *matcher, struct dataset *data,
				    const struct word_list *patterns, const char *frame_option)
{
	*matcher = (struct function_matcher){
		.data = data,
		.patterns = patterns,
		.frame_option = frame_option,
		.pattern_states = calloc(word_list_count(patterns) + 1, sizeof(uint8_t)),
	};
	TRY_ALLOC(matcher->pattern_states);
	return NULL;
}

void function_matcher_deinit(struct function_matcher *matcher)
{
	free(matcher->pattern_states);
	vector_deinit(&matcher->verdicts);
}

static const char *pattern_at(const struct function_matcher *matcher, size_t index)
{
	return matcher->patterns->words.strings.items[index].text;
}

static enum function_verdict try_patterns(struct function_matcher *matcher, function_id id)
{
	const struct function *function = names_function(&matcher->data->names, id);
	__auto_type matches =
		matcher->frame_option ? pattern_matches_frame : pattern_matches_function;
	enum function_verdict verdict = FUNCTION_DIFFERS;

	for (size_t i = 0; i < word_list_count(matcher->patterns); i++) {
		if (matcher->pattern_states[i] != PATTERN_RETIRED &&
		    matches(pattern_at(matcher, i), function)) {
			matcher->pattern_states[i] = PATTERN_MATCHED;
			verdict = FUNCTION_MATCHES;
		}
	}
	return verdict;
}

struct error *function_matcher_test(struct function_matcher *matcher, function_id id, bool *matches)
{
	while (matcher->verdicts.count <= id)
		TRY(vector_push(&matcher->verdicts, FUNCTION_UNTESTED));

	uint8_t *verdict = &matcher->verdicts.items[id];
	if (*verdict == FUNCTION_UNTESTED)
		*verdict = (uint8_t)try_patterns(matcher, id);
	*matches |= *verdict == FUNCTION_MATCHES;
	return NULL;
}

struct error *function_matcher_test_frame(struct function_matcher *matcher, frame_id frame,
					  bool *matches)
{
	struct function_chain chain;
	TRY(names_expand(&matcher->data->names, frame, &chain));
	FOR_EACH(function, &chain)
		TRY(function_matcher_test(matcher, *function, matches));
	return NULL;
}

struct error *function_matcher_test_stacks(struct function_matcher *matcher, bool **matches)
{
	const struct profile *profile = &matcher->data->profile;
	TRY_ALLOC(*matches = calloc(profile->nodes.count, sizeof(bool)));

	for (node_id id = 1; id < profile->nodes.count; id++) {
		const struct profile_node *node = &profile->nodes.items[id];
		(*matches)[id] = (*matches)[node->caller];
		TRY(function_matcher_test_frame(matcher, node->frame, &(*matches)[id]));
	}
	return NULL;
}

struct error *function_matcher_test_truncation(struct function_matcher *matcher,
					       const struct sample_key *site, bool *matches)
{
	if (!dataset_is_truncated(matcher->data, site))
		return NULL;

	function_id truncated;
	TRY(names_truncated(&matcher->data->names, &truncated));
	return function_matcher_test(matcher, truncated, matches);
}

size_t function_matcher_misses(const struct function_matcher *matcher)
{
	size_t misses = 0;
	for (size_t i = 0; i < word_list_count(matcher->patterns); i++)
		misses += matcher->pattern_states[i] == PATTERN_UNMATCHED;
	return misses;
}

void function_matcher_retire_matched(struct function_matcher *matcher)
{
	for (size_t i = 0; i < word_list_count(matcher->patterns); i++) {
		if (matcher->pattern_states[i] == PATTERN_MATCHED)
			matcher->pattern_states[i] = PATTERN_RETIRED;
	}

	/* The functions that matched were tested with the retired patterns. */
	FOR_EACH(verdict, &matcher->verdicts) {
		if (*verdict == FUNCTION_MATCHES)
			*verdict = FUNCTION_UNTESTED;
	}
}

static bool matches_hidden_function(const struct names *names, const char *pattern)
{
	FOR_EACH(function, &names->functions) {
		if (function->is_hidden && pattern_matches_function(pattern, function))
			return true;
	}
	return false;
}

static struct error *add_listing_hint(const struct function_matcher *matcher, const char *pattern,
				      struct error *err)
{
	const struct dataset *data = matcher->data;
	if (matcher->frame_option && !dataset_has_stacks(data))
		return error_hint(err, "the session has no call stacks, and so no callers and no "
				       "frames of an interpreted language: record with -g");

	if (!matcher->frame_option && data->selection->scope == SCOPE_LEAF &&
	    data->interpreter_contexts)
		return error_hint(err, "'hotbin report --inclusive' lists them; for one that only "
				       "calls others, use --focus");

	bool matches_callers = matcher->frame_option || data->selection->scope != SCOPE_LEAF;
	const char *view = matches_callers && dataset_has_stacks(data) ? "--inclusive" : "-l";
	if (strchr(pattern, '*'))
		return error_hint(err, "'hotbin report %s' lists them", view);
	return error_hint(err,
			  "'hotbin report %s' lists them, and a glob such as '*%s*' matches a part "
			  "of a name",
			  view, pattern);
}

/* Collects the names of the tested functions, without parameters unless the pattern has some. */
static struct error *list_candidates(const struct function_matcher *matcher, const char *pattern,
				     struct string_pool *candidates)
{
	for (function_id id = 0; id < matcher->verdicts.count; id++) {
		if (matcher->verdicts.items[id] == FUNCTION_UNTESTED)
			continue;
		const struct function *function = names_function(&matcher->data->names, id);
		const char *name = function->bare_name ?: function->label;
		size_t length = strchr(pattern, '(') ? 0 : strcspn(name, "(");
		string_id added;
		TRY(string_pool_add_bytes(candidates, name, length ?: strlen(name), &added));
	}
	return NULL;
}

static struct error *explain_miss(const struct function_matcher *matcher, const char *pattern)
{
	if (!matcher->frame_option && matches_hidden_function(&matcher->data->names, pattern))
		return error_hint(error_new("'%s' matches only frames that are dropped", pattern),
				  "--focus selects samples before any frame is dropped");

	CLEANUP(string_pool_deinit) struct string_pool candidates = { 0 };
	struct suggestions suggestions = { .wanted = pattern };
	TRY(list_candidates(matcher, pattern, &candidates));
	FOR_EACH(name, &candidates.strings)
		suggestions_add_candidate(&suggestions, name->text);

	struct error *err = error_new("no function with samples matches '%s'", pattern);
	err = suggestions_add_hint(&suggestions, add_listing_hint(matcher, pattern, err));
	return matcher->frame_option ? error_context(err, "%s", matcher->frame_option) : err;
}

struct error *function_matcher_check(const struct function_matcher *matcher, bool needs_match)
{
	size_t count = word_list_count(matcher->patterns);
	bool is_fatal = needs_match && function_matcher_misses(matcher) == count;

	for (size_t i = 0; i < count; i++) {
		if (matcher->pattern_states[i] != PATTERN_UNMATCHED)
			continue;
		struct error *err = explain_miss(matcher, pattern_at(matcher, i));
		if ((is_fatal && i + 1 == count) || err->kind == ERROR_NO_MEMORY)
			return err;
		selection_warn(matcher->data->selection, err);
	}
	return NULL;
}

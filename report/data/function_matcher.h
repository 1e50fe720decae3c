// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Matches functions against the patterns of one option, each function once. It remembers which
 * patterns have matched, so as to explain those that never did.
 */
#pragma once

#include "report/data/dataset.h"

/* All zeroes is valid for function_matcher_deinit(). */
struct function_matcher {
	struct dataset *data;
	const struct word_list *patterns;
	const char *frame_option;
	uint8_t *pattern_states;  /* by index: enum pattern_state */
	VECTOR(uint8_t) verdicts; /* by function id: enum function_verdict */
};

/* `frame_option` is such as "--focus", or NULL for a list of symbols. */
MUST_CHECK struct error *function_matcher_init(struct function_matcher *matcher,
					       struct dataset *data,
					       const struct word_list *patterns,
					       const char *frame_option);
void function_matcher_deinit(struct function_matcher *matcher);

/* Sets *matches if a pattern matches the function, and otherwise leaves it as it is. */
MUST_CHECK struct error *function_matcher_test(struct function_matcher *matcher, function_id id,
					       bool *matches);

/* The same for all the functions that a stack shows for the frame. */
MUST_CHECK struct error *function_matcher_test_frame(struct function_matcher *matcher,
						     frame_id frame, bool *matches);

/* Stores an array by node id, for the caller to free: whether a function of that stack matches. */
MUST_CHECK struct error *function_matcher_test_stacks(struct function_matcher *matcher,
						      bool **matches);

/* Like function_matcher_test(), for "[truncated]" if the sample is shown under it. */
MUST_CHECK struct error *function_matcher_test_truncation(struct function_matcher *matcher,
							  const struct sample_key *site,
							  bool *matches);

/* The number of patterns that have not matched so far. */
size_t function_matcher_misses(const struct function_matcher *matcher);

/* From now on, only those patterns are tried. */
void function_matcher_retire_matched(struct function_matcher *matcher);

/*
 * A pattern that matches nothing is probably mistyped. This warns of each, and suggests names among
 * the functions that were tested. If `needs_match` and all are such, the last is an error instead.
 */
MUST_CHECK struct error *function_matcher_check(const struct function_matcher *matcher,
						bool needs_match);

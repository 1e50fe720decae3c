// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/advice.h"

#include <inttypes.h>

#include "libbase/clock.h"
#include "report/platform/languages.h"

/* The most that `record --stack-size` gives. */
#define MAX_STACK_BYTES (60 * KIB)

static bool has_fixed_period(const struct dataset *data)
{
	const struct profile *profile = &data->profile;
	const struct profile_event *busiest = NULL;
	uint64_t max = 0;

	FOR_EACH_DEFINED(event, &profile->events) {
		event_id id = table_index(&profile->events, event);
		uint64_t taken =
			data->event_totals[id].samples + profile_event_stat(profile, id, STAT_LOST);
		if (!busiest || taken > max) {
			busiest = event;
			max = taken;
		}
	}
	return busiest && busiest->period;
}

const char *advice_lower_rate(const struct dataset *data)
{
	if (dataset_has_run_flag(data, RUN_IMPORTED))
		return has_fixed_period(data) ? "a higher -c for perf" : "a lower -F for perf";
	return has_fixed_period(data) ? "a longer period in -e" : "a lower --frequency";
}

const char *advice_higher_rate(const struct dataset *data)
{
	return has_fixed_period(data) ? "a shorter period in -e" : "a higher --frequency";
}

const char *advice_stack_cause(enum stack_end end)
{
	static const char *const causes[] = {
		[STACK_ABSENT] = "they were recorded without stacks",
		[STACK_COPY_ENDED] = "the stack was larger than its copy",
		[STACK_NO_RULE] = "code had no unwind data, and its frame could not be derived",
		[STACK_BAD_RULE] = "an unwind rule could not be followed",
		[STACK_UNMAPPED] = "a return address lay in no known mapping",
		[STACK_TOO_DEEP] = "the stack had more frames than the limit",
		[STACK_DROPPED] =
			"the collector fell behind, and kept the samples without their stacks",
		[STACK_NO_USER_STATE] =
			"the kernel gave no user registers, as during exec and exit",
		[STACK_CHAIN_BROKE] = "the chain of frame pointers broke",
		[STACK_JIT_NO_FP] = "generated code kept no frame pointers",
		[STACK_MAPPINGS_LOST] = "mapping records were lost, so the code was not known",
		[STACK_CHAIN_LIMIT] = "the stack was deeper than the kernel follows frame pointers",
		[STACK_RED_ZONE] = "a function kept its frame's address below the stack pointer",
		[STACK_OTHER_STACK] =
			"the callers were on another stack, which the kernel does not copy",
	};
	return end < ARRAY_COUNT(causes) && causes[end] ? causes[end]
							: "one that this version does not know";
}

/* The first run that has stacks, or one that is all zeroes. */
static const struct profile_run *run_with_stacks(const struct dataset *data)
{
	FOR_EACH_DEFINED(run, &data->profile.runs) {
		if (run->flags & RUN_STACKS)
			return run;
	}
	return data->profile.runs.items;
}

static const char *remedy_for_short_copy(const struct profile_run *run)
{
	if (run->flags & RUN_IMPORTED)
		return "record with perf's --call-graph dwarf,65528, or with 'hotbin record -g'";
	if (run->flags & RUN_UNWIND_FP)
		return "record without --unwind=fp";
	if (!run->stack_bytes)
		return "give all code on the stack frame pointers (" FRAME_POINTER_FLAGS "), or "
		       "raise --stack-size if 'record -V' shows under 61440 bytes";
	if (run->stack_bytes < MAX_STACK_BYTES)
		return "record with --stack-size=61440, or give all code on the stack frame "
		       "pointers (" FRAME_POINTER_FLAGS ")";
	return "give all code on the stack frame pointers (" FRAME_POINTER_FLAGS ")";
}

static const char *remedy_for_broken_chain(const struct profile_run *run)
{
	if (run->flags & RUN_IMPORTED)
		return "record with perf's --call-graph dwarf, or with 'hotbin record -g'";
	return remedy_for_short_copy(run);
}

static const char *remedy_for_generated_code(const struct profile_run *run)
{
	if (run->flags & (RUN_JIT | RUN_ATTACHED | RUN_IMPORTED))
		return "if the runtime can keep frame pointers, start it so, "
		       "as " JIT_FRAME_POINTER_EXAMPLE " does; its stubs may have none even then";
	return "record with --jit, or have the runtime keep frame pointers";
}

/* NULL where the advice for C applies. */
static const char *remedy_for_language(const struct language_advice *language,
				       const struct profile_run *run, enum stack_end end)
{
	if (!language->to_unwind)
		return NULL;
	switch (end) {
	case STACK_COPY_ENDED:
	case STACK_CHAIN_BROKE:
		if (run->flags & (RUN_IMPORTED | RUN_UNWIND_FP))
			return NULL;
		return run->stack_bytes && run->stack_bytes < MAX_STACK_BYTES
			       ? "record with --stack-size=61440"
			       : language->to_unwind;
	case STACK_NO_RULE:
	case STACK_BAD_RULE:
	case STACK_UNMAPPED:
		return language->to_unwind;
	case STACK_OTHER_STACK:
		return language->to_reach_other_stack;
	default:
		return NULL;
	}
}

static void put_remedy_for_code(struct buffer *out, const struct dataset *data, enum stack_end end,
				const struct profile_image *last)
{
	const char *path = profile_text(&data->profile, last->path);

	if (last->kind != IMAGE_FILE)
		buffer_printf(out, "most end in %s, where no option helps", path);
	else if (last->problem && !last->size)
		buffer_printf(out, "most end in %s, which could not be read", path);
	else if (end == STACK_NO_RULE)
		buffer_printf(out,
			      "most end in %s, so build that with unwind tables "
			      "(-fasynchronous-unwind-tables, or .cfi directives in assembly)",
			      path);
	else
		buffer_printf(
			out,
			"most end in %s, whose unwind data does not describe its stack there, "
			"as in hand-written assembly",
			path);
}

void advice_put_stack_remedy(struct buffer *out, const struct dataset *data, enum stack_end end,
			     const struct profile_image *last)
{
	const struct profile_run *run = run_with_stacks(data);
	const char *remedy = remedy_for_language(language_advice_for(last), run, end);

	if (remedy) {
		buffer_put_text(out, remedy);
		return;
	}
	switch (end) {
	case STACK_ABSENT:
		buffer_put_text(out, "record every run with -g");
		break;
	case STACK_COPY_ENDED:
		buffer_put_text(out, remedy_for_short_copy(run));
		break;
	case STACK_NO_RULE:
	case STACK_BAD_RULE:
	case STACK_UNMAPPED:
		put_remedy_for_code(out, data, end, last);
		break;
	case STACK_TOO_DEEP:
		buffer_put_text(out,
				"the innermost frames are kept: look among them for a recursion");
		break;
	case STACK_DROPPED:
		buffer_printf(out, "record with %s or a smaller --stack-size",
			      advice_lower_rate(data));
		break;
	case STACK_NO_USER_STATE:
		buffer_put_text(out, "nothing is lost, since there is no user stack at such times");
		break;
	case STACK_CHAIN_BROKE:
		buffer_put_text(out, remedy_for_broken_chain(run));
		break;
	case STACK_JIT_NO_FP:
		buffer_put_text(out, remedy_for_generated_code(run));
		break;
	case STACK_MAPPINGS_LOST:
		buffer_put_text(out, "the collector was held up or stopped, so record again");
		break;
	case STACK_CHAIN_LIMIT:
		buffer_printf(out,
			      "raise the sysctl kernel.perf_event_max_stack, which was %" PRIu32,
			      run->max_callchain);
		break;
	case STACK_RED_ZONE:
		buffer_printf(out,
			      "the kernel copies nothing there, so no option helps; most end in %s",
			      profile_text(&data->profile, last->path));
		break;
	case STACK_OTHER_STACK:
		buffer_put_text(out, "only frame pointers lead there, so give them to all code on "
				     "both stacks (" FRAME_POINTER_FLAGS ")");
		break;
	default:
		buffer_put_text(out, "read the session with the hotbin that recorded it");
		break;
	}
}

struct error *advice_explain_no_samples(const struct dataset *data)
{
	const uint64_t *stats = data->profile.stats;
	struct error *err = error_new("the session has no samples");

	if (data->live_sessions)
		return error_hint(err, "it is still being recorded: try again later");
	if (!dataset_is_complete(data))
		return error_hint(
			err,
			"it breaks off before the first: record again, or read another session");
	if (stats[STAT_FILTERED])
		return error_hint(err, "the filter kept none: record again with a wider --filter");
	if (stats[STAT_LOST])
		return error_hint(err, "all were lost: record again with %s",
				  advice_lower_rate(data));
	if (stats[STAT_IDLE])
		return error_hint(err, "the CPUs were idle throughout: record while there is work");
	return error_hint(
		err,
		"in %.3f s the event never reached its period, as when a program is brief or "
		"mostly waits: record for longer, or with %s",
		(double)stats[STAT_DURATION] / (double)SECOND, advice_higher_rate(data));
}

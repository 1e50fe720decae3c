// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/advice.h"

#include <inttypes.h>
#include <linux/perf_event.h>

#include "libbase/clock.h"
#include "report/data/wall_time.h"
#include "report/platform/languages.h"

/* The most that `record --stack-size` gives, with each capture. */
#define MAX_PERF_STACK_BYTES (60 * KIB)
#define MAX_BPF_STACK_BYTES (2 * MIB)

#define USE_BPF "record as root with --capture=bpf"
#define USE_FRAME_POINTERS "give all code on the stack frame pointers (" FRAME_POINTER_FLAGS ")"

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

static const char *higher_rate(const struct dataset *data)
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
		[STACK_NO_REGISTER] = "the frame pointer of a sleeping thread could not be read",
		[STACK_CODE_GONE] =
			("generated code could not be read before its process exited or "
			 "may have replaced it"),
		[STACK_IN_HEAP] = "a virtual thread had its other frames in the heap",
	};
	return end < ARRAY_COUNT(causes) && causes[end] ? causes[end]
							: "one that this version does not know";
}

/*
 * The run that advice about stacks is for, or one that is all zeroes. Where the captures differ,
 * perf's is the likelier to have lost a stack.
 */
static const struct profile_run *run_with_stacks(const struct dataset *data)
{
	const struct profile_run *found = data->profile.runs.items;

	FOR_EACH_DEFINED(run, &data->profile.runs) {
		if (!(run->flags & RUN_STACKS))
			continue;
		if (!(run->flags & RUN_BPF))
			return run;
		found = found->flags ? found : run;
	}
	return found;
}

/* Whether BPF capture could replace the run's. It is never used for tracepoints. */
static bool could_use_bpf(const struct dataset *data, const struct profile_run *run)
{
	FOR_EACH_DEFINED(event, &data->profile.events) {
		if (event->key.type == PERF_TYPE_TRACEPOINT)
			return false;
	}
	return !(run->flags & RUN_BPF);
}

/* NULL if the run is known to have had the largest size, or its size is unknown. */
static const char *larger_copy(const struct profile_run *run)
{
	if (!run->stack_bytes)
		return NULL;
	if (run->flags & RUN_BPF)
		return run->stack_bytes < MAX_BPF_STACK_BYTES ? "record with --stack-size=2097152"
							      : NULL;
	return run->stack_bytes < MAX_PERF_STACK_BYTES ? "record with --stack-size=61440" : NULL;
}

static void put_remedy_for_short_copy(struct buffer *out, const struct dataset *data,
				      const struct profile_run *run)
{
	if (run->flags & RUN_IMPORTED) {
		buffer_put_text(
			out,
			"record with perf's --call-graph dwarf,65528, or with 'hotbin record -g'");
		return;
	}
	if (run->flags & RUN_UNWIND_FP) {
		buffer_put_text(out, "record without --unwind=fp");
		return;
	}

	if (larger_copy(run))
		buffer_printf(out, "%s, or ", larger_copy(run));
	buffer_put_text(out, USE_FRAME_POINTERS);
	if (!run->stack_bytes)
		buffer_put_text(out,
				", or raise --stack-size if 'record -V' shows under 61440 bytes");
	if (could_use_bpf(data, run))
		buffer_put_text(out, ", or " USE_BPF ", which copies up to 2 MiB");
	else if ((run->flags & RUN_BPF) && !larger_copy(run))
		buffer_put_text(out,
				"; a thread's stack is copied up to 2 MiB, but another, such as a "
				"fiber's, only up to 60 KiB unless --stack-size is given");
}

static void put_remedy_for_red_zone(struct buffer *out, const struct dataset *data,
				    const struct profile_run *run, const struct profile_image *last)
{
	if (run->flags & RUN_BPF)
		buffer_put_text(out, "only the red zone is copied there, so no option helps");
	else if (!could_use_bpf(data, run))
		buffer_put_text(out, "the kernel copies nothing there, so no option helps");
	else if (run->flags & RUN_IMPORTED)
		buffer_put_text(out, "perf copies nothing there, so run 'hotbin record -g "
				     "--capture=bpf' as root");
	else
		buffer_put_text(out, "perf's copy has nothing from there, so " USE_BPF);
	buffer_printf(out, "; most end in %s", profile_text(&data->profile, last->path));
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
		return larger_copy(run) ? larger_copy(run) : language->to_unwind;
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
		put_remedy_for_short_copy(out, data, run);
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
		if (run->flags & RUN_IMPORTED)
			buffer_put_text(out, "record with perf's --call-graph dwarf, or with "
					     "'hotbin record -g'");
		else
			put_remedy_for_short_copy(out, data, run);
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
		put_remedy_for_red_zone(out, data, run, last);
		break;
	case STACK_OTHER_STACK:
		buffer_put_text(out, "only frame pointers lead there, so give them to all code on "
				     "both stacks (" FRAME_POINTER_FLAGS ")");
		break;
	case STACK_NO_REGISTER:
		buffer_put_text(out, run->flags & RUN_BPF
					     ? "this concerns only waits that had not ended when "
					       "they were recorded, so no option helps"
					     : USE_BPF);
		break;
	case STACK_CODE_GONE:
		buffer_put_text(out,
				run->flags & RUN_JIT
					? "only frame pointers lead past such code, so start the "
					  "runtime with them, as " JIT_FRAME_POINTER_EXAMPLE " does"
					: "a program that 'hotbin record --jit' starts publishes "
					  "its code in time");
		break;
	case STACK_IN_HEAP:
		buffer_put_text(
			out,
			"they return to the stack only as they are needed, so no option helps");
		break;
	default:
		buffer_put_text(out, "read the session with the hotbin that recorded it");
		break;
	}
}

static bool lacks_kernel_frames(const struct dataset *data)
{
	FOR_EACH_DEFINED(event, &data->profile.events) {
		if ((event->flags & (EVENT_WALL | EVENT_KERNEL)) == EVENT_WALL)
			return true;
	}
	return false;
}

void advice_put_no_stack_remedy(struct buffer *out, const struct dataset *data,
				const uint64_t by_state[RUN_STATES])
{
	bool has_bpf = run_with_stacks(data)->flags & RUN_BPF;
	const char *causes[RUN_STATES];
	size_t count = 0;

	if (!has_bpf && by_state[STATE_BLOCKED])
		causes[count++] = "only waits of over about 10 ms get a stack";
	if (!has_bpf && by_state[STATE_PREEMPTED])
		causes[count++] = "preempted time gets no stack";
	if (!has_bpf && by_state[STATE_RUNNING] && lacks_kernel_frames(data))
		causes[count++] = "running time in the kernel gets no stack";

	if (count) {
		buffer_put_text(out, "without BPF capture, ");
		for (size_t i = 0; i < count; i++)
			buffer_printf(out, "%s%s",
				      !i	      ? ""
				      : i + 1 < count ? ", "
						      : " and ",
				      causes[i]);
		buffer_put_text(out, "; to get these stacks, " USE_BPF);
	} else if (data->profile.stats[STAT_LOST]) {
		buffer_put_text(
			out, "its stacks were dropped, or threads ran for less than an interval; "
			     "a lower --frequency helps with the first, and a higher one with the "
			     "second");
	} else {
		buffer_put_text(
			out, "it lies at the start or end of threads, or in threads that ran for "
			     "less than an interval; record with a higher --frequency");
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
	if (wall_time_is_recorded(data))
		return error_hint(
			err, "no thread lasted for a whole interval: record for longer, or with %s",
			higher_rate(data));
	if (stats[STAT_IDLE])
		return error_hint(err, "the CPUs were idle throughout: record while there is work");
	return error_hint(
		err,
		"in %.3f s the event never reached its period: if the program was waiting, record "
		"with --wall; otherwise record for longer, or with %s",
		(double)stats[STAT_DURATION] / (double)SECOND, higher_rate(data));
}

// SPDX-License-Identifier: GPL-3.0-or-later

/* The reader of HotSpot's frames, on a made-up JVM whose every change comes at a known time. */
#include "libbase/clock.h"
#include "libstack/runtimes/hotspot/sites.h"
#include "tests/unit/made_jvm.h"
#include "tests/unit/support.h"

#define RUN (JVM_BASE + JVM_NMETHOD + JVM_CODE)
#define INTERPRETER (JVM_BASE + JVM_INTERPRETER + JVM_CODE)
#define CALL_STUB_RETURN (JVM_BASE + JVM_STUBS + JVM_CODE + 2)
#define STACK (JVM_BASE + JVM_STACK)

#define OUTER "made.Outer.run(int[], String)"
#define INNER "made.Inner/0x07f0.help(int[], String)"
#define OTHER "made.Other.run(int[], String)"

enum {
	RBX = 3,
	R13 = 13,

	/* Offsets in the stack. */
	FRAME = 0x80,	  /* a frame pointer, with the return address above it */
	CALLER_SP = 0x90, /* of its caller, the call stub */
	CALLER_FP = 0x100,
	INTERPRETED_SP = FRAME - 0x48,
};

struct fixture {
	struct made_jvm jvm;
	struct runtime_instance *instance;
	uint64_t wait_began; /* if not 0, the samples are of one wait */
};

static int set_up(void **state)
{
	struct fixture *f = *state = calloc(1, sizeof(*f));

	assert_non_null(f);
	made_jvm_init(&f->jvm);
	jvm_put_words(&f->jvm, JVM_STACK + FRAME, JVM_WORDS(STACK + CALLER_FP, CALL_STUB_RETURN));
	assert_ok(made_jvm_open(&f->jvm, &f->instance));
	return 0;
}

static int tear_down(void **state)
{
	made_jvm_close(((struct fixture *)*state)->instance);
	free(*state);
	return 0;
}

/* A time that lies strictly between what happens before and after the call. */
static uint64_t take_sample(void)
{
	uint64_t times[3] = { clock_now(CLOCK_MONOTONIC) };

	for (size_t i = 1; i < ARRAY_COUNT(times); i++) {
		while (times[i] <= times[i - 1])
			times[i] = clock_now(CLOCK_MONOTONIC);
	}
	return times[1];
}

static struct code_answer describe(struct fixture *f, uint64_t pc, bool is_caller, uint64_t time)
{
	struct code_answer answer = { 0 };

	assert_ok(runtime_hotspot.sync(
		f->instance, (struct sample_span){ f->wait_began ? f->wait_began : time, time }));
	assert_ok(runtime_hotspot.describe_code(
		f->instance, (struct code_query){ { pc - is_caller }, is_caller, time }, &answer));
	return answer;
}

static const char *compiled_name(struct fixture *f, uint64_t time)
{
	struct code_answer answer = describe(f, RUN, false, time);
	return answer.frame ? answer.frame->function : answer.is_gone ? "gone" : "not Java";
}

static struct runtime_step step(struct fixture *f, const struct thread_state *thread,
				bool is_caller, uint64_t time)
{
	uint64_t pc = thread->registers.values[cpu_x86_64.program_counter];
	struct runtime_step result;

	assert_non_null(describe(f, pc, is_caller, time).frame);
	assert_ok(runtime_hotspot.step(f->instance,
				       (struct code_query){ { pc - is_caller }, is_caller, time },
				       thread, &result));
	return result;
}

static void assert_caller(struct runtime_step result, uint64_t pc, size_t sp, size_t fp)
{
	assert_int_equal(result.outcome, STEP_FOUND_CALLER);
	assert_int_equal(result.caller.values[cpu_x86_64.program_counter], pc);
	assert_int_equal(result.caller.values[cpu_x86_64.stack_pointer], STACK + sp);
	assert_int_equal(result.caller.values[cpu_x86_64.frame_pointer], STACK + fp);
}

static void put_interpreted_frame(struct fixture *f, uint64_t bytecode_pointer)
{
	jvm_put_words(&f->jvm, JVM_STACK + FRAME - 0x40,
		      JVM_WORDS(bytecode_pointer, 0, 0, 0, 0, JVM_BASE + JVM_OUTER, 0,
				STACK + CALLER_SP));
}

static const char *interpreted_name(struct fixture *f, uint64_t time)
{
	const struct thread_state thread =
		made_jvm_thread(&f->jvm, INTERPRETER + 9, INTERPRETED_SP, FRAME);
	struct runtime_step result = step(f, &thread, true, time);

	assert_caller(result, CALL_STUB_RETURN, CALLER_SP, CALLER_FP);
	if (!result.frame)
		return "unnamed";
	return result.frame->flags & FRAME_FUNCTION_GONE ? "gone" : result.frame->function;
}

static void a_call_has_its_inlined_methods_and_other_code_has_none(void **state)
{
	const struct runtime_frame *call =
		describe(*state, RUN + JVM_CALL_RETURN, true, take_sample()).frame;

	assert_string_equal(call->function, OUTER);
	assert_int_equal(call->depth, 2);
	assert_string_equal(call->positions[0].function, INNER);
	assert_string_equal(call->positions[0].file, "made/Made.java");
	assert_int_equal(call->positions[0].line, 21);
	assert_string_equal(call->positions[1].function, OUTER);
	assert_int_equal(call->positions[1].line, 10);

	assert_int_equal(describe(*state, RUN + JVM_CALL_RETURN, false, take_sample()).frame->depth,
			 2);
	assert_int_equal(describe(*state, RUN + 5, false, take_sample()).frame->depth, 0);
	assert_string_equal(describe(*state, CALL_STUB_RETURN, true, take_sample()).frame->function,
			    "call_stub");
}

static void only_a_method_is_marked_as_compiled(void **state)
{
	assert_int_equal(describe(*state, RUN, false, take_sample()).frame->flags, FRAME_COMPILED);
	assert_int_equal(describe(*state, CALL_STUB_RETURN, false, take_sample()).frame->flags, 0);
}

static void compiled_code_has_its_caller_at_every_instruction(void **state)
{
	static const struct {
		size_t offset;
		size_t depth; /* of the stack pointer, below the caller's */
	} instructions[] = { { 0, 8 },	 { 1, 16 },  { 5, 32 },	 { 10, 32 },
			     { 11, 40 }, { 12, 32 }, { 16, 16 }, { 17, 8 } };
	struct fixture *f = *state;

	/* Every other word is a stale return address, which a wrong size would take. */
	for (size_t at = 0; at < CALLER_FP; at += sizeof(uint64_t)) {
		if (at < FRAME || at >= CALLER_SP)
			jvm_put(&f->jvm, JVM_STACK + at, RUN + JVM_CALL_RETURN);
	}
	for (size_t i = 0; i < ARRAY_COUNT(instructions); i++) {
		size_t depth = instructions[i].depth;
		const struct thread_state thread =
			made_jvm_thread(&f->jvm, RUN + instructions[i].offset, CALLER_SP - depth,
					depth == sizeof(uint64_t) ? CALLER_FP : 1);
		assert_caller(step(f, &thread, false, take_sample()), CALL_STUB_RETURN, CALLER_SP,
			      CALLER_FP);
	}
}

static void the_interpreter_has_its_caller_at_every_instruction(void **state)
{
	static const struct {
		size_t offset;
		size_t sp;
		size_t fp;
		uint64_t rbx;
		uint64_t r13;
		bool is_named;
	} instructions[] = {
		{ 0, FRAME + 8, CALLER_FP, JVM_BASE + JVM_OUTER, STACK + CALLER_SP, true },
		{ 1, FRAME, CALLER_FP, JVM_BASE + JVM_OUTER, STACK + CALLER_SP, true },
		{ 4, FRAME, FRAME, JVM_BASE + JVM_OUTER, STACK + CALLER_SP, true },
		{ 9, INTERPRETED_SP, FRAME, 0, 0, true },
		{ 17, INTERPRETED_SP, FRAME, STACK + CALLER_SP, 0, true },
		{ 18, FRAME + 8, CALLER_FP, STACK + CALLER_SP, 0, false },
		{ 23, CALLER_SP, CALLER_FP, 0, CALL_STUB_RETURN, false },
	};
	struct fixture *f = *state;

	put_interpreted_frame(f, JVM_BASE + JVM_OUTER + JVM_BYTECODES);
	for (size_t i = 0; i < ARRAY_COUNT(instructions); i++) {
		struct thread_state thread =
			made_jvm_thread(&f->jvm, INTERPRETER + instructions[i].offset,
					instructions[i].sp, instructions[i].fp);
		registers_set(&thread.registers, RBX, instructions[i].rbx);
		registers_set(&thread.registers, R13, instructions[i].r13);

		struct runtime_step result = step(f, &thread, false, take_sample());
		assert_caller(result, CALL_STUB_RETURN, CALLER_SP, CALLER_FP);
		assert_string_equal(result.frame ? result.frame->function : "",
				    instructions[i].is_named ? OUTER : "");
	}
}

static void an_interpreted_frame_must_point_into_its_method(void **state)
{
	put_interpreted_frame(*state, JVM_BASE + JVM_INNER + JVM_BYTECODES);
	assert_string_equal(interpreted_name(*state, take_sample()), "unnamed");
}

static void a_deoptimized_caller_gets_its_real_address(void **state)
{
	struct fixture *f = *state;
	const struct thread_state thread = made_jvm_thread(&f->jvm, RUN, FRAME + 8, CALLER_FP);

	jvm_put_words(&f->jvm, JVM_STACK + FRAME + 8,
		      JVM_WORDS(RUN + JVM_DEOPT_HANDLER, 0, RUN + JVM_CALL_RETURN));
	assert_caller(step(f, &thread, false, take_sample()), RUN + JVM_CALL_RETURN, CALLER_SP,
		      CALLER_FP);
}

static void a_return_address_must_follow_a_call(void **state)
{
	struct fixture *f = *state;
	const struct thread_state thread = made_jvm_thread(&f->jvm, RUN, FRAME + 8, CALLER_FP);

	jvm_put(&f->jvm, JVM_STACK + FRAME + 8, RUN + 5);
	assert_int_equal(step(f, &thread, false, take_sample()).outcome, STEP_FAILED);
}

static void one_sweep_frees_nothing_that_ran_and_two_may(void **state)
{
	struct fixture *f = *state;
	uint64_t first = take_sample();

	jvm_put(&f->jvm, JVM_SWEEPS, 1);
	assert_string_equal(compiled_name(f, first), OUTER);

	uint64_t second = take_sample();
	jvm_put(&f->jvm, JVM_SWEEPS, 3);
	jvm_put(&f->jvm, JVM_NMETHOD + JVM_COMPILE_ID, 2);
	assert_string_equal(compiled_name(f, second), "gone");
	assert_int_equal(describe(f, RUN, false, take_sample()).frame->load, 2);
	assert_null(f->instance->problem);
}

static void code_that_is_seen_before_and_after_is_named_whatever_was_freed(void **state)
{
	struct fixture *f = *state;

	assert_string_equal(compiled_name(f, take_sample()), OUTER);
	uint64_t time = take_sample();
	jvm_put_words(&f->jvm, JVM_SWEEPS, JVM_WORDS(9, 9));
	assert_string_equal(compiled_name(f, time), OUTER);
}

/* A class of the same shape takes the place of Outer, and its code that of Outer's. */
static void replace_class(struct fixture *f)
{
	jvm_put_symbol(&f->jvm, JVM_OUTER + JVM_CLASS_NAME, "made/Other");
	jvm_put(&f->jvm, JVM_NMETHOD + JVM_COMPILE_ID, 2);
}

static void a_method_that_was_read_after_its_unloading_is_read_again(void **state)
{
	struct fixture *f = *state;
	uint64_t time = take_sample();

	put_interpreted_frame(f, JVM_BASE + JVM_OUTER + JVM_BYTECODES);
	jvm_put(&f->jvm, JVM_COLLECTIONS, 1);
	assert_string_equal(interpreted_name(f, time), "gone");
	replace_class(f);
	assert_string_equal(interpreted_name(f, take_sample()), OTHER);
}

static void safepoints_cost_no_names_until_a_class_is_redefined(void **state)
{
	struct fixture *f = *state;
	uint64_t time = take_sample();

	put_interpreted_frame(f, JVM_BASE + JVM_OUTER + JVM_BYTECODES);
	jvm_put(&f->jvm, JVM_SAFEPOINTS, 20);
	assert_string_equal(interpreted_name(f, time), OUTER);
}

static void a_redefined_method_neither_lends_nor_borrows_a_name(void **state)
{
	struct fixture *f = *state;

	put_interpreted_frame(f, JVM_BASE + JVM_OUTER + JVM_BYTECODES);
	assert_string_equal(interpreted_name(f, take_sample()), OUTER);
	uint64_t time = take_sample();
	jvm_put_words(&f->jvm, JVM_REDEFINITIONS, JVM_WORDS(1, 2));
	replace_class(f);
	assert_string_equal(interpreted_name(f, time), "gone");
	assert_string_equal(interpreted_name(f, take_sample()), OTHER);

	/* An old method that was still running is freed at a later safepoint. */
	time = take_sample();
	jvm_put(&f->jvm, JVM_SAFEPOINTS, 4);
	jvm_put_symbol(&f->jvm, JVM_OUTER + JVM_CLASS_NAME, "made/Outer");
	assert_string_equal(interpreted_name(f, time), "gone");
}

static void a_method_that_stays_keeps_its_name_unless_it_may_have_come_back(void **state)
{
	struct fixture *f = *state;

	put_interpreted_frame(f, JVM_BASE + JVM_OUTER + JVM_BYTECODES);
	jvm_put_words(&f->jvm, JVM_REDEFINITIONS, JVM_WORDS(1, 10));
	assert_string_equal(interpreted_name(f, take_sample()), "gone");
	assert_string_equal(interpreted_name(f, take_sample()), OUTER);
	uint64_t time = take_sample();
	jvm_put(&f->jvm, JVM_SAFEPOINTS, 20);
	assert_string_equal(interpreted_name(f, time), OUTER);
	time = take_sample();
	jvm_put_words(&f->jvm, JVM_REDEFINITIONS, JVM_WORDS(3, 24));
	assert_string_equal(interpreted_name(f, time), "gone");
}

static void after_a_collection_one_sweep_may_free_code(void **state)
{
	struct fixture *f = *state;
	struct reclaim_watch watch = {
		.code = { .address = JVM_BASE + JVM_SWEEPS, .safe_steps = 1 },
		.collections.address = JVM_BASE + JVM_COLLECTIONS,
		.classes.address = JVM_BASE + JVM_REDEFINITIONS, /* any word that stays 0 */
	};
	uint64_t time = take_sample();

	jvm_put(&f->jvm, JVM_COLLECTIONS, 1);
	assert_true(reclaim_watch_poll(&watch, &f->jvm.memory.memory));
	assert_true(reclaim_code_safe_since(&watch) <= time);
	jvm_put(&f->jvm, JVM_SWEEPS, 1);
	assert_true(reclaim_watch_poll(&watch, &f->jvm.memory.memory));
	assert_true(reclaim_code_safe_since(&watch) > time);
}

static void code_that_is_newer_than_a_sample_does_not_get_its_method(void **state)
{
	struct fixture *f = *state;
	uint64_t time = take_sample();

	put_interpreted_frame(f, JVM_BASE + JVM_OUTER + JVM_BYTECODES);
	assert_string_equal(interpreted_name(f, time), OUTER);
	jvm_put(&f->jvm, JVM_COLLECTIONS, 1);
	replace_class(f);
	assert_string_equal(compiled_name(f, time), "gone");
	assert_string_equal(compiled_name(f, take_sample()), OTHER);
}

static void after_an_exit_only_permanent_code_has_names(void **state)
{
	struct fixture *f = *state;

	assert_string_equal(compiled_name(f, take_sample()), OUTER);
	assert_non_null(describe(f, INTERPRETER, false, take_sample()).frame);
	uint64_t time = take_sample();
	f->jvm.memory.size = 0;
	f->jvm.memory.memory.has_exited = true;
	assert_string_equal(compiled_name(f, time), "gone");
	assert_non_null(describe(f, INTERPRETER, false, time).frame);
	assert_null(f->instance->problem);
}

static void a_wait_that_ends_with_the_process_keeps_the_names_of_its_snapshot(void **state)
{
	struct fixture *f = *state;

	put_interpreted_frame(f, JVM_BASE + JVM_OUTER + JVM_BYTECODES);
	f->wait_began = take_sample();
	for (int i = 0; i < 2; i++) {
		assert_string_equal(compiled_name(f, take_sample()), OUTER);
		assert_string_equal(interpreted_name(f, take_sample()), OUTER);
		f->jvm.memory.size = 0;
	}
}

static void a_jvm_that_was_never_read_has_only_code_that_is_gone(void **state)
{
	struct fixture *f = *state;

	f->jvm.memory.size = 0;
	f->jvm.memory.memory.has_exited = true;
	assert_string_equal(compiled_name(f, take_sample()), "gone");
	assert_null(f->instance->problem);
}

static void a_jvm_is_read_once_it_has_started(void **state)
{
	struct fixture *f = *state;

	jvm_put(&f->jvm, JVM_JAVA_HEAP, 0);
	assert_string_equal(compiled_name(f, take_sample()), "not Java");
	jvm_put(&f->jvm, JVM_JAVA_HEAP, JVM_BASE);
	assert_string_equal(compiled_name(f, take_sample()), OUTER);
	assert_null(f->instance->problem);
}

static void assert_problem(struct fixture *f, const char *name, const char *text)
{
	assert_string_equal(compiled_name(f, take_sample()), name);
	assert_fails(TAKE(f->instance->problem), text);
	assert_string_equal(compiled_name(f, take_sample()), name);
	assert_null(f->instance->problem);
}

static void an_unknown_version_is_named_once(void **state)
{
	jvm_put(*state, JVM_VERSION, 26);
	assert_problem(*state, "not Java", "it is JDK 26, and this hotbin knows 8 to 25");
}

static void a_missing_field_is_named_once(void **state)
{
	struct fixture *f = *state;

	f->jvm.bytes[jvm_add_text(&f->jvm, "_orig_pc_offset") - JVM_BASE]++;
	assert_problem(f, "not Java", "its tables do not describe nmethod::_orig_pc_offset");
}

static void a_blob_past_the_limit_fails_the_check(void **state)
{
	jvm_put(*state, JVM_NMETHOD + JVM_BLOB_SIZE, 16 * MIB + 1);
	assert_problem(*state, "gone", "failed a check");
}

/* Gives the call this many methods: the outer one, and then the inner one again and again. */
static void nest_scopes(struct fixture *f, size_t depth)
{
	uint8_t *scopes = f->jvm.bytes + JVM_NMETHOD + JVM_SCOPES;
	size_t last = 4;

	for (size_t at = 8; depth > 2; depth--, last = at, at += 4) {
		const uint8_t scope[] = { (uint8_t)(192 + (last - 192) % 64),
					  (uint8_t)((last - 192) / 64), 2, 6 };
		const uint8_t short_scope[] = { (uint8_t)last, 2, 6, 0 };
		memcpy(scopes + at, last < 192 ? short_scope : scope, sizeof(scope));
	}
	jvm_put(&f->jvm, JVM_NMETHOD + JVM_PCS + 24, last);
}

static void inlining_is_followed_up_to_its_limit(void **state)
{
	nest_scopes(*state, MAX_INLINE_DEPTH);
	assert_int_equal(describe(*state, RUN + JVM_CALL_RETURN, true, take_sample()).frame->depth,
			 MAX_INLINE_DEPTH);
}

static void deeper_inlining_is_not_named(void **state)
{
	nest_scopes(*state, MAX_INLINE_DEPTH + 1);
	assert_true(describe(*state, RUN + JVM_CALL_RETURN, true, take_sample()).is_gone);
}

static void the_copies_are_bounded(void **state)
{
	AUTO_FREE struct vm *vm = calloc(1, sizeof(*vm));

	(void)state;
	assert_non_null(vm);
	assert_non_null(vm_allocate(vm, 2 * VM_CACHE_BYTES));
	assert_null(vm_allocate(vm, 1));
	assert_false(vm->lacks_memory);
	vm_clear_cache(vm);
}

#define jvm_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		jvm_test(a_call_has_its_inlined_methods_and_other_code_has_none),
		jvm_test(only_a_method_is_marked_as_compiled),
		jvm_test(compiled_code_has_its_caller_at_every_instruction),
		jvm_test(the_interpreter_has_its_caller_at_every_instruction),
		jvm_test(an_interpreted_frame_must_point_into_its_method),
		jvm_test(a_deoptimized_caller_gets_its_real_address),
		jvm_test(a_return_address_must_follow_a_call),
		jvm_test(one_sweep_frees_nothing_that_ran_and_two_may),
		jvm_test(code_that_is_seen_before_and_after_is_named_whatever_was_freed),
		jvm_test(a_method_that_was_read_after_its_unloading_is_read_again),
		jvm_test(safepoints_cost_no_names_until_a_class_is_redefined),
		jvm_test(a_redefined_method_neither_lends_nor_borrows_a_name),
		jvm_test(a_method_that_stays_keeps_its_name_unless_it_may_have_come_back),
		jvm_test(after_a_collection_one_sweep_may_free_code),
		jvm_test(code_that_is_newer_than_a_sample_does_not_get_its_method),
		jvm_test(after_an_exit_only_permanent_code_has_names),
		jvm_test(a_wait_that_ends_with_the_process_keeps_the_names_of_its_snapshot),
		jvm_test(a_jvm_that_was_never_read_has_only_code_that_is_gone),
		jvm_test(a_jvm_is_read_once_it_has_started),
		jvm_test(an_unknown_version_is_named_once),
		jvm_test(a_missing_field_is_named_once),
		jvm_test(a_blob_past_the_limit_fails_the_check),
		jvm_test(inlining_is_followed_up_to_its_limit),
		jvm_test(deeper_inlining_is_not_named),
		jvm_test(the_copies_are_bounded),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

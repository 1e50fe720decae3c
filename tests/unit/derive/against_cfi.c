// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Hides a file's unwind data, derives the frame at its instructions, and compares the two. Each
 * instruction is tried with its function's bounds, and as in a stripped file. With arguments, it
 * checks every Nth instruction of those files, and prints the totals:
 *
 *     tests/unit/derive/against_cfi.test 1 "$(gcc -print-prog-name=cc1plus)"
 */
#include <inttypes.h>
#include <link.h>
#include <stdio.h>

#include "libstack/image_code.h"
#include "libstack/row_convert.h"
#include "tests/unit/elf/binaries.h"

enum {
	MAX_SHOWN = 1000,
	QUICK_STRIDE = 53,
};

enum verdict {
	VERDICT_SAME,
	VERDICT_OTHER_BASE, /* the CFA is based on another register; the saved registers agree */
	VERDICT_NONE,
	VERDICT_WRONG,
	VERDICTS,
};

struct totals {
	uint64_t verdicts[VERDICTS];
};

struct comparison {
	const struct image *image;
	struct code_reader reader;
	struct callee_cache *callees;
	uint64_t stride;
	uint64_t seen;
	struct totals with_symbols;
	struct totals stripped;
};

static bool is_same_rule(struct register_rule a, struct register_rule b)
{
	return a.kind == b.kind && a.source == b.source && a.offset == b.offset;
}

/* A register that was pushed and not yet changed, or popped again, is in two places at once. */
static bool saved_registers_agree(const struct cfi_row *real, const struct cfi_row *derived)
{
	for (size_t i = 0; i < real->rule_count; i++) {
		struct register_rule rule = cfi_row_rule(derived, real->rules[i].target);
		if (rule.kind == RULE_OFFSET && real->rules[i].kind == RULE_OFFSET &&
		    !is_same_rule(rule, real->rules[i]))
			return false;
	}
	return true;
}

static enum verdict judge(enum derivation derivation, const struct cfi_row *derived,
			  const struct cfi_row *real)
{
	if (derivation == DERIVED_NOTHING)
		return VERDICT_NONE;
	if (derivation == DERIVED_FRAME_POINTER)
		return real->keeps_frame_pointer ? VERDICT_SAME : VERDICT_WRONG;
	if (derivation == DERIVED_OUTERMOST || !saved_registers_agree(real, derived))
		return VERDICT_WRONG;
	if (real->cfa.kind != RULE_REGISTER || derived->cfa.kind != RULE_REGISTER ||
	    real->cfa.source != derived->cfa.source)
		return VERDICT_OTHER_BASE;
	return is_same_rule(real->cfa, derived->cfa) ? VERDICT_SAME : VERDICT_WRONG;
}

static void compare_once(const struct comparison *comparison, const struct derive_query *query,
			 const struct cfi_row *real, struct totals *totals)
{
	struct code_source code = comparison->reader.source;
	union row_builder derived = { 0 };
	struct derived_frame frame;

	enum derivation derivation = derive_frame(code, comparison->callees, query, &frame);
	if (derivation == DERIVED_FRAME)
		row_from_derived_frame(&frame, code.cpu, &derived);

	enum verdict verdict = judge(derivation, &derived.row, real);
	if (totals->verdicts[verdict]++ < MAX_SHOWN && verdict == VERDICT_WRONG)
		print_error("wrong at %#" PRIx64 "%s: the CFA is r%d%+d, derived r%d%+d, in %s\n",
			    query->address.value, query->function.size ? "" : " (stripped)",
			    real->cfa.source, real->cfa.offset, derived.row.cfa.source,
			    derived.row.cfa.offset,
			    name_at(comparison->image, query->address.value));
}

/* Rows that lead to another context, as in setcontext() and signal frames, are left out. */
static bool find_real_row(const struct comparison *comparison, struct elf_vaddr address,
			  union row_builder *builder)
{
	memset(builder, 0, sizeof(*builder));
	return row_from_table(image_unwind_table(comparison->image), comparison->reader.source.cpu,
			      address, builder) &&
	       builder->row.kind == ROW_CFI &&
	       !(builder->row.saved_mask &
		 REGISTER_BIT(comparison->reader.source.cpu->stack_pointer));
}

/* Where only unwind data gives a function's bounds, it also stands in for the name of a cold part.
 */
static enum function_start classify_start(const struct comparison *comparison,
					  const struct image_function *function)
{
	union row_builder first;
	if (function->name || !find_real_row(comparison, function->start, &first))
		return image_code_classify_start(function->name);

	struct value empty = frame_cfa_at_entry(comparison->reader.source.cpu);
	return first.row.cfa.source == empty.root && first.row.cfa.offset == empty.offsets[0]
		       ? START_UNCERTAIN
		       : START_IS_COLD_PART;
}

/* Some of glibc's assembly, such as __mpn_addmul_1, pushes registers and does not say so. */
static bool has_wrong_cfi(struct comparison *comparison, struct code_range range)
{
	const struct cpu *cpu = comparison->reader.source.cpu;
	struct instruction instruction;

	for (struct elf_vaddr at = range.start;
	     code_range_holds(range, at) &&
	     code_reader_decode(&comparison->reader, at, &instruction);
	     at.value += instruction.size) {
		const struct effect *last =
			&instruction.effects[MAX(instruction.effect_count, 1) - 1];
		struct elf_vaddr next = { at.value + instruction.size };
		union row_builder before;
		union row_builder after;
		if (instruction.effect_count && last->kind == EFFECT_SET && last->offset &&
		    last->reg == cpu->stack_pointer && code_range_holds(range, next) &&
		    find_real_row(comparison, at, &before) &&
		    find_real_row(comparison, next, &after) &&
		    before.row.cfa.source == cpu->stack_pointer &&
		    is_same_rule(before.row.cfa, after.row.cfa))
			return true;
	}
	return false;
}

static void compare_function(struct comparison *comparison, const struct image_function *function)
{
	const struct code_range range = { function->start, function->size };
	struct instruction instruction;

	if (has_wrong_cfi(comparison, range)) {
		printf("left out, since its CFI ignores a move of the stack pointer: %s\n",
		       name_at(comparison->image, range.start.value));
		return;
	}
	for (struct elf_vaddr at = range.start;
	     code_range_holds(range, at) &&
	     code_reader_decode(&comparison->reader, at, &instruction);
	     at.value += instruction.size) {
		/* Padding after a jump never runs, and has the row of whatever precedes it. */
		union row_builder real;
		if (instruction.flow == FLOW_PADDING || comparison->seen++ % comparison->stride ||
		    !find_real_row(comparison, at, &real))
			continue;

		struct derive_query query = { .address = at,
					      .is_caller = instruction_is_call(&instruction) };
		compare_once(comparison, &query, &real.row, &comparison->stripped);
		query.function = range;
		query.start = classify_start(comparison, function);
		compare_once(comparison, &query, &real.row, &comparison->with_symbols);
	}
}

static void compare_file(const char *path, struct comparison *comparison)
{
	AUTO_IMAGE struct image *image = load_image(path);
	size_t count;
	const struct image_segment *segments = image_segments(image, &count);
	struct code_source code = image_code_source(image);

	AUTO_FREE struct callee_cache *callees = calloc(1, sizeof(*callees));
	assert_non_null(callees);
	comparison->callees = callees;
	comparison->image = image;
	code_reader_init(&comparison->reader, code);
	for (size_t i = 0; i < count && code.cpu && code.cpu->decode; i++) {
		const struct code_range segment = { segments[i].address, segments[i].size };
		for (struct elf_vaddr at = segment.start;
		     segments[i].flags & PF_X && code_range_holds(segment, at); at.value++) {
			struct image_function function;
			if (!image_find_function(image, at, &function))
				continue;
			compare_function(comparison, &function);
			at.value = function.start.value + function.size - 1;
		}
	}
	comparison->image = NULL;
	comparison->callees = NULL;
}

static uint64_t count_all(const struct totals *totals)
{
	uint64_t all = 0;
	for (size_t i = 0; i < VERDICTS; i++)
		all += totals->verdicts[i];
	return all;
}

static uint64_t count_recovered(const struct totals *totals)
{
	return totals->verdicts[VERDICT_SAME] + totals->verdicts[VERDICT_OTHER_BASE];
}

static void print_totals(const char *title, const struct totals *totals)
{
	printf("%s: %" PRIu64 " instructions, %" PRIu64 " recovered (%" PRIu64
	       " by another register), %" PRIu64 " wrong\n",
	       title, count_all(totals), count_recovered(totals),
	       totals->verdicts[VERDICT_OTHER_BASE], totals->verdicts[VERDICT_WRONG]);
}

static int compare_if_libc(struct dl_phdr_info *library, size_t size, void *comparison)
{
	(void)size;
	if (strstr(library->dlpi_name, "/libc.so"))
		compare_file(library->dlpi_name, comparison);
	return 0;
}

static void check_totals(const char *title, const struct totals *totals, uint64_t min_percent)
{
	print_totals(title, totals);
	assert_true(count_all(totals) > 5000);
	assert_int_equal(totals->verdicts[VERDICT_WRONG], 0);
	assert_true(100 * count_recovered(totals) > min_percent * count_all(totals));
}

static void the_c_library_has_the_frames_that_its_cfi_states(void **state)
{
	struct comparison comparison = { .stride = QUICK_STRIDE };

	(void)state;
#ifndef __x86_64__
	skip_because("it is written for x86-64");
#endif
	dl_iterate_phdr(compare_if_libc, &comparison);
	check_totals("with symbols", &comparison.with_symbols, 97);
	check_totals("stripped", &comparison.stripped, 92);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_c_library_has_the_frames_that_its_cfi_states),
	};
	if (argc == 1)
		return cmocka_run_group_tests(tests, NULL, NULL);

	struct comparison comparison = { .stride = MAX(strtoull(argv[1], NULL, 10), 1) };
	for (int i = 2; i < argc; i++)
		compare_file(argv[i], &comparison);
	print_totals("with symbols", &comparison.with_symbols);
	print_totals("stripped", &comparison.stripped);
	return comparison.with_symbols.verdicts[VERDICT_WRONG] ||
	       comparison.stripped.verdicts[VERDICT_WRONG];
}

// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Compares unwind tables with libdw, row by row. With files as arguments it compares those, and
 * prints the totals:
 *
 *     find /usr/lib -name '*.so*' -type f | xargs tests/unit/unwind/libdw.test
 */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>

#include "libimage/elf/frames.h"
#include "libimage/unwind/unwind_table.h"
#include "libstack/expression.h"
#include "tests/unit/support.h"

struct totals {
	uint64_t files;
	uint64_t rows;
	uint64_t differences;
};

struct comparison {
	const char *path;
	struct unwind_table table;
	Dwarf_CFI *sections[2]; /* .eh_frame and .debug_frame; either may be NULL */
	struct totals *totals;
};

/* A rule in libdw's form, which is an expression. */
struct oracle_rule {
	Dwarf_Op *ops;
	size_t count;
};

static bool is_op(struct oracle_rule oracle, size_t at, uint8_t code)
{
	return at < oracle.count && oracle.ops[at].atom == code;
}

static bool same_expression(const struct unwind_row *row, struct register_rule rule,
			    const Dwarf_Op *ops, size_t count)
{
	struct operation ours[UINT8_MAX] = { 0 };
	struct cursor bytes = cursor_over(row->expressions.at + rule.offset, rule.length);
	size_t our_count;
	if (!expression_decode(bytes, ours, ARRAY_COUNT(ours), &our_count) || our_count != count)
		return false;

	for (size_t i = 0; i < count; i++) {
		if (ours[i].code != ops[i].atom || ours[i].operand != ops[i].number ||
		    ours[i].second_operand != ops[i].number2)
			return false;
	}
	return true;
}

static bool same_cfa(const struct unwind_row *row, struct oracle_rule oracle)
{
	if (row->cfa.kind == RULE_VAL_EXPRESSION)
		return same_expression(row, row->cfa, oracle.ops, oracle.count);
	return oracle.count == 1 && is_op(oracle, 0, DW_OP_bregx) &&
	       oracle.ops->number == row->cfa.source &&
	       (int64_t)oracle.ops->number2 == row->cfa.offset;
}

static bool same_rule(const struct unwind_row *row, struct register_rule rule,
		      struct oracle_rule oracle)
{
	bool is_value = is_op(oracle, oracle.count - 1, DW_OP_stack_value);
	bool uses_cfa = is_op(oracle, 0, DW_OP_call_frame_cfa);
	oracle.count -= is_value;

	switch (rule.kind) {
	case RULE_UNSPECIFIED: /* libdw applies the ABI, by which the stack pointer is the CFA */
		return !oracle.count || (oracle.count == 1 && uses_cfa && is_value);
	case RULE_UNDEFINED:
		return !oracle.count && oracle.ops;
	case RULE_SAME_VALUE:
		return !oracle.count && !oracle.ops;
	case RULE_REGISTER:
		return oracle.count == 1 && is_op(oracle, 0, DW_OP_regx) &&
		       MIN(oracle.ops->number, REGISTER_COUNT) == rule.source;
	case RULE_OFFSET:
	case RULE_VAL_OFFSET:
		if (!uses_cfa || is_value != (rule.kind == RULE_VAL_OFFSET))
			return false;
		return oracle.count == 1
			       ? !rule.offset
			       : oracle.count == 2 && is_op(oracle, 1, DW_OP_plus_uconst) &&
					 (int64_t)oracle.ops[1].number == rule.offset;
	default:
		return uses_cfa && is_value == (rule.kind == RULE_VAL_EXPRESSION) &&
		       same_expression(row, rule, oracle.ops + 1, oracle.count - 1);
	}
}

static bool same_row(const struct unwind_row *row, Dwarf_Frame *frame)
{
	struct oracle_rule oracle;
	bool is_signal_frame;

	if (dwarf_frame_info(frame, NULL, NULL, &is_signal_frame) != row->return_column ||
	    is_signal_frame != row->is_signal_frame ||
	    dwarf_frame_cfa(frame, &oracle.ops, &oracle.count) < 0 || !same_cfa(row, oracle))
		return false;
	for (int number = 0; number < REGISTER_COUNT; number++) {
		Dwarf_Op storage[3];
		if (dwarf_frame_register(frame, number, storage, &oracle.ops, &oracle.count) < 0 ||
		    !same_rule(row, row->registers[number], oracle))
			return false;
	}
	return true;
}

/* NULL where libdw has no row, or one without a CFA. */
static Dwarf_Frame *find_frame(const struct comparison *comparison, uint64_t address)
{
	for (size_t i = 0; i < ARRAY_COUNT(comparison->sections); i++) {
		AUTO_FREE Dwarf_Frame *frame = NULL;
		struct oracle_rule cfa;
		if (dwarf_cfi_addrframe(comparison->sections[i], address, &frame) == 0 &&
		    dwarf_frame_cfa(frame, &cfa.ops, &cfa.count) == 0 && cfa.count)
			return TAKE(frame);
	}
	return NULL;
}

static void compare_at(const struct comparison *comparison, uint64_t address, Dwarf_Frame *frame)
{
	struct unwind_row row;
	bool is_found = unwind_table_find(&comparison->table, (struct elf_vaddr){ address }, &row);
	if (is_found ? frame && same_row(&row, frame) : !frame)
		return;

	comparison->totals->differences++;
	printf("%s: %#" PRIx64 ": %s\n", comparison->path, address,
	       !is_found ? "only libdw has a row"
	       : frame	 ? "the rows differ"
			 : "libdw has no row");
}

/* Compares the first and last byte of each of libdw's rows, and every byte between rows. */
static void compare_code(const struct comparison *comparison, uint64_t address, uint64_t end)
{
	while (address < end) {
		AUTO_FREE Dwarf_Frame *frame = find_frame(comparison, address);
		Dwarf_Addr row_end = 0;

		compare_at(comparison, address++, frame);
		if (!frame)
			continue;
		comparison->totals->rows++;
		dwarf_frame_info(frame, NULL, &row_end, NULL);
		if (row_end > address) {
			AUTO_FREE Dwarf_Frame *last = find_frame(comparison, row_end - 1);
			compare_at(comparison, row_end - 1, last);
			address = row_end;
		}
	}
}

static struct error *compare_file(const char *path, struct totals *totals)
{
	CLEANUP(elf_source_deinit)
	struct elf_source source = { .fd = open(path, O_RDONLY | O_CLOEXEC) };
	AUTO_ELF_FILE struct elf_file file = { 0 };
	AUTO_BUFFER struct buffer bytes = { 0 };
	struct comparison comparison = { .path = path, .totals = totals };

	TRY(elf_file_open(&file, &source));
	TRY(elf_file_read_sections(&file));
	TRY(frames_build_unwind_table(&file, NULL, &bytes));
	assert_true(unwind_table_open(&comparison.table,
				      cursor_over(bytes.bytes.items, bytes.bytes.count)));

	Dwarf *dwarf = elf_file_debug_section(&file, ".debug_frame")
			       ? dwarf_begin(source.fd, DWARF_C_READ)
			       : NULL;
	comparison.sections[0] = dwarf_getcfi_elf(file.elf);
	comparison.sections[1] = dwarf_getcfi(dwarf);
	FOR_EACH(section, &file.sections) {
		const GElf_Shdr *header = &section->header;
		if (header->sh_flags & SHF_EXECINSTR && file.header.e_type != ET_REL)
			compare_code(&comparison, header->sh_addr,
				     header->sh_addr + header->sh_size);
	}
	dwarf_cfi_end(comparison.sections[0]);
	dwarf_end(dwarf);
	totals->files++;
	return NULL;
}

static int compare_library(struct dl_phdr_info *library, size_t size, void *totals)
{
	static const char *const wanted[] = { "/libc.so", "/ld-", "/libcmocka.so", "/libdw" };

	(void)size;
	for (size_t i = 0; i < ARRAY_COUNT(wanted); i++) {
		if (strstr(library->dlpi_name, wanted[i]))
			assert_ok(compare_file(library->dlpi_name, totals));
	}
	return 0;
}

/* The C library has signal frames, hand-written unwind data, and expressions. */
static void loaded_libraries_have_the_rows_that_libdw_finds(void **state)
{
	struct totals totals = { 0 };

	(void)state;
	dl_iterate_phdr(compare_library, &totals);
	assert_true(totals.files >= 3 && totals.rows > 10000);
	assert_int_equal(totals.differences, 0);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(loaded_libraries_have_the_rows_that_libdw_finds),
	};
	if (argc == 1)
		return cmocka_run_group_tests(tests, NULL, NULL);

	struct totals totals = { 0 };
	for (int i = 1; i < argc; i++)
		error_destroy(compare_file(argv[i], &totals)); /* not every such file is ELF */
	printf("%" PRIu64 " files, %" PRIu64 " rows, %" PRIu64 " differences\n", totals.files,
	       totals.rows, totals.differences);
	return totals.differences != 0;
}

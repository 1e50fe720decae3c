// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Debug data in .dwp packages, .dwo files and .debug_sup supplements. Every byte of code must get
 * the same answer as with ordinary DWARF, which compilers.c checks against llvm-symbolizer.
 */
#include "tests/unit/debug/specimen.h"

#define TWO "_Z3twoPN2ns3boxIiEEi"

/* Both units have inlined calls in several pieces, and so range lists. */
static void write_program_with_ranges(void)
{
	write_text("shared.h",
		   "extern volatile int sink;\n"
		   "extern \"C\" void abort() __attribute__((noreturn, cold));\n"
		   "namespace ns { template <class T> struct box {\n"
		   "	T a, b; box *next;\n"
		   "	T scale(T n) { if (sink == n) abort(); return a * n + sink; }\n"
		   "	T sum(T n) { T s = b;\n"
		   "		for (T i = 0; i < n; i++) s += scale(i ^ sink);\n"
		   "		return s; } }; }\n");
	write_text("one.cc",
		   "#include \"shared.h\"\n"
		   "volatile int sink;\n"
		   "int two(ns::box<int> *, int);\n"
		   "static int twice(int n) { return sink * n + sink; }\n"
		   "int one(ns::box<int> *p, int n) { return p->sum(n) + twice(n); }\n"
		   "int main(int n, char **v) { return two((ns::box<int> *)v, twice(n)); }\n");
	write_text("two.cc",
		   "#include \"shared.h\"\n"
		   "long first(ns::box<long> *p) { return p->sum(sink); }\n"
		   "int two(ns::box<int> *p, int n) { return p->sum(n) * p->scale(n); }\n");
}

static void build_twins(const char *compiler)
{
	print_message("%s\n", compiler);
	assert_shell("c='%s -O2 -fno-exceptions'; $c one.cc two.cc -o whole && "
		     "$c -gsplit-dwarf -c one.cc two.cc && $c one.o two.o -o split",
		     compiler);
}

static void check_same(const char *path)
{
	AUTO_SPECIMEN struct specimen specimen = { 0 };
	AUTO_SPECIMEN struct specimen twin = { 0 };
	specimen_record(&specimen, path);
	specimen_record(&twin, "whole");
	assert_true(specimen_compare(&specimen, &twin, twin.start, twin.profile.frames.count) > 0);
	assert_ok(lines_check_inlines(&specimen.lines, specimen.image));
}

static void check_package(const char *compiler, const char *packer)
{
	build_twins(compiler);
	check_same("split");
	assert_shell("%s -e split -o split.dwp && rm *.dwo", packer);
	check_same("split");
	assert_shell("rm split.dwp");
}

static void gcc_and_binutils_dwp(void **state)
{
	(void)state;
	require_program("dwp");
	write_program_with_ranges();
	check_package("gcc -gdwarf-4 -ffunction-sections -fdebug-types-section", "dwp");
}

static void gcc_and_llvm_dwp(void **state)
{
	(void)state;
	require_program("llvm-dwp");
	write_program_with_ranges();
	check_package("gcc -gdwarf-5", "llvm-dwp");
}

static void clang_and_llvm_dwp(void **state)
{
	(void)state;
	require_program("clang");
	require_program("llvm-dwp");
	write_program_with_ranges();
	check_package("clang -gdwarf-4", "llvm-dwp");
	check_package("clang -gdwarf-5", "llvm-dwp");
	assert_shell("clang -O2 -gdwarf-5 -fno-exceptions -gsplit-dwarf=single -c one.cc two.cc && "
		     "clang one.o two.o -o split");
	check_same("split");
}

static void dwo_files_with_type_units_and_64_bit_offsets(void **state)
{
	(void)state;
	write_program_with_ranges();
	build_twins("gcc -gdwarf-5 -fdebug-types-section -gdwarf64");
	check_same("split");
}

static void a_compressed_package_beside_a_debug_file(void **state)
{
	(void)state;
	require_program("dwp");
	write_program_with_ranges();
	build_twins("gcc -gdwarf-4");
	assert_shell(
		"mkdir .debug && dwp -e split -o plain && rm *.dwo && "
		"objcopy --compress-debug-sections plain .debug/program.dwp && "
		"readelf -St .debug/program.dwp | grep -q COMPRESSED && "
		"objcopy --only-keep-debug split .debug/program.debug && "
		"objcopy --strip-debug --add-gnu-debuglink=.debug/program.debug split program");
	check_same("program");
}

static void check_refused(const char *function, const char *cause)
{
	AUTO_SPECIMEN struct specimen specimen = { 0 };
	specimen_record(&specimen, "split");
	struct image_function two = listed_symbol("split", function);
	for (uint64_t at = 0; at < two.size; at++) {
		struct position_chain chain =
			specimen_chain(&specimen, (struct elf_vaddr){ two.start.value + at });
		assert_int_equal(chain.count, 1);
		assert_string_equal(chain.items[0].function, "");
	}
	struct error *err = lines_check_inlines(&specimen.lines, specimen.image);
	assert_non_null(err);
	assert_contains(err->message, "two.dwo");
	assert_contains(err->message, cause);
	error_destroy(err);
}

static void a_stale_package_gives_no_names(void **state)
{
	(void)state;
	require_program("dwp");
	write_program_with_ranges();
	build_twins("gcc -gdwarf-4");
	assert_shell("dwp -e split -o split.dwp && sed -i s/scale/grow/g shared.h two.cc");
	build_twins("gcc -gdwarf-4");
	check_same("split");
	assert_shell("rm *.dwo");
	check_refused(TWO, "of another build");
	assert_shell("rm split.dwp");
	check_refused(TWO, "was found");
}

/* The code moves, but the DIEs differ only in the sizes, which the DWO id does not cover. */
static void a_stale_package_with_the_same_id_gives_no_names(void **state)
{
	(void)state;
	require_program("dwp");
	write_text("two.c", "extern volatile int sink;\n"
			    "static inline void add(void) { sink += 0x00000011; }\n"
			    "void two(void) { add(); sink++; }\n");
	const char *build = "gcc -O2 -gdwarf-4 -gsplit-dwarf -fPIC -c two.c && "
			    "gcc -shared two.o -o split && "
			    "readelf --debug-dump=info,no-follow-links split | grep dwo_id";
	assert_shell("%s >id && dwp -e split -o split.dwp", build);
	assert_shell("sed -i s/0x000000/0x111111/ two.c && %s | cmp - id && rm two.dwo", build);
	check_refused("two", "of another build");
}

static void a_standard_supplement(void **state)
{
	(void)state;
	require_program("dwz");
	write_program_with_ranges();
	assert_shell("gcc -O2 -g -fno-exceptions one.cc two.cc -o whole && cp whole program && "
		     "cp whole twin && dwz -5 -m common program twin && "
		     "readelf --debug-dump=abbrev,no-follow-links program | grep -q ref_sup4");
	check_same("program");

	assert_shell(
		"sed -i s/scale/grow/g shared.h two.cc && "
		"gcc -O2 -g -fno-exceptions one.cc two.cc -o a && cp a b && dwz -5 -m common a b");
	AUTO_SPECIMEN struct specimen specimen = { 0 };
	specimen_record(&specimen, "program");
	assert_int_equal(specimen_chain(&specimen, listed_symbol("program", "main").start).count,
			 0);
	assert_contains(lines_problem(&specimen.lines, specimen.image)->message,
			"needs common, which is missing or has changed");
}

static void a_supplement_that_has_only_strings(void **state)
{
	(void)state;
	require_program("dwz");
	write_text("main.c", "volatile int sink;\n"
			     "static inline void inlined_step(void) { sink++; }\n"
			     "int main(void) { inlined_step(); }\n");
	write_text("twin.c", "void inlined_step(void) {}\nvoid main(void) {}\n");
	assert_shell("gcc -O2 -g main.c -o whole && cp whole program && gcc -g twin.c -o twin && "
		     "dwz -5 -m common program twin && ! readelf -S common | grep debug_info");
	check_same("program");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(gcc_and_binutils_dwp),
		scratch_test(gcc_and_llvm_dwp),
		scratch_test(clang_and_llvm_dwp),
		scratch_test(dwo_files_with_type_units_and_64_bit_offsets),
		scratch_test(a_compressed_package_beside_a_debug_file),
		scratch_test(a_stale_package_gives_no_names),
		scratch_test(a_stale_package_with_the_same_id_gives_no_names),
		scratch_test(a_standard_supplement),
		scratch_test(a_supplement_that_has_only_strings),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

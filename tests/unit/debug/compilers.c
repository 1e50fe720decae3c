// SPDX-License-Identifier: GPL-3.0-or-later
/* Every byte of real programs, against llvm-symbolizer. */
#include "libbase/text.h"
#include "tests/unit/debug/specimen.h"

/*
 * Both sides become one line for each position. The outermost name is left out, because the
 * symbolizer takes that from the symbol table.
 */
static const char reduce[] = "function flush(last) {\n"
			     "	while (sub(\"/[.]/\", \"/\", file));\n"
			     "	if (line) print address, depth, last ? \"-\" : name, file, line, "
			     "block + 0, start + 0\n"
			     "	line = block = start = 0; depth++\n"
			     "}\n"
			     "/^0x/ { address = $1; depth = -1; next }\n"
			     "/^$/ { flush(1) }\n"
			     "/^[^ ]/ { flush(0); name = $0 }\n"
			     "/^  Filename:/ { file = $2 }\n"
			     "/^  Line:/ { line = $2 }\n"
			     "/^  Discriminator:/ { block = $2 }\n"
			     "/^  Function start line:/ { start = $4 }\n";

/* The symbolizer does not qualify a C++ name that is not mangled. */
static const char *unqualified(const char *name)
{
	int depth = 0;
	for (const char *at = name; *at && !text_starts_with(name, "operator"); at++) {
		depth += (*at == '<') - (*at == '>');
		if (!depth && text_starts_with(at, "::"))
			name = at + 2;
	}
	return name;
}

static void describe(struct buffer *out, struct elf_vaddr address, struct position_chain chain)
{
	for (size_t depth = 0; depth < chain.count; depth++) {
		const struct position *at = &chain.items[depth];
		if (at->line)
			buffer_printf(out, "%#jx %zu %s %s %u %u %u\n", (uintmax_t)address.value,
				      depth,
				      depth + 1 == chain.count ? "-" : unqualified(at->function),
				      at->file, at->line, at->discriminator, at->function_line);
	}
}

/* The symbolizer reads `twin`, which has the same code as `path`. */
static void compare_with(const char *path, const char *twin)
{
	require_program("llvm-symbolizer");
	AUTO_SPECIMEN struct specimen specimen = { 0 };
	specimen_record(&specimen, path);

	AUTO_BUFFER struct buffer addresses = { 0 };
	AUTO_BUFFER struct buffer ours = { 0 };
	size_t inlined = 0;
	FOR_EACH_DEFINED(frame, &specimen.profile.frames) {
		struct position_chain chain = specimen_chain(&specimen, frame->address);
		buffer_printf(&addresses, "%#jx\n", (uintmax_t)frame->address.value);
		describe(&ours, frame->address, chain);
		inlined += chain.count > 1;
	}
	assert_true(inlined > 0);
	write_text("addresses", buffer_text(&addresses));
	write_text("ours", buffer_text(&ours));
	write_text("reduce.awk", reduce);
	assert_shell("env -u DEBUGINFOD_URLS llvm-symbolizer --verbose --no-demangle --addresses "
		     "-e %s <addresses | awk -f reduce.awk >theirs",
		     twin);
	assert_shell("cmp -s ours theirs || ! diff ours theirs | head -20");
}

static void compare(const char *path)
{
	compare_with(path, path);
}

static void check_position(const struct position *position, struct position wanted)
{
	AUTO_FREE char *file = realpath(wanted.file, NULL);
	assert_string_equal(position->function, wanted.function);
	assert_string_equal(position->file, file);
	assert_int_equal(position->line, wanted.line);
	assert_int_equal(position->function_line, wanted.function_line);
}

static void check_mark(const char *path)
{
	AUTO_SPECIMEN struct specimen specimen = { 0 };
	specimen_record(&specimen, path);
	struct position_chain chain = specimen_chain(&specimen, listed_symbol(path, "mark").start);
	assert_int_equal(chain.count, 3);
	check_position(&chain.items[0],
		       (struct position){ "inner", "include/inner.h", 5, 0, .function_line = 3 });
	check_position(&chain.items[1],
		       (struct position){ "middle", "main.c", 6, 0, .function_line = 3 });
	check_position(&chain.items[2],
		       (struct position){ "main", "main.c", 11, 0, .function_line = 8 });
}

static void check_builds(const char *compiler, const char *const *options)
{
	require_program(compiler);
	write_inlining_program();
	for (; *options; options++) {
		print_message("%s %s\n", compiler, *options);
		assert_shell("%s -O2 -g %s main.c other.c -o program", compiler, *options);
		check_mark("program");
		compare("program");
	}
}

#define CHECK_BUILDS(compiler, ...) check_builds(compiler, (const char *[]){ __VA_ARGS__, NULL })

static void gcc_in_every_version(void **state)
{
	(void)state;
	CHECK_BUILDS("gcc", "-gdwarf-2", "-gdwarf-4", "-gdwarf-5", "-gdwarf64", "-O0 -no-pie");
}

static void gcc_with_lto_and_compression(void **state)
{
	(void)state;
	CHECK_BUILDS("gcc", "-flto -gdwarf-4", "-flto -gdwarf-5", "-gz", "-gz=zlib-gnu");
}

static void clang_in_every_version(void **state)
{
	(void)state;
	CHECK_BUILDS("clang", "-gdwarf-4", "-gdwarf-5 -ffunction-sections", "-gdwarf64", "-gz");
}

static void clang_with_lto(void **state)
{
	(void)state;
	require_program("ld.lld");
	CHECK_BUILDS("clang", "-fuse-ld=lld -flto -gdwarf-4", "-fuse-ld=lld -flto=thin -gdwarf-5");
}

static void a_32_bit_program(void **state)
{
	(void)state;
	if (!shell("echo 'int main(){}' | gcc -m32 -xc - 2>/dev/null"))
		skip_because("gcc cannot build 32-bit programs");
	CHECK_BUILDS("gcc", "-m32 -gdwarf-4", "-m32 -gdwarf-5 -gz");
}

static void check_split(const char *compiler)
{
	require_program(compiler);
	write_inlining_program();
	for (int version = 4; version <= 5; version++) {
		assert_shell("c='%s -O2 -gdwarf-%d'; $c main.c other.c -o whole && "
			     "$c -gsplit-dwarf -c main.c other.c && $c main.o other.o -o split",
			     compiler, version);
		check_mark("split");
		compare_with("split", "whole");
	}
}

static void gcc_with_split_dwarf(void **state)
{
	(void)state;
	check_split("gcc");
}

static void clang_with_split_dwarf(void **state)
{
	(void)state;
	check_split("clang");
}

static void a_separate_debug_file(void **state)
{
	(void)state;
	write_inlining_program();
	assert_shell("gcc -O2 -g main.c other.c -o whole && "
		     "objcopy --only-keep-debug --compress-debug-sections whole program.debug && "
		     "objcopy --strip-debug --add-gnu-debuglink=program.debug whole program");
	check_mark("program");
	compare_with("program", "whole");
}

static void sections_compressed_with_zstd(void **state)
{
	(void)state;
	write_inlining_program();
	assert_shell("gcc -O2 -g main.c other.c -o whole");
	if (!shell("objcopy --compress-debug-sections=zstd whole program 2>/dev/null"))
		skip_because("objcopy cannot compress with zstd");
	compare_with("program", "whole");
}

static void write_templates(void)
{
	write_text("main.cc", "#include <algorithm>\n"
			      "namespace outer { namespace { struct box {\n"
			      "	int v; bool operator<(box o) const { return v < o.v; } }; }\n"
			      "__attribute__((noinline)) int work(int *p, int n) {\n"
			      "	struct local { __attribute__((noinline)) static int f(int x) {\n"
			      "		return std::max(x, 3) * x; } };\n"
			      "	auto g = [&](int x) __attribute__((noinline)) { return std::min(x, "
			      "*p); };\n"
			      "	try { std::sort((box *)p, (box *)p + n); if (n > 9) throw n; }\n"
			      "	catch (int e) { return std::max(e, *p); }\n"
			      "	return local::f(n) + g(n); } }\n"
			      "int main(int n, char **v) { return outer::work((int *)v, n); }\n");
}

static void check_templates(const char *compiler)
{
	require_program(compiler);
	write_templates();
	assert_shell("%s -O2 -g main.cc -o program", compiler);
	compare("program");
}

static void gcc_with_namespaces_lambdas_and_local_classes(void **state)
{
	(void)state;
	check_templates("g++");
}

static void clang_with_namespaces_lambdas_and_local_classes(void **state)
{
	(void)state;
	check_templates("clang++");
}

static bool has_function(struct specimen *specimen, const char *name)
{
	FOR_EACH_DEFINED(frame, &specimen->profile.frames) {
		struct position_chain chain = specimen_chain(specimen, frame->address);
		FOR_EACH(position, &chain)
			if (text_starts_with(position->function, name))
				return true;
	}
	return false;
}

static void names_that_gcc_does_not_mangle_are_qualified(void **state)
{
	(void)state;
	write_templates();
	const char *options[] = { "", "-flto" };
	for (size_t i = 0; i < ARRAY_COUNT(options); i++) {
		/* Without local symbols, which would give the mangled names. */
		assert_shell("g++ -O2 -g -Wl,-x %s main.cc -o program", options[i]);
		AUTO_SPECIMEN struct specimen specimen = { 0 };
		specimen_record(&specimen, "program");
		assert_true(
			has_function(&specimen, "outer::(anonymous namespace)::box::operator<"));
		assert_true(has_function(&specimen, "outer::work::{lambda}::operator()"));
		assert_true(has_function(&specimen, "outer::work::local::f"));
		assert_true(has_function(&specimen, "std::sort<"));
		assert_true(has_function(&specimen, "_ZSt3maxIiE"));
	}
}

static void common_data_that_dwz_moved_out(void **state)
{
	(void)state;
	require_program("dwz");
	write_templates();
	assert_shell(
		"g++ -O2 -g main.cc -o whole && mkdir a && cp whole a/program && "
		"cp whole a/twin && dwz -r -m common a/program a/twin && ln -s a/program link");
	compare_with("link", "whole");

	assert_shell("cp whole common");
	AUTO_SPECIMEN struct specimen specimen = { 0 };
	specimen_record(&specimen, "link");
	assert_int_equal(specimen_chain(&specimen, listed_symbol("link", "main").start).count, 0);
	assert_contains(lines_problem(&specimen.lines, specimen.image)->message,
			"needs ../common, which is missing or has changed");
}

/* Its rows count up from address 0, right through the real code. */
static void a_large_discarded_function_lends_no_lines(void **state)
{
	(void)state;
	write_inlining_program();
	assert_shell(
		"{ echo 'void unused(void) {'; yes 'sink++;' | head -n 1000; echo '}'; } >>main.c");
	const char *linkers[] = { "bfd", "gold", "lld", "mold" };
	for (size_t i = 0; i < ARRAY_COUNT(linkers); i++) {
		if (!shell("command -v ld.%s >/dev/null", linkers[i]))
			continue;
		assert_shell("gcc -O1 -g -ffunction-sections -Wl,--gc-sections -fuse-ld=%s "
			     "main.c other.c -o program",
			     linkers[i]);
		check_mark("program");

		AUTO_SPECIMEN struct specimen specimen = { 0 };
		specimen_record(&specimen, "program");
		FOR_EACH_DEFINED(frame, &specimen.profile.frames) {
			struct position_chain chain = specimen_chain(&specimen, frame->address);
			FOR_EACH(position, &chain) {
				assert_string_not_equal(position->function, "unused");
				assert_in_range(position->line, 1, 13);
			}
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(gcc_in_every_version),
		scratch_test(gcc_with_lto_and_compression),
		scratch_test(clang_in_every_version),
		scratch_test(clang_with_lto),
		scratch_test(a_32_bit_program),
		scratch_test(gcc_with_split_dwarf),
		scratch_test(clang_with_split_dwarf),
		scratch_test(a_separate_debug_file),
		scratch_test(sections_compressed_with_zstd),
		scratch_test(gcc_with_namespaces_lambdas_and_local_classes),
		scratch_test(clang_with_namespaces_lambdas_and_local_classes),
		scratch_test(names_that_gcc_does_not_mangle_are_qualified),
		scratch_test(common_data_that_dwz_moved_out),
		scratch_test(a_large_discarded_function_lends_no_lines),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

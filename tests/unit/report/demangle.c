// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/names/demangle.h"

#include "report/names/simplify.h"
#include "tests/unit/support.h"

static void assert_demangles(struct demangler *demangler, const char *name, const char *expected)
{
	AUTO_BUFFER struct buffer out = { 0 };
	demangle(demangler, name, "", &out);
	assert_string_equal(buffer_text(&out), expected);
}

static void only_mangled_names_change(void **state)
{
	static const char *const cases[][2] = {
		{ "f", "f" },
		{ "main.cold", "main.cold" },
		{ "_Zebra", "_Zebra" },
		{ "_Run.part.0", "_Run.part.0" },
		{ "_ZN2ns1fEi", "ns::f(int)" },
		{ "_ZN2ns1fEi@plt", "ns::f(int)@plt" },
		{ "_ZN2ns1fEi.cold", "ns::f(int) [clone .cold]" },
		{ "_ZN2ns1fEi.llvm.123", "ns::f(int) [clone .llvm.123]" },
		{ "_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write" },
		{ "_ZN4core3fmt5write17h0123456789abcdefE.llvm.42", "core::fmt::write.llvm.42" },
		{ "_RNvCs1234_5crate4spin", "crate::spin" },
		{ "_RNvCs1234_5crate4spin.cold", "crate::spin.cold" },
	};
	(void)state;
	CLEANUP(demangler_deinit) struct demangler demangler = { 0 };
	for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
		assert_demangles(&demangler, cases[i][0], cases[i][1]);
	assert_int_equal(demangler.child, 0);
}

#define CHECK_CASES(ada_units, ...) \
	check_cases(ada_units, (const char *const[][2]){ __VA_ARGS__, { NULL } })

/* A case with no second name must stay as it is. */
static void check_cases(const char *ada_units, const char *const (*cases)[2])
{
	CLEANUP(demangler_deinit) struct demangler demangler = { 0 };
	for (; (*cases)[0]; cases++) {
		AUTO_BUFFER struct buffer out = { 0 };
		demangle(&demangler, (*cases)[0], ada_units, &out);
		assert_string_equal(buffer_text(&out), (*cases)[(*cases)[1] != NULL]);
	}
}

static void names_of_d(void **state)
{
	(void)state;
	CHECK_CASES("", { "_Dmain", "D main" }, { "_D3app4workFiZv", "app.work(int)" },
		    { "_D3app4workFiZv.part.0", "app.work(int).part.0" },
		    { "_D3app4workFiZv@plt", "app.work(int)@plt" }, { "_DYNAMIC" }, { "_D3_draw" },
		    { "_Dmainloop" });
}

static void names_of_ada_need_their_unit(void **state)
{
	(void)state;
	CHECK_CASES("ada my_pkg ", { "my_pkg__child__run", "my_pkg.child.run" },
		    { "my_pkg__run__2", "my_pkg.run" }, { "my_pkg__Oadd", "my_pkg.\"+\"" },
		    { "my_pkg__run__inner.3.cold", "my_pkg.run.inner.cold" },
		    { "my_pkg___elabb", "my_pkg'Elab_Body" }, { "_ada_start", "start" },
		    { "ada__text_io__put@plt", "ada.text_io.put@plt" },
		    { "my_pkg__tSO", "my_pkg.t'Output" }, { "my_pkg__aSO__bSO__cSO__dDF" },
		    { "my_pkg__Unknown" }, { "a__b" }, { "my__run" }, { "my_pkg_2__run" });
	CHECK_CASES("", { "my_pkg__run" }, { "_ada_start" });
}

static void names_of_java(void **state)
{
	(void)state;
	CHECK_CASES("", { "_ZN4java4lang6String6charAtEJwi", "java.lang.String.charAt(int)char" },
		    { "_ZN2EJ1fEv", "EJ::f()" },
		    { "La/B$C;run([[JLjava/lang/String;Z[La/D;)[I",
		      "a.B$C.run(long[][], java.lang.String, boolean, a.D[])" },
		    { "Ljava/lang/Object;<init>()V", "java.lang.Object.<init>()" },
		    { "La/B;run(I)" }, { "La/B;run(X)V" }, { "La/B;run(I" }, { "La/B;run()V more" },
		    { "LazyCompile:*f(a;b)" }, { "L;f()V" }, { "Load" });
}

static void names_of_ocaml_in_each_form(void **state)
{
	(void)state;
	CHECK_CASES("", { "camlStdlib__List__map_236", "Stdlib.List.map_236" },
		    { "camlStdlib__List.add_236", "Stdlib.List.add_236" },
		    { "camlStdlib__List$add_236", "Stdlib.List.add_236" },
		    { "camlOps__$3e$3e$3d_17", "Ops.>>=_17" },
		    { "camlOps.$3e$3e$3d_17", "Ops.>>=_17" },
		    { "camlOps$$$3e$$3e$$3d_17", "Ops.>>=_17" }, { "camlApp__f$27_9", "App.f'_9" },
		    { "camlApp__caf$c3$a9_9", "App.caf\xc3\xa9_9" },
		    { "camlApp__a$00_9", "App.a$00_9" }, { "camlApp__entry", "App.entry" },
		    { "camlApp.f_9@plt", "App.f_9@plt" }, { "caml_apply2" }, { "camlInit" },
		    { "camlInit_2" }, { "camlInit.cold" }, { "camlApp__$" });
}

static void a_name_of_d_that_doubles_many_times_stays_mangled(void **state)
{
	(void)state;
	CLEANUP(demangler_deinit) struct demangler demangler = { 0 };
	AUTO_BUFFER struct buffer name = { 0 };

	/* Each parameter is an associative array from the one before it to the same. */
	buffer_put_text(&name, "_D1fFHiiHQeQg");
	for (int i = 0; i < 40; i++)
		buffer_put_text(&name, "HQgQi");
	buffer_put_text(&name, "Zv");
	assert_demangles(&demangler, buffer_text(&name), buffer_text(&name));
	assert_demangles(&demangler, "_D1fFHiiHQeQgZv", "f(int[int], int[int][int[int]])");
}

static void assert_demangles_long_name(struct demangler *demangler)
{
	AUTO_BUFFER struct buffer name = { 0 };
	AUTO_BUFFER struct buffer expected = { 0 };
	buffer_put_text(&name, "_ZN");
	for (int i = 0; i < 200; i++) {
		buffer_printf(&name, "100n%099d", i);
		buffer_printf(&expected, "n%099d::", i);
	}
	buffer_put_text(&name, "1fEv");
	buffer_put_text(&expected, "f()");
	assert_demangles(demangler, buffer_text(&name), buffer_text(&expected));
}

static void a_name_of_20_kilobytes_is_demangled(void **state)
{
	(void)state;
	CLEANUP(demangler_deinit) struct demangler demangler = { 0 };
	assert_demangles_long_name(&demangler);
}

static void a_name_that_overflows_the_stack_stays_mangled(void **state)
{
	(void)state;
	CLEANUP(demangler_deinit) struct demangler demangler = { 0 };
	AUTO_BUFFER struct buffer name = { 0 };
	buffer_put_text(&name, "_Z1f");
	for (int i = 0; i < 500000; i++)
		buffer_put_u8(&name, 'P');
	buffer_put_u8(&name, 'i');
	assert_demangles(&demangler, buffer_text(&name), buffer_text(&name));
	assert_demangles_long_name(&demangler);
}

static void a_name_that_doubles_many_times_stays_mangled(void **state)
{
	(void)state;
	CLEANUP(demangler_deinit) struct demangler demangler = { 0 };
	AUTO_BUFFER struct buffer name = { 0 };
	buffer_put_text(&name, "_Z1f1AIiE");
	for (const char *last = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *last; last++)
		buffer_printf(&name, "S_IS%c_S%c_E", *last, *last);
	assert_demangles(&demangler, buffer_text(&name), buffer_text(&name));
}

static void smart_names_lose_only_defaults(void **state)
{
	static const char *const cases[][2] = {
		{ "f(std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> "
		  "> const&)",
		  "f(std::string const&)" },
		{ "std::map<int, std::vector<int, std::allocator<int> >, std::less<int>, "
		  "std::allocator<std::pair<int const, int> > >::at(int)",
		  "std::map<int, std::vector<int>>::at(int)" },
		{ "std::set<int, std::less<int>, Pool>::clear()",
		  "std::set<int, std::less<int>, Pool>::clear()" },
		{ "f(int, std::allocator<int>)", "f(int, std::allocator<int>)" },
		{ "std::set<int, std::less<void>, std::allocator<int> >::clear()",
		  "std::set<int, std::less<void>>::clear()" },
		{ "std::sort<int*, std::less<int> >()", "std::sort<int*, std::less<int>>()" },
		{ "my::set<int, std::hash<int> >::f()", "my::set<int, std::hash<int>>::f()" },
		{ "g<int, std::allocator<", "g<int, std::allocator<" },
	};
	(void)state;
	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		AUTO_BUFFER struct buffer out = { 0 };
		simplify_name(cases[i][0], &out);
		assert_string_equal(buffer_text(&out), cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_mangled_names_change),
		cmocka_unit_test(names_of_d),
		cmocka_unit_test(names_of_ada_need_their_unit),
		cmocka_unit_test(names_of_java),
		cmocka_unit_test(names_of_ocaml_in_each_form),
		cmocka_unit_test(a_name_of_d_that_doubles_many_times_stays_mangled),
		cmocka_unit_test(a_name_of_20_kilobytes_is_demangled),
		cmocka_unit_test(a_name_that_overflows_the_stack_stays_mangled),
		cmocka_unit_test(a_name_that_doubles_many_times_stays_mangled),
		cmocka_unit_test(smart_names_lose_only_defaults),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

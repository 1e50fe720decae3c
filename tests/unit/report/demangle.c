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
		cmocka_unit_test(a_name_of_20_kilobytes_is_demangled),
		cmocka_unit_test(a_name_that_overflows_the_stack_stays_mangled),
		cmocka_unit_test(a_name_that_doubles_many_times_stays_mangled),
		cmocka_unit_test(smart_names_lose_only_defaults),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

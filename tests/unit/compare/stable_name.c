// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/platform/stable_name.h"

#include "tests/unit/support.h"

static void assert_becomes(const char *name, const char *expected)
{
	AUTO_BUFFER struct buffer out = { 0 };
	stable_name_put(&out, name);
	assert_string_equal(buffer_text(&out), expected);
}

static void hashes_and_clone_suffixes_go(void **state)
{
	(void)state;
	assert_becomes("parse.cold", "parse");
	assert_becomes("parse.cold.1", "parse");
	assert_becomes("parse.constprop.0.isra.12.cold", "parse");
	assert_becomes("parse.cold.constprop.3", "parse");
	assert_becomes("parse.llvm.1234567890123456789", "parse");
	assert_becomes("f(int) [clone .part.0] [clone .cold]", "f(int)");
	assert_becomes("app::run (.llvm.123)", "app::run");
	assert_becomes("app::run::h0123456789abcdef", "app::run");
	assert_becomes("_ZN3app3run17h0123456789abcdefE.llvm.9", "_ZN3app3runE");
	assert_becomes("<std[e28293b1aa0f68bd]::Foo>::run", "<std::Foo>::run");
}

static void lookalikes_stay(void **state)
{
	static const char *const names[] = {
		"mime.part", "main.coldest", "main.f.func1.2", "f(int (&) [16])",
		"a::hello",  ".cold",	     "a.part.1.b",
	};
	(void)state;
	for (size_t i = 0; i < ARRAY_COUNT(names); i++)
		assert_becomes(names[i], names[i]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(hashes_and_clone_suffixes_go),
		cmocka_unit_test(lookalikes_stay),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

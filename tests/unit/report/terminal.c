// SPDX-License-Identifier: GPL-3.0-or-later
/* The layouts for a terminal, on made-up sessions. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "libbase/file.h"
#include "libbase/text.h"
#include "report/names/elide.h"
#include "tests/unit/report/fixture.h"

#define LONG_TEMPLATE(type)                                            \
	"outer::inner::Table<std::pair<std::basic_string<char>, " type \
	">, std::less<void> >::find(int) const"

/* Makes the file that takes the fixture's stdout pass for the pipe to a pager. */
static void use_terminal(unsigned columns)
{
	AUTO_CLOSE int fd = open("stdout", O_WRONLY | O_CREAT | O_CLOEXEC, DEFFILEMODE);
	struct stat status;
	char text[32];

	assert_int_equal(fstat(fd, &status), 0);
	snprintf(text, sizeof(text), "%ju", (uintmax_t)status.st_ino);
	setenv("HOTBIN_PAGED_OUTPUT", text, true);
	snprintf(text, sizeof(text), "%u", columns);
	setenv("COLUMNS", text, true);
	setenv("NO_COLOR", "1", true);
}

static void assert_fits(const char *text, size_t columns)
{
	assert_true(*text);
	for (size_t length; *text; text += length + 1) {
		length = strcspn(text, "\n");
		if (text_width(text, length) > columns)
			fail_msg("wider than %zu: %.*s", columns, (int)length, text);
	}
}

static void add_sorting(struct fixture *f)
{
	add_stack(f, "start main sort compare", 700);
	add_stack(f, "start main sort", 100);
	add_stack(f, "start main shuffle next next next mix", 198);
	add_stack(f, "start main rare", 2);
	save(f);
}

static void only_forks_indent_and_chains_fold(void **state)
{
	struct fixture *f = *state;
	add_sorting(f);
	use_terminal(80);

	assert_string_equal(run(f, "--tree", "-n"), "100.00%          start > main\n"
						    " 80.00%  10.00%  |-sort\n"
						    " 70.00%  70.00%  | > compare\n"
						    " 19.80%          `-shuffle > next (3 times)\n"
						    " 19.80%  19.80%    > mix\n");
	assert_string_equal(run(f, "--tree", "--invert", "-n", "-t", "20"),
			    " 70.00%  70.00%  compare\n"
			    " 70.00%          < sort < main < start\n");
}

static void small_calls_are_hidden_with_a_note(void **state)
{
	struct fixture *f = *state;
	add_sorting(f);
	use_terminal(80);

	assert_contains(run(f, "--tree"), "calls under 0.5% are hidden; -t 0 shows them");
	assert_null(strstr(f->out, "rare"));
	assert_contains(run(f, "--tree", "-t", "0"), "  0.20%   0.20%  `-rare\n");
	assert_null(strstr(f->out, "hidden"));
	assert_contains(run(f, "--tree", "--format=csv"), "rare");
	assert_contains(run(f, "--tree", "--as-oprofile"), "rare");
}

static void the_default_threshold_never_hides_everything(void **state)
{
	struct fixture *f = *state;
	for (uint32_t pid = 1; pid <= 400; pid++)
		add_stack(f, "start work", 1, .pid = pid);
	save(f);
	use_terminal(80);

	assert_contains(run(f, "--tree", "--by=pid"), "  0.25%          pid 400\n");
	run(f, "--tree", "--by=pid", "-t", "0.5");
	assert_contains(f->err, "no row reaches");
}

static void a_tree_of_several_programs_starts_with_each(void **state)
{
	struct fixture *f = *state;
	add_stack(f, "start serve", 3, .application = "/bin/server", .pid = 1);
	add_stack(f, "start ask", 1, .application = "/bin/client", .pid = 2);
	save(f);
	use_terminal(80);

	assert_string_equal(run(f, "--tree", "-n"), " 75.00%          server\n"
						    " 75.00%          > start\n"
						    " 75.00%  75.00%  > serve\n"
						    " 25.00%          client\n"
						    " 25.00%          > start\n"
						    " 25.00%  25.00%  > ask\n");
	assert_contains(run(f, "--tree", "--merge=lib"), "100.00%          start\n");
	assert_contains(run(f, "--tree", "--by=pid"), " 25.00%          pid 2\n");
}

static void every_view_fits_however_deep_or_long(void **state)
{
	static const char *const views[] = { "--tree",
					     "-l",
					     "-c",
					     "--inclusive",
					     "-la",
					     "-lg",
					     "--by=function,pid",
					     "--by=comm,application,image,symbol",
					     "-f" };
	struct fixture *f = *state;
	AUTO_BUFFER struct buffer stack = { 0 };

	for (unsigned depth = 0; depth < 70; depth++) {
		buffer_printf(&stack, "%s\xe6\xbc\xa2\xe5\xad\x97::%060u::level%u<int>(\033[2J)",
			      depth ? " " : "", 0, depth);
		size_t length = stack.bytes.count;
		buffer_put_text(&stack, " leaf");
		add(f,
		    "/opt/a/library/with/a/very/long/name/that/needs/a/whole/line/"
		    "libsomething-long-too.so",
		    NULL, 1, .kind = IMAGE_JIT, .stack = buffer_text(&stack));
		stack.bytes.count = length;
	}
	save(f);
	for (unsigned columns = 80; columns <= 160; columns += 40) {
		use_terminal(columns);
		for (size_t i = 0; i < ARRAY_COUNT(views); i++) {
			assert_fits(run(f, views[i]), columns);
			assert_null(strchr(f->out, '\033'));
		}
		assert_contains(run(f, "--tree"), "level69");
	}
}

static void functions_that_would_look_the_same_get_marks(void **state)
{
	struct fixture *f = *state;
	add(f, "/bin/app", LONG_TEMPLATE("long"), 6, .start = 0x100);
	add(f, "/bin/app", LONG_TEMPLATE("double"), 5, .start = 0x200);
	add(f, "/bin/app", "demo::sum", 4, .start = 0x300);
	add(f, "/bin/app", "demo::sum", 3, .start = 0x400);
	add(f, "/bin/app", "init", 2, .start = 0x500);
	add(f, "/lib/libx.so", "init", 1, .start = 0x500);
	save(f);

	use_terminal(80);
	assert_contains(run(f, "-l"), "::find(...) const {long}\n");
	assert_contains(f->out, "::find(...) const {double}\n");
	assert_contains(f->out, " demo::sum @300\n");
	assert_contains(f->out, " demo::sum @400\n");
	assert_contains(f->out, " init\n");
	assert_contains(run(f, "--by=symbol"), " init {libx.so}\n");

	use_terminal(200);
	assert_contains(run(f, "-l"), LONG_TEMPLATE("long") "\n");
	assert_contains(f->out, " demo::sum @300\n");
	assert_null(strchr(run(f, "-l", "--as-oprofile"), '@'));
}

static const char *const names[][2] = {
	{ "void a::b::c::Parser<int>::parse_all(int) const [clone .isra.0]",
	  "...Parser<...>::parse_all" },
	{ "<alloc::vec::Vec<u8> as core::ops::drop::Drop>::drop", "<Vec<u8> as Drop>::drop" },
	{ "example.com/x/pkg.(*Tree[go.shape.int]).Put", "...x/pkg.(*Tree[...]).Put" },
	{ "java.util.HashMap.<init>(int, float)", "java.util.HashMap.<init>" },
	{ "py::f:/usr/lib/python3/json/coder.py", "py::f:.../coder.py" },
	{ "py::Encoder.<locals>.run:/lib/coder.py", "py::Encoder.<locals>.run" },
	{ "JS:*parse /srv/app/lib/x.js:10:4", "JS:*parse .../x.js:10:4" },
	{ "first(int) | second(int) [shared code]", "first(int) [shared code]" },
	{ "ns::a_function_with_a_very_long_own_name", "a_function_wit...own_name" },
	{ "\xe6\xbc\xa2\xe5\xad\x97::\xc3\xa9\xc3\xa9\xc3\xa9\xc3\xa9::twelve_bytes",
	  "\xe6\xbc\xa2\xe5\xad\x97::\xc3\xa9\xc3\xa9\xc3\xa9\xc3\xa9::twelve_bytes" },
};

static void a_short_name_keeps_the_functions_own(void **state)
{
	(void)state;
	for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
		AUTO_BUFFER struct buffer out = { 0 };
		elide_name(names[i][0], 25, &out);
		assert_string_equal(buffer_text(&out), names[i][1]);

		for (size_t room = 0; room < 70; room++) {
			buffer_clear(&out);
			elide_name(names[i][0], room, &out);
			assert_true(text_width(buffer_text(&out), out.bytes.count) <= room);
		}
	}
}

static void only_templates_have_return_types(void **state)
{
	static const char *const parts[][2] = {
		{ "void ", "sort<int>(int*, int*)" },
		{ "std::pair<int, char const*> const& ", "ns::pick<int>() const" },
		{ "bool ", "std::operator< <char>(A<char> const&, char)" },
		{ "void* ", "operator new<Pool>(unsigned long, Pool&)" },
		{ "int ", "(anonymous namespace)::sum<int>(int)" },
		{ "auto ", "T::f() const::{lambda(auto:1)#1}::operator()<int>(int) const" },
		{ "", "std::vector<unsigned int>::push_back(unsigned int const&)" },
		{ "", "T::operator std::vector<int>() const" },
		{ "", "<Vec<T> as Drop>::drop" },
		{ "", "f(int) | void g<int>(int) [shared code]" },
		{ "", "JS:*f /dir/x.js:3:9" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_COUNT(parts); i++) {
		AUTO_BUFFER struct buffer name = { 0 };
		buffer_printf(&name, "%s%s", parts[i][0], parts[i][1]);
		assert_int_equal(return_type_length(buffer_text(&name)), strlen(parts[i][0]));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_templates_have_return_types),
		report_test(only_forks_indent_and_chains_fold),
		report_test(small_calls_are_hidden_with_a_note),
		report_test(the_default_threshold_never_hides_everything),
		report_test(a_tree_of_several_programs_starts_with_each),
		report_test(every_view_fits_however_deep_or_long),
		report_test(functions_that_would_look_the_same_get_marks),
		cmocka_unit_test(a_short_name_keeps_the_functions_own),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

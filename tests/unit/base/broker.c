// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/broker.h"

#include <errno.h>
#include <fcntl.h>

#include "libbase/descriptors.h"
#include "libbase/file.h"
#include "libbase/safe_path.h"
#include "tests/unit/support.h"

static struct error *create_beneath(void *context, const struct broker_request *request,
				    struct broker_reply *reply)
{
	(void)context;
	reply->fd = safe_path_open_parent(AT_FDCWD, request->name, S_IRWXU);
	return reply->fd < 0 ? error_hint(error_errno(errno, "refused"), "stay below") : NULL;
}

static int ask(const char *name)
{
	return broker_open((struct broker_request){ BROKER_DIRECTORY_ADD, .name = name, .fd = -1 });
}

static void descriptors_and_errors_reach_the_caller(void **state)
{
	(void)state;
	descriptors_reserve_standard_streams();
	assert_false(broker_is_running());
	int connection = -1;
	assert_null(broker_start(create_beneath, NULL, &connection));
	assert_false(broker_is_running());
	assert_null(broker_connect(&connection));
	assert_true(broker_is_running());

	AUTO_CLOSE int parent = ask("a/b/file");
	assert_true(file_is_at(parent, AT_FDCWD, "a/b"));
	assert_int_equal(symlink("a", "link"), 0);
	assert_int_equal(ask("link/file"), -1);
	assert_int_equal(ask("a/../file"), -1);
	assert_int_equal(errno, EINVAL);

	struct broker_reply reply;
	struct error *err = broker_call(
		(struct broker_request){ BROKER_DIRECTORY_ADD, .name = "/file", .fd = -1 }, &reply);
	assert_non_null(err);
	assert_string_equal(err->message, "refused: Invalid argument");
	assert_string_equal(err->hint, "stay below");
	error_destroy(err);

	broker_stop();
	assert_int_equal(ask("a/file"), -1);
	assert_int_equal(errno, ECONNRESET);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(descriptors_and_errors_reach_the_caller),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

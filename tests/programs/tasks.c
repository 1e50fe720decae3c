// SPDX-License-Identifier: GPL-3.0-or-later
/* Usage: tasks SCENE MS [ARGUMENT...]. The ways in which threads and processes come and go. */
#include "burn.h"

#include <linux/sched.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static BURNER(decoy_before)
static BURNER(HOT)
static BURNER(beta)

static unsigned duration;
static char **arguments;
static pthread_t main_thread;

static pthread_t start(void *(*function)(void *))
{
	pthread_t thread;
	REQUIRE(pthread_create(&thread, NULL, function, NULL) == 0);
	return thread;
}

static void await_child(void)
{
	int status;
	REQUIRE(wait(&status) > 0 && status == 0);
}

static pid_t burn_in_child(void)
{
	pid_t child = fork();
	if (child == 0) {
		HOT(duration);
		_exit(0);
	}
	await_child();
	return child;
}

static void *burn(void *unused)
{
	HOT(duration);
	return unused;
}

static void *burn_and_exec(void *unused)
{
	HOT(duration);
	REQUIRE(execv(arguments[0], arguments) == 0);
	return unused;
}

static void *rename_halfway(void *unused)
{
	HOT(duration);
	REQUIRE(prctl(PR_SET_NAME, arguments[0]) == 0);
	beta(duration);
	return unused;
}

static void *outlive_main(void *unused)
{
	REQUIRE(pthread_join(main_thread, NULL) == 0);
	return burn(unused);
}

/* One child burns, and the next, with the same pid, becomes the command in `arguments`. */
static void reuse_pid(void)
{
	pid_t pid = burn_in_child();
	struct clone_args request = {
		.exit_signal = SIGCHLD,
		.set_tid = (uintptr_t)&pid,
		.set_tid_size = 1,
	};
	long child = syscall(SYS_clone3, &request, sizeof(request));
	REQUIRE(child >= 0);
	if (child == 0)
		REQUIRE(execv(arguments[0], arguments) == 0);
	await_child();
}

int main(int argc, char **argv)
{
	REQUIRE(argc > 2);
	const char *scene = argv[1];
	duration = number(argv[2]);
	arguments = argv + 3;
	main_thread = pthread_self();

	if (strcmp(scene, "fork") == 0) {
		for (unsigned left = number(arguments[0]); left; left--)
			printf("%d\n", burn_in_child());
	} else if (strcmp(scene, "threads") == 0) {
		for (unsigned left = number(arguments[0]); left; left--)
			start(burn);
		pthread_exit(NULL);
	} else if (strcmp(scene, "exec") == 0) {
		burn_and_exec(NULL);
	} else if (strcmp(scene, "exec-in-thread") == 0) {
		pthread_join(start(burn_and_exec), NULL);
	} else if (strcmp(scene, "rename") == 0) {
		rename_halfway(NULL);
	} else if (strcmp(scene, "rename-in-thread") == 0) {
		pthread_join(start(rename_halfway), NULL);
	} else if (strcmp(scene, "main-exits") == 0) {
		start(outlive_main);
		pthread_exit(NULL);
	} else {
		REQUIRE(strcmp(scene, "reuse-pid") == 0);
		reuse_pid();
	}
	return 0;
}

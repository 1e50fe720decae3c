// SPDX-License-Identifier: GPL-3.0-or-later
/* Usage: embedding SCRIPT. Runs the script, beside a thread that Python knows nothing of. */
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

/* Declared here, so that the linter needs no Python headers. */
void Py_InitializeEx(int installs_signal_handlers);
int PyRun_SimpleStringFlags(const char *script, void *flags);
void *native_work(void *is_done);

void *native_work(void *is_done)
{
	while (!*(atomic_int *)is_done)
		continue;
	return NULL;
}

int main(int argc, char **argv)
{
	atomic_int is_done = 0;
	pthread_t thread;

	if (argc != 2 || pthread_create(&thread, NULL, native_work, &is_done))
		return 2;
	Py_InitializeEx(0);
	int failure = PyRun_SimpleStringFlags(argv[1], NULL);
	is_done = 1;
	pthread_join(thread, NULL);
	return failure != 0;
}

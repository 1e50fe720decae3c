// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A program to try hotbin on. It takes batches of orders, and is slow for two reasons:
 *
 * - is_duplicate() searches all the earlier orders, which takes CPU time.
 * - charge_cards() waits for the bank, which takes none, so only 'record --wall' shows it.
 *
 * Usage: shop [BATCHES]
 */
#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	DEFAULT_BATCHES = 4,
	BATCH_ORDERS = 25000,
	SIGNATURE_ROUNDS = 300,
	BANK_DELAY_MICROSECONDS = 200 * 1000,
};

/* Marsaglia's xorshift. */
static uint32_t scramble(uint32_t value)
{
	value ^= value << 13;
	value ^= value >> 17;
	return value ^ value << 5;
}

static bool is_duplicate(const uint32_t *orders, size_t count, uint32_t id)
{
	for (size_t i = 0; i < count; i++)
		if (orders[i] == id)
			return true;
	return false;
}

static size_t take_orders(uint32_t *orders, uint32_t *seed)
{
	size_t count = 0;

	for (size_t i = 0; i < BATCH_ORDERS; i++) {
		*seed = scramble(*seed);
		uint32_t id = *seed % 1000000;

		if (!is_duplicate(orders, count, id))
			orders[count++] = id;
	}
	return count;
}

static uint32_t sign_orders(const uint32_t *orders, size_t count)
{
	uint32_t signature = 0;

	for (size_t i = 0; i < count; i++) {
		signature += orders[i];
		for (int round = 0; round < SIGNATURE_ROUNDS; round++)
			signature = scramble(signature);
	}
	return signature;
}

static void charge_cards(int bank, uint32_t signature)
{
	uint32_t receipt;

	if (write(bank, &signature, sizeof(signature)) != sizeof(signature) ||
	    read(bank, &receipt, sizeof(receipt)) != sizeof(receipt))
		errx(EXIT_FAILURE, "the bank does not answer");
}

/* Stands in for a distant server: it answers each request, after a delay. */
static void run_bank(int shop)
{
	uint32_t request;

	prctl(PR_SET_NAME, "bank");
	while (read(shop, &request, sizeof(request)) == sizeof(request)) {
		usleep(BANK_DELAY_MICROSECONDS);
		if (write(shop, &request, sizeof(request)) != sizeof(request))
			break;
	}
}

/* Returns a socket that is connected to a new process. */
static int start_bank(void)
{
	int sockets[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets) != 0)
		err(EXIT_FAILURE, "socketpair");

	pid_t child = fork();
	if (child < 0)
		err(EXIT_FAILURE, "fork");
	if (child == 0) {
		close(sockets[0]);
		run_bank(sockets[1]);
		exit(EXIT_SUCCESS);
	}
	close(sockets[1]);
	return sockets[0];
}

int main(int argc, char **argv)
{
	static uint32_t orders[BATCH_ORDERS];
	long batches = argc > 1 ? strtol(argv[1], NULL, 10) : DEFAULT_BATCHES;
	uint32_t seed = 1;
	int bank = start_bank();

	for (long batch = 0; batch < batches; batch++) {
		size_t count = take_orders(orders, &seed);

		charge_cards(bank, sign_orders(orders, count));
	}
	close(bank);
	wait(NULL);
	return EXIT_SUCCESS;
}

// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Usage: documents FIRST COUNT. Makes up that many numbered documents, and takes each through JSON
 * and CBOR and back with the nlohmann/json library. Prints a checksum of the results.
 */
#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <random>

using nlohmann::json;

static std::string make_text(std::minstd_rand &random, unsigned words)
{
	std::string text;
	while (words--) {
		for (auto left = 2 + random() % 7; left; left--)
			text += static_cast<char>('a' + random() % 26);
		text += random() % 16 ? ' ' : '\n';
	}
	return text;
}

static json make_orders(unsigned seed)
{
	std::minstd_rand random(seed + 1);
	json orders;
	for (int id = 0; id < 200; id++) {
		json &order = orders[id];
		order["id"] = id;
		order["customer"] = make_text(random, 2);
		order["note"] = make_text(random, random() % 20);
		order["paid"] = random() % 4 != 0;
		for (auto left = 1 + random() % 4; left; left--)
			order["items"].push_back({ { "article", random() },
						   { "price", random() % 100000 / 100.0 } });
	}
	return orders;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		abort();
	unsigned seed = strtoul(argv[1], nullptr, 10);
	unsigned checksum = 0;
	for (unsigned long left = strtoul(argv[2], nullptr, 10); left; left--) {
		json orders = make_orders(seed++);
		std::string text = orders.dump(2);
		if (json::from_cbor(json::to_cbor(json::parse(text))) != orders)
			abort();
		checksum = checksum * 31 + std::hash<std::string>()(text);
	}
	printf("%08x\n", checksum);
	return 0;
}

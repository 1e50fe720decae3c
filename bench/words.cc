// SPDX-License-Identifier: GPL-3.0-or-later
/* Much inlined library code in one object, of which bench/topics/annotate.py links many copies. */
#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

template <typename Counts> static unsigned long tally(const std::vector<std::string> &words)
{
	Counts counts;
	for (const auto &word : words)
		counts[word]++;

	std::deque<std::pair<typename Counts::mapped_type, std::string>> ranking;
	for (const auto &count : counts)
		ranking.emplace_back(count.second, count.first);
	std::sort(ranking.begin(), ranking.end());
	return ranking.front().second.size();
}

extern "C" unsigned long work(unsigned long seed)
{
	std::vector<std::string> words;
	for (int i = 0; i < 2000; i++) {
		for (int step = 0; step < 40; step++)
			seed = (seed ^ seed >> 29) * 6364136223846793005UL + 1;
		words.push_back(std::to_string(seed % 1000));
	}
	std::set<std::string> distinct(words.begin(), words.end());
	return seed + distinct.size() + tally<std::map<std::string, int>>(words) +
	       tally<std::unordered_map<std::string, long>>(words);
}

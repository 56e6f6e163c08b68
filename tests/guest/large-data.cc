/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A benchmark whose data is far larger than the caches: large-data KEYS
 */

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <unordered_map>
#include <vector>

int main(int argc, char **argv)
{
    std::vector<unsigned long> keys(argc == 2 ? atol(argv[1]) : 1);
    std::unordered_map<unsigned long, unsigned> counts;
    std::mt19937_64 random;
    unsigned long sum = 0;

    for (auto &key : keys) {
        key = random() % keys.size();
        counts[key]++;
    }
    std::sort(keys.begin(), keys.end());
    for (auto key : keys) {
        sum += counts[key];
    }
    printf("%lu\n", sum);
    return 0;
}

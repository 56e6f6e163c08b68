// SPDX-License-Identifier: GPL-2.0-or-later
// Templates, virtual calls and exceptions. -DEXTRA=1 slows an inlined function.

#include <algorithm>
#include <cstdio>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace shop {

static inline unsigned weigh(const std::vector<unsigned> &items, size_t i)
{
    unsigned weight = items[i] * 31;

#if EXTRA
    for (size_t j = 0; j < i % 64; j++) weight ^= items[j] + weight; // planted
#endif
    return weight;
}

struct Pricer {
    virtual ~Pricer() = default;
    virtual unsigned price(const std::vector<unsigned> &items) const = 0;
};

struct ByWeight : Pricer {
    __attribute__((noinline))
    unsigned price(const std::vector<unsigned> &items) const override
    {
        unsigned sum = 0;

        for (size_t i = 0; i < items.size(); i++) {
            sum += weigh(items, i);
        }
        return sum;
    }
};

__attribute__((noinline)) unsigned check(int depth)
{
    std::string reason(40, 'x');

    if (!depth) {
        throw std::runtime_error(reason);
    }
    return check(depth - 1) + reason.size();
}

__attribute__((noinline)) unsigned checkout(const Pricer &pricer)
{
    std::vector<unsigned> items;
    std::map<unsigned, int> stock;

    for (unsigned i = 0; i < 3000; i++) {
        items.push_back(i * 7919 % 1009);
        stock[items.back()]++;
    }
    std::sort(items.begin(), items.end());
    try {
        return check(5);
    } catch (const std::exception &) {
        return pricer.price(items) + stock.size();
    }
}

}

int main()
{
    return !shop::checkout(*std::make_unique<shop::ByWeight>());
}

// SPDX-License-Identifier: GPL-2.0-or-later
// Functions whose symbols say more than their names. Each does the same work.

#include <string>

#define KEPT __attribute__((noipa))
#define WORK for (int i = 0; i < 10000; i++) __asm__ volatile("")

KEPT void takes_callback(void (*)(int)) { WORK; }
KEPT std::string returns_text() { WORK; return ""; }
template <typename T> KEPT T generic(T value) { WORK; return value; }
namespace { KEPT void hidden() { WORK; } }
KEPT void an_original() { WORK; }
extern "C" void an_alias() __attribute__((alias("_Z11an_originalv")));

int main()
{
    takes_callback(nullptr);
    returns_text();
    generic(1L);
    hidden();
    an_original();
}

/*
 * Random client requests, among them those that only init should make.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../../include/qemu/qemu-pmu-journal.h"
#include "../../protocol/perfvm.h"

#define PICK(values) values[random() % (sizeof(values) / sizeof(*values))]

/* The linker defines it. */
typedef void Label(void);
Label __ehdr_start;

int main(int argc, char **argv)
{
    const size_t size = 2 * JOURNAL_MAX_DATA;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const uint64_t codes[] = {
        REQUEST_SEND, REQUEST_SEND, REQUEST_SEND, REQUEST_FOLLOW_RING,
        PERFVM_CALLGRIND(0), PERFVM_CALLGRIND(1), PERFVM_CALLGRIND(2),
        PERFVM_CALLGRIND(3), PERFVM_CALLGRIND(4), PERFVM_CALLGRIND(5), -1
    };
    const uint64_t pointers[] = {
        (uintptr_t)memory, (uintptr_t)memory + 4093, (uintptr_t)__ehdr_start
    };
    const uint64_t sizes[] = { 0, 1, 4, 4096, JOURNAL_MAX_DATA + 1, -1 };
    const uint64_t numbers[] = { 0, 1, 2, 3, 4, 5, 999, getpid() };

    srandom(atoi(argv[1]));
    for (size_t i = 0; i < size; i++) {
        memory[i] = random() % 4 ? "0123456789abcdef\n "[random() % 18]
                                 : random();
    }
    for (int i = 0; i < 500; i++) {
        uint64_t words[] = {
            PICK(codes), PICK(pointers), PICK(sizes), PICK(numbers),
            PICK(numbers), random() % 8 ? PICK(numbers) : -1
        };

        if (words[0] == REQUEST_FOLLOW_RING) {
            words[3] = PICK(pointers);
        }
        perfvm_submit(words);
    }
    return 0;
}

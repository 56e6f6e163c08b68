/*
 * Each way to enter and leave a function. Every call of burn() costs the same,
 * so a profile must show a whole number of them under each chain of callers.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define KEPT __attribute__((noinline, used))
#define NO_TAIL_CALL() __asm__ volatile("")

static jmp_buf landing;
static sigjmp_buf signal_landing;
static ucontext_t contexts[3];

KEPT void burn(void)
{
    for (int i = 0; i < 1000; i++) {
        NO_TAIL_CALL();
    }
}

#define BURN() do { burn(); NO_TAIL_CALL(); } while (0)

KEPT void recurse(int depth)
{
    BURN();
    if (depth) {
        recurse(depth - 1);
    }
    NO_TAIL_CALL();
}

static void pong(int left);

KEPT void ping(int left)
{
    BURN();
    if (left) {
        pong(left - 1);
    }
}

static KEPT void pong(int left)
{
    BURN();
    ping(left);
}

KEPT void leap(int depth)
{
    if (depth > 0) {
        leap(depth - 1);
    } else if (!depth) {
        longjmp(landing, 1);
    }
    NO_TAIL_CALL();
}

KEPT void land(void)
{
    if (!setjmp(landing)) {
        leap(3);
    }
    BURN();
}

KEPT void handler(int number)
{
    BURN();
    if (number == SIGUSR2) {
        siglongjmp(signal_landing, 1);
    }
}

KEPT void signalled(void)
{
    struct sigaction action = { .sa_handler = handler };

    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR2, &action, NULL);
    raise(SIGUSR1);
    BURN();
    if (!sigsetjmp(signal_landing, 1)) {
        raise(SIGUSR2);
    }
    BURN();
}

KEPT void *worker(void *unused)
{
    for (int i = 0; i < 100; i++) {
        BURN();
        sched_yield();
    }
    return NULL;
}

KEPT void threads(void)
{
    pthread_t all[3];

    for (int i = 0; i < 3; i++) {
        pthread_create(&all[i], NULL, worker, NULL);
    }
    for (int i = 0; i < 3; i++) {
        pthread_join(all[i], NULL);
    }
    BURN();
}

KEPT void yield(int self)
{
    swapcontext(&contexts[self], &contexts[0]);
    BURN();
}

KEPT void first_coroutine(void)
{
    for (;;) {
        yield(1);
    }
}

KEPT void second_coroutine(void)
{
    for (;;) {
        yield(2);
    }
}

KEPT void coroutines(void)
{
    for (int i = 1; i < 3; i++) {
        getcontext(&contexts[i]);
        contexts[i].uc_stack = (stack_t) {
            .ss_sp = malloc(1 << 16), .ss_size = 1 << 16
        };
        makecontext(&contexts[i], i == 1 ? first_coroutine : second_coroutine,
                    0);
    }
    for (int i = 0; i < 9; i++) {
        swapcontext(&contexts[0], &contexts[i % 3 ? 1 : 2]);
    }
    BURN();
}

KEPT void forks(void)
{
    pid_t child = fork();

    BURN();
    if (!child) {
        _exit(0);
    }
    wait(NULL);
}

int main(void)
{
    recurse(4);
    ping(3);
    land();
    signalled();
    threads();
    coroutines();
    forks();
    BURN();
    return 0;
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Programs in which one known instruction misses, N times. */

#include "linux.inc"

/* Each load is of a new line. */
program data_misses
    set_laps N
    set_pointer pages
1:  filler
    load
after_load:
    filler
    filler
    next_page
    lap 1b
    finish

/* Each piece starts on a new line, and is too far on to be prefetched. */
    .balign 512
program code_misses
    .rept N
    filler
    filler
    filler
    jump_to 1f
    .balign 512
1:
    .endr
    finish

    .bss
    .balign PAGE
pages:
    .skip N * PAGE

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* N laps, each of ten instructions with a taken branch of each kind. */

#include "linux.inc"

program laps
    set_laps N
    set_pointer second
top:
    call_to first
    call_pointer
    jump_to tail
first:
    filler
    return
second:
    filler
    return
tail:
    lap top
    finish

/*
 * Recognise the functions of memory allocators by their symbols
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "profiler/allocators.h"

/* The prefixes are those of glibc and musl, jemalloc, mimalloc and tcmalloc. */
#define PREFIX "(?:__libc_|(?:_rjem_)?(?:je_)?|mi_|tc_)"
#define VERSION "(?:@.*)?$"

/*
 * Each group is for the Allocator with its number. Rust's allocators call one
 * of these. C++'s operators are here for the libraries that replace them, but
 * for the placement forms, which allocate nothing.
 */
#define NAMES "^(?:" \
    "(" PREFIX "(?:[mz]alloc(?:x|_aligned|_small)?|p?valloc)|" \
        "_Zn[wa]m(?:St11align_val_t)?(?:RKSt9nothrow_t)?)|" \
    "(" PREFIX "calloc(?:_aligned)?)|" \
    "(" PREFIX "(?:realloc(?:_aligned)?|rallocx))|" \
    "(" PREFIX "(?:memalign|aligned_alloc))|" \
    "(" PREFIX "posix_memalign)|" \
    "(" PREFIX "(?:c?free(?:_aligned)?(?:_sized?)?|s?dallocx)|" \
        "_Zd[la]Pvm?(?:St11align_val_t)?(?:RKSt9nothrow_t)?)|" \
    "(runtime\\.mallocgc|Py_(?:BytesMain|Main|Initialize\\w*)|" \
        "JNI_CreateJavaVM|_ZN2v82V810Initialize.*)" \
    ")" VERSION

Allocator allocators_find(const Symbol *symbol)
{
    static GRegex *names;

    names = names ?: g_regex_new(NAMES, G_REGEX_RAW, 0, NULL);
    for (; symbol; symbol = symbol->alias) {
        g_autoptr(GMatchInfo) match = NULL;

        if (symbol->name && g_regex_match(names, symbol->name, 0, &match)) {
            return g_match_info_get_match_count(match) - 1;
        }
    }
    return ALLOCATOR_NONE;
}

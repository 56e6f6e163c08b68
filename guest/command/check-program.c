/*
 * Say why the user's program can't run, and which option helps
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "protocol/perf-command.h"
#include "guest/command/command.h"

#define LACKS_HINT "--root host runs it with the host's, and --package NAME " \
                   "adds Debian's"

static const struct {
    const char *name;
    unsigned int machine;
    unsigned int machine_32_bit;
} arches[] = { ARCH_ROWS };     /* set-up takes them from data/arches.ini */

typedef struct Program {
    char path[PATH_MAX];
    unsigned int machine;   /* EM_NONE for a script */
    char interpreter[256];
} Program;

static const char *find_variable(const Command *command, const char *prefix)
{
    for (char **item = command->variables.items; item && *item; item++) {
        if (!strncmp(*item, prefix, strlen(prefix))) {
            return *item + strlen(prefix);
        }
    }
    return "";
}

static bool find_executable(const Command *command, const char *name,
                            char *path)
{
    const char *directory = find_variable(command, "PATH=");

    if (strchr(name, '/')) {
        snprintf(path, PATH_MAX, "%s", name);
        return !access(path, X_OK);
    }
    while (*directory) {
        int length = strcspn(directory, ":");

        snprintf(path, PATH_MAX, "%.*s/%s", length, directory, name);
        if (!access(path, X_OK)) {
            return true;
        }
        directory += length + !!directory[length];
    }
    return false;
}

static void read_interpreter(int fd, const Elf64_Ehdr *header, Program *program)
{
    Elf64_Phdr segment;

    for (int i = 0; i < header->e_phnum &&
         pread(fd, &segment, sizeof(segment),
               header->e_phoff + i * sizeof(segment)) > 0; i++) {
        if (segment.p_type == PT_INTERP) {
            (void)!pread(fd, program->interpreter,
                         sizeof(program->interpreter) - 1, segment.p_offset);
        }
    }
}

/* Returns false unless @name is an ELF file or a script with a "#!" line. */
static bool examine_program(const Command *command, const char *name,
                            Program *program)
{
    union {
        Elf64_Ehdr elf;
        char text[256];
    } start = { .text = "" };
    bool is_program = false;
    int fd;

    *program = (Program) { .machine = EM_NONE };
    if (!find_executable(command, name, program->path)) {
        return false;
    }
    fd = open(program->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    (void)!read(fd, &start, sizeof(start) - 1);
    if (!memcmp(start.text, ELFMAG, SELFMAG)) {
        is_program = true;
        program->machine = start.elf.e_machine;
        if (start.elf.e_ident[EI_CLASS] == ELFCLASS64) {
            read_interpreter(fd, &start.elf, program);
        }
    } else {
        is_program = sscanf(start.text, "#!%255s", program->interpreter) == 1;
    }
    close(fd);
    return is_program;
}

/* Examine the workload if the command is perf, or else the command itself. */
static bool examine_command(const Command *command, Program *program)
{
    static const char *const runners[] = { "stat", "record", "trace" };
    char **words = command->arguments.items;
    int subcommand = perf_subcommand(words);

    for (size_t i = 0; subcommand && i < ARRAY_SIZE(runners); i++) {
        if (strcmp(words[subcommand], runners[i])) {
            continue;
        }
        for (char **word = words + subcommand + 1; *word; word++) {
            /* A bare word may be an option's value, unless it follows "--". */
            if ((strchr(*word, '/') || !strcmp(word[-1], "--")) &&
                examine_program(command, *word, program)) {
                return true;
            }
        }
    }
    return examine_program(command, words[0], program);
}

static bool is_foreign(const Program *program, const char **arch)
{
    struct utsname kernel;

    uname(&kernel);
    *arch = NULL;
    for (size_t i = 0; i < ARRAY_SIZE(arches); i++) {
        if (program->machine == arches[i].machine ||
            program->machine == arches[i].machine_32_bit) {
            *arch = arches[i].name;
        }
    }
    return program->machine != EM_NONE &&
           (!*arch || strcmp(*arch, kernel.machine));
}

int program_check(const Command *command)
{
    Program program;
    const char *arch;

    if (!examine_command(command, &program)) {
        return 0;
    }
    if (is_foreign(&program, &arch)) {
        if (arch) {
            dprintf(STDERR_FILENO, "perfvm: %s is built for %s; use --arch "
                    "%s\n", program.path, arch, arch);
        } else {
            dprintf(STDERR_FILENO, "perfvm: %s is built for an architecture "
                    "that --arch doesn't offer\n", program.path);
        }
        return 126;
    }
    if (*program.interpreter && access(program.interpreter, F_OK)) {
        dprintf(STDERR_FILENO, "perfvm: %s: the guest lacks its interpreter, "
                "%s; " LACKS_HINT "\n", program.path, program.interpreter);
        return 127;
    }
    return 0;
}

/*
 * Ask the loader to list the program's libraries, and see whether it fails. Its
 * output is dropped, since the failed command has printed the same message.
 */
const char *program_explain_failure(const Command *command)
{
    Program program;
    const char *arch;
    int status = 0;
    pid_t pid;

    if (chdir(command->directory) || !examine_command(command, &program) ||
        program.machine == EM_NONE || is_foreign(&program, &arch) ||
        access(program.interpreter, X_OK)) {
        return NULL;
    }
    pid = fork();
    if (!pid) {
        dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
        dup2(STDOUT_FILENO, STDERR_FILENO);
        execle(program.interpreter, program.interpreter, "--list", program.path,
               NULL, command->variables.items);
        _exit(0);
    }
    waitpid(pid, &status, 0);
    return status ? "the guest lacks a library that the program needs; "
                    LACKS_HINT : NULL;
}

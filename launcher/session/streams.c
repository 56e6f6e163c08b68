/*
 * What the command gets for each of our standard streams
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include <errno.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "session/streams.h"
#include "session/terminal.h"

/*
 * Init waits for each read's answer before it asks again, so a backlog this
 * large means that the guest is breaking the protocol.
 */
#define MAX_BACKLOG (32 * STREAM_WINDOW)

static bool is_same_file(const struct stat *stream, int other)
{
    struct stat status;

    return !fstat(other, &status) && status.st_dev == stream->st_dev &&
           status.st_ino == stream->st_ino;
}

/* A file in /proc has content, though its size is given as 0. */
static bool hides_its_size(int fd, const struct stat *stream)
{
    struct statvfs disk;

    return fd == STDIN_FILENO && !stream->st_size && !fstatvfs(fd, &disk) &&
           !disk.f_blocks;
}

static StreamKind matching_kind(int fd, const struct stat *stream)
{
    struct stat null;

    if (isatty(fd)) {
        return STREAM_TERMINAL;
    }
    if (S_ISCHR(stream->st_mode) && !stat("/dev/null", &null) &&
        stream->st_rdev == null.st_rdev) {
        return STREAM_NULL;
    }
    if (fd == STDERR_FILENO) {
        /* Merged into one stream, stdout and stderr keep their order. */
        return is_same_file(stream, STDOUT_FILENO) ? STREAM_AS_OUTPUT
                                                 : STREAM_PIPE;
    }
    if ((S_ISREG(stream->st_mode) || S_ISDIR(stream->st_mode)) &&
        !hides_its_size(fd, stream)) {
        return STREAM_FILE;
    }
    /*
     * perf treats a pipe on stdin or stdout as its data file, so only a real
     * pipe may appear as one.
     */
    return S_ISFIFO(stream->st_mode) ? STREAM_PIPE : STREAM_SOCKET;
}

static StreamKind kind_of(int fd, const SessionConfig *config)
{
    struct stat stream = { 0 };

    fstat(fd, &stream);
    if (!config->is_stat) {
        return matching_kind(fd, &stream);
    }
    /*
     * A program buffers a stream according to its kind, so stat always uses the
     * same kinds, to keep the counts independent of redirections.
     */
    return fd == STDIN_FILENO && S_ISREG(stream.st_mode) ? STREAM_SPOOLED
                                                         : STREAM_PIPE;
}

uint32_t streams_kinds(const SessionConfig *config)
{
    uint32_t kinds = 0;

    for (int fd = 0; fd < STANDARD_STREAMS; fd++) {
        kinds |= kind_of(fd, config) << 8 * fd;
    }
    return kinds;
}

bool streams_have_terminal(const SessionConfig *config)
{
    return !config->is_stat && (isatty(STDIN_FILENO) || isatty(STDOUT_FILENO) ||
                                isatty(STDERR_FILENO));
}

static bool input_is_file(const SessionConfig *config)
{
    return kind_of(STDIN_FILENO, config) == STREAM_FILE;
}

void streams_attach(Channel *channel, const SessionConfig *config)
{
    for (int fd = input_is_file(config); fd < STANDARD_STREAMS; fd++) {
        channel_attach(channel, fd, terminal_duplicate(fd));
    }
    channel->streams[STDIN_FILENO].copy = config->input_copy;
}

void streams_describe_input(Channel *channel, const SessionConfig *config)
{
    struct stat status;

    if (input_is_file(config) && !fstat(STDIN_FILENO, &status)) {
        InputRange file = {
            GUINT64_TO_LE(lseek(STDIN_FILENO, 0, SEEK_CUR)),
            GUINT64_TO_LE(status.st_size),
        };

        frame_push(&channel->outgoing, FRAME_INPUT_FILE, 0, &file,
                   sizeof(file));
    }
}

static void send_input(Channel *channel, off_t offset, size_t size)
{
    static uint8_t data[FRAME_MAX_PAYLOAD];
    ssize_t length = 0, more;

    /* Fill the whole range, since the guest treats a short read as EOF. */
    do {
        more = pread(STDIN_FILENO, data + length, size - length,
                     offset + length);
        length += MAX(more, 0);
    } while (more > 0 && length < size);
    frame_push(&channel->outgoing, FRAME_INPUT, more < 0 ? errno : 0, data,
               length);
}

bool streams_serve_input(Channel *channel, const SessionConfig *config,
                         const Frame *frame)
{
    InputRange range;
    uint64_t offset, size;

    if (!frame_unpack(frame, &range, sizeof(range))) {
        return false;
    }
    offset = GUINT64_FROM_LE(range.offset);
    size = GUINT64_FROM_LE(range.size);
    if (frame->type == FRAME_INPUT_USED) {
        /* Leave the offset where the command did, as a local one would. */
        if (input_is_file(config)) {
            lseek(STDIN_FILENO, offset, SEEK_SET);
        }
        return true;
    }
    if (size > FRAME_MAX_PAYLOAD || offset > INT64_MAX - size ||
        channel->outgoing.length > MAX_BACKLOG) {
        return false;
    }
    if (input_is_file(config)) {
        send_input(channel, offset, size);
    } else {
        /* The guest has migrated from a launcher that had a file. */
        channel_send(channel, FRAME_INPUT, ESPIPE);
    }
    return true;
}

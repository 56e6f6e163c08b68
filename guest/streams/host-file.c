/*
 * Stand-ins for standard streams that are files on the host
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

/*
 * Neither a pipe nor a socket will do: perf treats a pipe as a stream of
 * perf.data, and a socket can't be reopened as /dev/stdin or /dev/stdout. So
 * each such stream is a FUSE file system that consists of one regular file. The
 * input is seekable, as the host's file is. The output only appends.
 */

#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "guest/streams/streams.h"

#define MOUNT_POINT OWN_DIRECTORY "/stream"
#define MAX_WRITE (64 * 1024)

typedef struct Server {
    int fd;
    bool is_input;
    struct {
        struct fuse_in_header header;
        union {
            struct fuse_read_in read;
            struct fuse_setattr_in setattr;
            struct {
                struct fuse_write_in write;
                char data[MAX_WRITE];
            };
        };
    } request;
} Server;

static InputRange input;
static int input_fd = -1;
static Frame answer;
static sem_t answered;
static uint8_t received[FRAME_MAX_PAYLOAD];

void host_file_describe_input(const Frame *frame)
{
    frame_unpack(frame, &input, sizeof(input));
    sem_init(&answered, false, 0);
}

void host_file_receive_input(const Frame *frame)
{
    answer = *frame;
    memcpy(received, frame->payload, frame->length);
    sem_post(&answered);
}

/* Fills received[], and returns the length or a negative errno. */
static ssize_t read_from_host(uint64_t offset, size_t size)
{
    host_send(FRAME_ASK_INPUT, 0, &(InputRange) { offset, size },
              sizeof(InputRange));
    TEMP_FAILURE_RETRY(sem_wait(&answered));
    return answer.value ? -(ssize_t)answer.value : answer.length;
}

void host_file_report_offset(void)
{
    InputRange used = {
        input_fd < 0 ? input.offset : lseek(input_fd, 0, SEEK_CUR)
    };

    host_send(FRAME_INPUT_USED, 0, &used, sizeof(used));
}

/* @result is the length of @data, or a negative errno. */
static void reply(const Server *server, const void *data, ssize_t result)
{
    struct fuse_out_header header = {
        .len = sizeof(header) + MAX(result, 0),
        .error = MIN(result, 0),
        .unique = server->request.header.unique,
    };
    struct iovec parts[] = {
        { &header, sizeof(header) }, { (void *)data, MAX(result, 0) },
    };

    (void)!writev(server->fd, parts, ARRAY_SIZE(parts));
}

static void reply_to_init(const Server *server)
{
    struct fuse_init_out out = {
        .major = FUSE_KERNEL_VERSION,
        .minor = FUSE_KERNEL_MINOR_VERSION,
        .max_readahead = FRAME_MAX_PAYLOAD,
        .flags = FUSE_BIG_WRITES,
        .max_write = MAX_WRITE,
    };

    reply(server, &out, sizeof(out));
}

static void reply_with_attributes(const Server *server)
{
    uint64_t size = server->is_input ? input.size : 0;
    struct fuse_attr_out out = {
        .attr_valid = UINT32_MAX,
        .attr = {
            .ino = FUSE_ROOT_ID,
            .size = size,
            .blocks = howmany(size, S_BLKSIZE),
            .mode = S_IFREG | (server->is_input ? 0444 : 0222),
            .nlink = 1,
            .blksize = 4096,
        },
    };

    reply(server, &out, sizeof(out));
}

static void reply_to_open(const Server *server)
{
    struct fuse_open_out out = {
        .open_flags = FOPEN_NOFLUSH |
                      (server->is_input ? FOPEN_KEEP_CACHE : FOPEN_STREAM),
    };

    reply(server, &out, sizeof(out));
}

/* As a pipe does, the output ignores the O_TRUNC of a second open. */
static void reply_to_setattr(const Server *server)
{
    const struct fuse_setattr_in *in = &server->request.setattr;

    if (server->is_input || (in->valid & FATTR_SIZE && in->size)) {
        reply(server, NULL, -EINVAL);
    } else {
        reply_with_attributes(server);
    }
}

static void reply_to_write(const Server *server)
{
    struct fuse_write_out out = { .size = server->request.write.size };

    if (server->is_input) {
        reply(server, NULL, -EBADF);
    } else if (host_write_stream(STDOUT_FILENO, server->request.data,
                                 out.size)) {
        reply(server, &out, sizeof(out));
    } else {
        reply(server, NULL, -EIO);
    }
}

static void *serve_requests(void *opaque)
{
    Server *server = opaque;
    const struct fuse_read_in *in = &server->request.read;

    while (TEMP_FAILURE_RETRY(read(server->fd, &server->request,
                                   sizeof(server->request))) > 0) {
        switch (server->request.header.opcode) {
        case FUSE_INIT:
            reply_to_init(server);
            break;
        case FUSE_GETATTR:
            reply_with_attributes(server);
            break;
        case FUSE_SETATTR:
            reply_to_setattr(server);
            break;
        case FUSE_OPEN:
            reply_to_open(server);
            break;
        case FUSE_READ:
            reply(server, received, server->is_input ?
                  read_from_host(in->offset, in->size) : -EBADF);
            break;
        case FUSE_WRITE:
            reply_to_write(server);
            break;
        default:
            reply(server, NULL, -ENOSYS);
        }
    }
    return NULL;
}

int host_file_open(int stream)
{
    static Server servers[2];
    Server *server = &servers[stream];
    char options[128];
    int fd;

    server->is_input = stream == STDIN_FILENO;
    server->fd = open("/dev/fuse", O_RDWR | O_CLOEXEC);
    snprintf(options, sizeof(options), "fd=%d,rootmode=%o,user_id=0,group_id=0,"
             "allow_other,max_read=%d", server->fd, S_IFREG, FRAME_MAX_PAYLOAD);
    mknod(MOUNT_POINT, S_IFREG, 0);
    if (mount("perfvm", MOUNT_POINT, "fuse", MS_NOATIME, options)) {
        fail("cannot pass on a standard stream that is a file: %s",
             errno == ENODEV ? "the kernel needs CONFIG_FUSE_FS=y"
                             : strerror(errno));
    }
    start_thread(serve_requests, server);
    fd = open(MOUNT_POINT,
              O_CLOEXEC | (server->is_input ? O_RDONLY : O_WRONLY));
    umount2(MOUNT_POINT, MNT_DETACH);
    if (server->is_input) {
        /* Until the kernel has asked for the size, splice() finds no data. */
        fstat(fd, &(struct stat) { 0 });
        lseek(fd, input.offset, SEEK_SET);
        input_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    }
    return fd;
}

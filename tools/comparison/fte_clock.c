// Preloaded into FTE, whose game time follows the clock. Each wait returns at once, one tick later.
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/time.h>
#include <time.h>

// A little over 0.05 s, so that rounding never leaves a tick short.
enum { TICK_MICROSECONDS = 50001, MICROSECONDS = 1000000 };

static int64_t now = MICROSECONDS;

int clock_gettime(clockid_t clock, struct timespec *time) {
    *time = (struct timespec){now / MICROSECONDS, now % MICROSECONDS * 1000};
    return 0;
}

int gettimeofday(struct timeval *time, void *zone) {
    *time = (struct timeval){now / MICROSECONDS, now % MICROSECONDS};
    return 0;
}

int select(int count, fd_set *readable, fd_set *writable, fd_set *failed, struct timeval *timeout) {
    if (readable)
        FD_ZERO(readable);
    now += TICK_MICROSECONDS;
    return 0;
}

int epoll_wait(int poll, struct epoll_event *events, int capacity, int timeout) {
    now += TICK_MICROSECONDS;
    return 0;
}

// Prints how many hours each way of reading the time is ahead of the time in its argument.
#define _GNU_SOURCE
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static void show(const char *name, long seconds, long fraction, long whole, const char *truth) {
  printf("%s %ld\n", name, fraction < 0 || fraction >= whole ? -999 : lround((seconds - atol(truth)) / 3600.0));
}

int main(int argc, char **argv) {
  const char *wall = argv[1], *monotonic = argv[2];
  struct timespec ts;
  struct timeval tv;
  struct timezone zone;
  time_t seconds;
  clock_gettime(CLOCK_REALTIME, &ts), show("clock_gettime", ts.tv_sec, ts.tv_nsec, 1e9, wall);
  clock_gettime(CLOCK_REALTIME_COARSE, &ts), show("coarse", ts.tv_sec, ts.tv_nsec, 1e9, wall);
  gettimeofday(&tv, NULL), show("gettimeofday", tv.tv_sec, tv.tv_usec, 1e6, wall);
  gettimeofday(&tv, &zone), show("with-zone", tv.tv_sec, tv.tv_usec, 1e6, wall);
  show("time", time(NULL), 0, 1, wall);
  time(&seconds), show("stored-time", seconds, 0, 1, wall);
  syscall(SYS_clock_gettime, CLOCK_REALTIME, &ts), show("direct-clock_gettime", ts.tv_sec, ts.tv_nsec, 1e9, wall);
  syscall(SYS_gettimeofday, &tv, NULL), show("direct-gettimeofday", tv.tv_sec, tv.tv_usec, 1e6, wall);
  show("direct-time", syscall(SYS_time, NULL), 0, 1, wall);

  // A wait must neither end before its time, nor last for the offset.
  pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t never = PTHREAD_COND_INITIALIZER;
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  if ((deadline.tv_nsec += 50000000) >= 1000000000) deadline.tv_sec++, deadline.tv_nsec -= 1000000000;
  pthread_mutex_lock(&lock);
  while (pthread_cond_timedwait(&never, &lock, &deadline) != ETIMEDOUT) {}
  clock_gettime(CLOCK_REALTIME, &ts);
  printf("early %d\n", ts.tv_sec < deadline.tv_sec || ts.tv_sec == deadline.tv_sec && ts.tv_nsec < deadline.tv_nsec);

  clock_gettime(CLOCK_MONOTONIC, &ts), show("monotonic", ts.tv_sec, ts.tv_nsec, 1e9, monotonic);
  printf("bad-clock %d\n", clock_gettime(32, &ts) < 0 && errno == EINVAL);
}

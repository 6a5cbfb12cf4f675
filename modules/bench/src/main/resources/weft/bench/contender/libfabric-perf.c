// Does for libfabric's shm provider what `weft perf --json` does for Weft, with the same loops, between two processes.
//
//   cc -O2 libfabric-perf.c -o libfabric-perf -lfabric
//   ./libfabric-perf latency|flood MEASURED-MS SIZE:CONNECTIONS...
//
// The responder has one endpoint and one queue. A connection is one of its peers: an endpoint of the initiator's.
#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MOST_PEERS = 256, NAME = 256, WINDOW = 64, RECEIVES = 512, BATCH = 64, PAGE = 4096, SAMPLES = 1 << 24 };

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(1)))
#define OK(call) check((call), #call)

static bool initiates, latency;
static int control;
static struct fi_info *info;
static struct fid_fabric *fabric;
static struct fid_domain *domain;
static struct fid_av *addresses;
static struct fid_cq *queues[MOST_PEERS];
static struct fid_ep *endpoints[MOST_PEERS];
static fi_addr_t peers[MOST_PEERS];
static int connections, endpoint_count, lane, current, in_flight, used[MOST_PEERS];
static long unclaimed, sample_count;
static size_t size;
static char *payload, *inbox;
static unsigned *samples;

static long check(long result, const char *call) {
  if (result < 0) {
    fprintf(stderr, "%s: %s\n", call, fi_strerror(-result));
    exit(1);
  }
  return result;
}

static long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000L + time.tv_nsec;
}

static void say(long number) { REQUIRE(write(control, &number, sizeof number) == sizeof number); }

static long hear(void) {
  long number;
  REQUIRE(recv(control, &number, sizeof number, MSG_WAITALL) == sizeof number);
  return number;
}

// Receives are posted again just before the next poll, so that a reply never waits for that.
static void progress(void) {
  struct fi_cq_msg_entry entries[BATCH];
  for (; used[current] > 0; used[current]--)
    OK(fi_recv(endpoints[current], inbox, size, NULL, FI_ADDR_UNSPEC, NULL));
  long count = fi_cq_read(queues[current], entries, BATCH);
  if (count == -FI_EAGAIN) return;
  OK(count);
  for (long i = 0; i < count; i++)
    if (entries[i].flags & FI_RECV) unclaimed++, used[current]++;
    else in_flight--;
}

static void send_one(void) {
  long result;
  current = initiates ? lane : 0;
  fi_addr_t peer = peers[initiates ? 0 : lane];
  if (size <= info->tx_attr->inject_size) {
    while ((result = fi_inject(endpoints[current], payload, size, peer)) == -FI_EAGAIN) progress();
  } else {
    while (in_flight == WINDOW || (result = fi_send(endpoints[current], payload, size, NULL, peer, NULL)) == -FI_EAGAIN)
      progress();
    in_flight++;
  }
  OK(result);
  if (++lane == connections) lane = 0;
}

static void receive_one(void) {
  while (unclaimed == 0) progress();
  unclaimed--;
}

static void settle(void) {
  while (in_flight > 0) progress();
}

// The clock is read while the message travels.
static void ping(long count) {
  send_one();
  long last = now();
  for (long i = 1; receive_one(), i < count; i++) {
    send_one();
    long time = now();
    samples[sample_count++ % SAMPLES] = time - last;
    last = time;
  }
}

static long run_round(long count) {
  say(count);
  long start = now();
  if (latency) ping(count);
  else for (long i = 0; i < count; i++) send_one();
  settle();
  hear();
  return now() - start;
}

static int ascending(const void *left, const void *right) {
  unsigned a = *(const unsigned *)left, b = *(const unsigned *)right;
  return (a > b) - (a < b);
}

// Runs rounds of about a quarter of the time each, and returns the messages a nanosecond.
static double run_for(long nanos, long *count) {
  long delivered = 0, elapsed = 0;
  while (elapsed < nanos) {
    long took = run_round(*count);
    delivered += *count;
    elapsed += took;
    if (took < nanos / 4) *count *= 2;
  }
  return (double)delivered / elapsed;
}

static void initiate(long nanos) {
  long count = 2 * connections;
  run_round(count); // The first message to each peer maps its memory.
  run_for(nanos / 2, &count);
  sample_count = 0;
  double rate = run_for(nanos, &count);
  say(0);
  printf("{\"size\":%zu,\"connections\":%d,", size, connections);
  if (latency) {
    long kept = sample_count < SAMPLES ? sample_count : SAMPLES;
    qsort(samples, kept, sizeof *samples, ascending);
    printf("\"p50_us\":%.4f,\"p99_us\":%.4f}\n", samples[kept / 2] / 2e3, samples[kept * 99 / 100] / 2e3);
  } else {
    printf("\"per_second\":%.1f,\"gb_per_s\":%.6f}\n", rate * 1e9, rate * size);
  }
}

static void respond(void) {
  for (long count; (count = hear()) != 0; say(count)) {
    for (long i = 0; i < count; i++) {
      receive_one();
      if (latency) send_one();
    }
    settle();
  }
}

static void open_fabric(void) {
  struct fi_info *hints = fi_allocinfo();
  hints->caps = FI_MSG;
  hints->ep_attr->type = FI_EP_RDM;
  hints->domain_attr->threading = FI_THREAD_DOMAIN;
  hints->domain_attr->mr_mode = FI_MR_VIRT_ADDR;
  hints->fabric_attr->prov_name = strdup("shm");
  OK(fi_getinfo(FI_VERSION(1, 9), NULL, NULL, 0, hints, &info));
  fi_freeinfo(hints);
  OK(fi_fabric(info->fabric_attr, &fabric, NULL));
}

// A queue polls every endpoint bound to it, so the initiator's have one each, as separate processes would.
static void open_endpoints(void) {
  char name[NAME] = {0};
  OK(fi_domain(fabric, info, &domain, NULL));
  OK(fi_av_open(domain, &(struct fi_av_attr){.type = FI_AV_TABLE, .count = MOST_PEERS}, &addresses, NULL));
  endpoint_count = initiates ? connections : 1;
  for (int i = 0; i < endpoint_count; i++) {
    OK(fi_cq_open(domain, &(struct fi_cq_attr){.format = FI_CQ_FORMAT_MSG, .size = 2 * RECEIVES}, &queues[i], NULL));
    OK(fi_endpoint(domain, info, &endpoints[i], NULL));
    OK(fi_ep_bind(endpoints[i], &addresses->fid, 0));
    OK(fi_ep_bind(endpoints[i], &queues[i]->fid, FI_TRANSMIT | FI_RECV));
    OK(fi_enable(endpoints[i]));
    used[i] = RECEIVES / endpoint_count;
    OK(fi_getname(&endpoints[i]->fid, name, &(size_t){NAME}));
    REQUIRE(write(control, name, NAME) == NAME);
  }
  for (int i = 0; i < (initiates ? 1 : connections); i++) {
    REQUIRE(recv(control, name, NAME, MSG_WAITALL) == NAME);
    REQUIRE(fi_av_insert(addresses, name, 1, &peers[i], 0, NULL) == 1);
  }
  lane = current = 0;
}

static void close_endpoints(void) {
  for (int i = 0; i < endpoint_count; i++) {
    OK(fi_close(&endpoints[i]->fid));
    OK(fi_close(&queues[i]->fid));
  }
  OK(fi_close(&addresses->fid));
  OK(fi_close(&domain->fid));
}

static void *touched(size_t bytes) {
  void *memory;
  REQUIRE(posix_memalign(&memory, PAGE, bytes) == 0);
  return memset(memory, 1, bytes);
}

// The loops spin, and would never notice. libfabric removes its files on this signal.
static void on_responder_exit(int number, siginfo_t *child, void *context) {
  if (child->si_code != CLD_EXITED || child->si_status != 0) raise(SIGTERM);
}

int main(int argc, char **argv) {
  int pair[2];
  REQUIRE(argc > 3);
  latency = strcmp(argv[1], "latency") == 0;
  REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
  struct sigaction action = {.sa_sigaction = on_responder_exit, .sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP};
  sigaction(SIGCHLD, &action, NULL);
  pid_t responder = fork();
  REQUIRE(responder >= 0);
  initiates = responder > 0;
  control = pair[initiates];
  close(pair[!initiates]);
  if (!initiates) prctl(PR_SET_PDEATHSIG, SIGTERM);
  else if (latency) samples = touched(SAMPLES * sizeof *samples);

  open_fabric();
  for (int i = 3; i < argc; i++) {
    REQUIRE(sscanf(argv[i], "%zu:%d", &size, &connections) == 2 && connections >= 1 && connections <= MOST_PEERS);
    // A long message completes on its sender's queue, and only the latest sender's is polled.
    REQUIRE(connections == 1 || size <= info->tx_attr->inject_size);
    payload = touched(size);
    inbox = touched(size);
    open_endpoints();
    if (initiates) initiate(atol(argv[2]) * 1000000);
    else respond();
    close_endpoints();
    free(payload);
    free(inbox);
  }
  if (initiates) waitpid(responder, NULL, 0);
  return 0;
}

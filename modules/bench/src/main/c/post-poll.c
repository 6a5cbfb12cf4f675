// What VerbsBenchmark measures, from C: an empty poll, and a 64-byte inline write with its completion.
//
//   cc -O2 post-poll.c -o post-poll -lrdmacm -libverbs && ./post-poll ADAPTER-IPV4-ADDRESS
#include <arpa/inet.h>
#include <rdma/rdma_cma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SIZE = 64, DEPTH = 16, POLL_BATCH = 32, CALLS_PER_CLOCK = 1000, SECONDS = 1 };

#define REQUIRE(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))

static char memory[2 * SIZE];
static struct ibv_cq *queue;
static struct ibv_qp *pair;
static struct ibv_wc completions[POLL_BATCH];
static struct ibv_sge piece;
static struct ibv_send_wr request, *refused;

static int gid_index(struct rdma_cm_id *id) {
  static struct ibv_gid_entry table[1024];
  ssize_t count = ibv_query_gid_table(id->verbs, table, 1024, 0);
  int index = -1;
  for (ssize_t i = 0; i < count; i++)
    if (table[i].port_num == id->port_num && !memcmp(&table[i].gid, &id->route.addr.addr.ibaddr.sgid, 16) &&
        (index < 0 || table[i].gid_type == IBV_GID_TYPE_ROCE_V2))
      index = table[i].gid_index;
  REQUIRE(index >= 0);
  return index;
}

static void connect_to_itself(struct rdma_cm_id *id) {
  struct ibv_port_attr port;
  REQUIRE(!ibv_query_port(id->verbs, id->port_num, &port));
  struct ibv_qp_attr state = {
      .qp_state = IBV_QPS_INIT, .port_num = id->port_num, .qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
      .path_mtu = port.active_mtu, .dest_qp_num = pair->qp_num, .timeout = 17, .retry_cnt = 7,
      .ah_attr = {.port_num = id->port_num, .dlid = port.lid, .is_global = port.link_layer == IBV_LINK_LAYER_ETHERNET,
                  .grh = {.dgid = id->route.addr.addr.ibaddr.sgid, .sgid_index = gid_index(id), .hop_limit = 64}}};
  REQUIRE(!ibv_modify_qp(pair, &state, IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS));
  state.qp_state = IBV_QPS_RTR;
  REQUIRE(!ibv_modify_qp(pair, &state, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                                           IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER));
  state.qp_state = IBV_QPS_RTS;
  REQUIRE(!ibv_modify_qp(pair, &state, IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
                                           IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC));
}

static inline void empty_poll(void) { REQUIRE(ibv_poll_cq(queue, POLL_BATCH, completions) == 0); }

static inline void write_and_poll(void) {
  REQUIRE(!ibv_post_send(pair, &request, &refused));
  int count;
  while ((count = ibv_poll_cq(queue, POLL_BATCH, completions)) == 0) {}
  REQUIRE(count == 1 && completions[0].status == IBV_WC_SUCCESS);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

static inline void measure(const char *name, void (*operation)(void)) {
  double start = now(), seconds;
  long calls = 0;
  for (; (seconds = now() - start) < SECONDS; calls += CALLS_PER_CLOCK)
    for (int i = 0; i < CALLS_PER_CLOCK; i++) operation();
  printf("%s %.1f ns/op\n", name, seconds * 1e9 / calls);
}

int main(int argc, char **argv) {
  struct sockaddr_in address = {.sin_family = AF_INET};
  if (argc != 2 || inet_pton(AF_INET, argv[1], &address.sin_addr) != 1) {
    fputs("usage: post-poll ADAPTER-IPV4-ADDRESS\n", stderr);
    return 2;
  }
  struct rdma_cm_id *id;
  struct ibv_mr *region;
  REQUIRE(!rdma_create_id(NULL, &id, NULL, RDMA_PS_TCP) && !rdma_bind_addr(id, (struct sockaddr *)&address) && id->verbs);
  REQUIRE(region = ibv_reg_mr(id->pd, memory, sizeof memory, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE));
  REQUIRE(queue = ibv_create_cq(id->verbs, 2 * DEPTH, NULL, NULL, 0));
  struct ibv_qp_init_attr wanted = {.send_cq = queue, .recv_cq = queue, .qp_type = IBV_QPT_RC, .cap = {DEPTH, DEPTH, 1, 1, SIZE}};
  REQUIRE(pair = ibv_create_qp(id->pd, &wanted));
  connect_to_itself(id);

  piece = (struct ibv_sge){(uintptr_t)memory, SIZE, region->lkey};
  request = (struct ibv_send_wr){.sg_list = &piece, .num_sge = 1, .opcode = IBV_WR_RDMA_WRITE,
                                 .send_flags = IBV_SEND_SIGNALED | IBV_SEND_INLINE,
                                 .wr.rdma = {(uintptr_t)memory + SIZE, region->rkey}};
  measure("emptyPoll", empty_poll);
  measure("writeAndPoll", write_and_poll);
}

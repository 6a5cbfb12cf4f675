/*
 * A stand-in for libibverbs and librdmacm that is as strict as hardware where Soft-RoCE is lenient. Everything stays in one
 * process, under one lock, and nothing is freed.
 *
 *   192.0.2.1  mlx5_0  RoCE. Answers a read after later requests that have no fence, deletes a pair's completions when it is
 *                      reset or destroyed, flushes a shared receive late, and charges its queues to locked memory.
 *   192.0.2.2  mana_0  Reports no largest message, and grants inline data but ignores the flag. No datagrams or shared queues.
 *   192.0.2.3  mlx5_1  As mlx5_0, on InfiniBand: needs a routing header, and has its address in the partition of index 3.
 *              efa_0   Has no reliable connections.
 *
 * Other addresses are reached through mlx5_0, and never answer. The strict_ functions are for the tests.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <rdma/rdma_cma.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#undef ibv_query_port
#undef ibv_reg_mr

#define NEW(type) ((type *) calloc(1, sizeof(type)))
#define FAIL(error, result) (errno = (error), result)
#define MOST 4096

enum { ROCE, MANA, INFINIBAND, EFA, KINDS };

struct context { struct ibv_context it; int events; };
struct channel { struct ibv_comp_channel it; int events; };
struct cq { struct ibv_cq it; struct ibv_wc *entries; int count, armed, dead; };
struct receive { uint64_t id; struct ibv_sge piece; };
struct receives { struct receive entries[MOST]; unsigned head, tail; };
struct srq { struct ibv_srq it; struct receives receives; };
struct request { struct ibv_send_wr it; struct ibv_sge piece; char bytes[512]; struct request *next; };
struct qp {
    struct ibv_qp it;
    struct receives own;
    struct receive filling;
    struct request *first;
    struct ibv_qp_attr path;
    long locked;
    int is_filling, dead;
};
struct cm_channel { struct rdma_event_channel it; int events; };
struct id { struct rdma_cm_id it; struct id *peer; int listening, answered, dead; };
struct cm_event { struct rdma_cm_event it; char data[196]; };

static struct ibv_device devices[KINDS] = {
    {.name = "mlx5_0"}, {.name = "mana_0"}, {.name = "mlx5_1"}, {.name = "efa_0", .transport_type = IBV_TRANSPORT_UNSPECIFIED}};
static struct ibv_context cm_contexts[] = {{.device = devices}, {.device = devices + 1}, {.device = devices + 2}};
static struct qp *pairs[MOST];
static struct ibv_mr *regions[MOST];
static struct id *listeners[65536];
static int pair_count = 2, region_count = 1, next_port = 20000;
static long locked, limit = -1, stale, requests, pair_attempts, probes;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void unlock(int *unused) { pthread_mutex_unlock(&mutex); }
#define LOCK __attribute__((cleanup(unlock))) int held = pthread_mutex_lock(&mutex)

static int kind_of(struct ibv_context *context) { return context->device - devices; }
static long pages(long bytes) { return (bytes + 4095) & -4096; }
static long power_of_two(long n) { return n <= 1 ? 1 : 2 * power_of_two((n + 1) / 2); }
static int charge(long bytes) { return limit >= 0 && locked + bytes > limit ? 0 : (locked += bytes, 1); }
static void put(int fd, const void *what, size_t size) { if (write(fd, what, size) < 0) abort(); }

/* Makes a pipe whose reading end stays open, so that a late event harms nothing. */
static int open_pipe(int *reading) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC)) abort();
    *reading = dup(ends[0]);
    return ends[1];
}

static void raise_event(struct ibv_context *context, int type, void *subject) {
    struct ibv_async_event event = {.element.qp = subject, .event_type = type};
    put(((struct context *) context)->events, &event, sizeof event);
}

static void complete(struct qp *qp, struct ibv_wc done) {
    struct cq *cq = (struct cq *) qp->it.send_cq;
    if (cq->count == cq->it.cqe) abort();
    done.qp_num = qp->it.qp_num;
    cq->entries[cq->count++] = done;
    if (cq->armed) put(((struct channel *) cq->it.channel)->events, &cq, sizeof cq);
    cq->armed = 0;
}

static void purge(struct qp *qp) {
    struct cq *cq = (struct cq *) qp->it.send_cq;
    int kept = 0;
    for (int i = 0; i < cq->count; i++)
        if (cq->entries[i].qp_num != qp->it.qp_num) cq->entries[kept++] = cq->entries[i];
    cq->count = kept;
    qp->is_filling = 0;
}

static void *flush_shared(void *pair) {
    struct qp *qp = pair;
    usleep(40000);
    LOCK;
    if (qp->is_filling) complete(qp, (struct ibv_wc){.wr_id = qp->filling.id, .status = IBV_WC_WR_FLUSH_ERR});
    qp->is_filling = 0;
    if (!qp->dead) raise_event(qp->it.context, IBV_EVENT_QP_LAST_WQE_REACHED, qp);
    return NULL;
}

static void enter_error(struct qp *qp) {
    pthread_t thread;
    if (qp->it.state == IBV_QPS_ERR) return;
    qp->it.state = IBV_QPS_ERR;
    for (; qp->first; qp->first = qp->first->next)
        complete(qp, (struct ibv_wc){.wr_id = qp->first->it.wr_id, .status = IBV_WC_WR_FLUSH_ERR});
    while (qp->own.head != qp->own.tail)
        complete(qp, (struct ibv_wc){.wr_id = qp->own.entries[qp->own.head++ % MOST].id, .status = IBV_WC_WR_FLUSH_ERR});
    if (qp->it.srq && !pthread_create(&thread, NULL, flush_shared, qp)) pthread_detach(thread);
}

static int is_registered(struct ibv_sge piece) {
    struct ibv_mr *region = piece.lkey < MOST ? regions[piece.lkey] : NULL;
    return !piece.length
        || (region && piece.addr >= (uintptr_t) region->addr && piece.addr + piece.length <= (uintptr_t) region->addr + region->length);
}

static struct receives *receives_of(struct qp *qp) { return qp->it.srq ? &((struct srq *) qp->it.srq)->receives : &qp->own; }

/* Performs a write or a send. Returns a completion status, or -1 if it has to wait for a receive. */
static int perform(struct qp *qp, struct request *request) {
    struct ibv_send_wr *wr = &request->it;
    struct qp *peer = pairs[qp->path.dest_qp_num % MOST];
    int inlined = (wr->send_flags & IBV_SEND_INLINE) && kind_of(qp->it.context) != MANA;
    int immediate = wr->opcode == IBV_WR_SEND_WITH_IMM || wr->opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
    int written = wr->opcode == IBV_WR_RDMA_WRITE || wr->opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
    void *source = inlined ? request->bytes : (void *) request->piece.addr;
    if (!inlined && !is_registered(request->piece)) return IBV_WC_LOC_PROT_ERR;
    if (!peer || peer->dead || peer->it.state == IBV_QPS_ERR || peer->it.state == IBV_QPS_RESET) return IBV_WC_RETRY_EXC_ERR;
    struct receives *receives = receives_of(peer);
    if ((immediate || !written) && receives->head == receives->tail) return -1;
    struct receive *receive = &receives->entries[receives->head % MOST];
    memcpy((void *) (written ? wr->wr.rdma.remote_addr : receive->piece.addr), source, request->piece.length);
    if (immediate || !written) {
        receives->head++;
        complete(peer, (struct ibv_wc){.wr_id = receive->id, .byte_len = request->piece.length, .imm_data = wr->imm_data,
            .opcode = written ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV, .wc_flags = immediate ? IBV_WC_WITH_IMM : 0});
    }
    return IBV_WC_SUCCESS;
}

/* Answers the reads before a request, as late as that may be, and completes all that is before it. */
static void finish_before(struct qp *qp, struct request *end) {
    while (qp->first != end) {
        struct request *request = qp->first;
        if (request->it.opcode == IBV_WR_RDMA_READ)
            memcpy((void *) request->piece.addr, (void *) request->it.wr.rdma.remote_addr, request->piece.length);
        if (request->it.send_flags & IBV_SEND_SIGNALED) complete(qp, (struct ibv_wc){.wr_id = request->it.wr_id});
        qp->first = request->next;
        free(request);
    }
}

static void run(struct qp *qp) {
    struct request *request = qp->first;
    int status = IBV_WC_SUCCESS;
    for (; request; request = request->next) {
        if (request->it.send_flags & IBV_SEND_FENCE) finish_before(qp, request);
        if (request->it.opcode != IBV_WR_RDMA_READ && (status = perform(qp, request))) break;
    }
    finish_before(qp, request);
    if (status > 0) {
        complete(qp, (struct ibv_wc){.wr_id = request->it.wr_id, .status = status});
        qp->first = request->next;
        enter_error(qp);
    }
}

static int post_send(struct ibv_qp *pair, struct ibv_send_wr *wr, struct ibv_send_wr **refused) {
    LOCK;
    struct request **end = &((struct qp *) pair)->first;
    while (*end) end = &(*end)->next;
    for (; wr; wr = wr->next, end = &(*end)->next) {
        *end = NEW(struct request);
        (*end)->it = *wr;
        if (wr->num_sge) (*end)->piece = *wr->sg_list;
        if (wr->send_flags & IBV_SEND_INLINE) memcpy((*end)->bytes, (void *) (*end)->piece.addr, (*end)->piece.length);
    }
    run((struct qp *) pair);
    return 0;
}

static int add_receives(struct receives *receives, struct ibv_recv_wr *wr) {
    LOCK;
    for (; wr; wr = wr->next)
        receives->entries[receives->tail++ % MOST] = (struct receive){wr->wr_id, wr->num_sge ? *wr->sg_list : (struct ibv_sge){}};
    for (int i = 0; i < pair_count; i++)
        if (pairs[i] && !pairs[i]->dead) run(pairs[i]);
    return 0;
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **refused) {
    return add_receives(&((struct qp *) qp)->own, wr);
}

static int post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *wr, struct ibv_recv_wr **refused) {
    return add_receives(&((struct srq *) srq)->receives, wr);
}

static int poll_cq(struct ibv_cq *queue, int most, struct ibv_wc *done) {
    LOCK;
    struct cq *cq = (struct cq *) queue;
    int count = cq->count < most ? cq->count : most;
    memcpy(done, cq->entries, count * sizeof *done);
    memmove(cq->entries, cq->entries + count, (cq->count -= count) * sizeof *done);
    return count;
}

static int req_notify_cq(struct ibv_cq *cq, int solicited) { LOCK; ((struct cq *) cq)->armed = 1; return 0; }

struct ibv_device **ibv_get_device_list(int *count) {
    static struct ibv_device *list[] = {devices, devices + 1, devices + 2, devices + 3, NULL};
    *count = KINDS;
    return list;
}

struct ibv_context *ibv_open_device(struct ibv_device *device) {
    struct context *context = NEW(struct context);
    context->it = (struct ibv_context){.device = device, .num_comp_vectors = 4, .ops = {.post_send = post_send,
        .post_recv = post_recv, .post_srq_recv = post_srq_recv, .poll_cq = poll_cq, .req_notify_cq = req_notify_cq}};
    context->events = open_pipe(&context->it.async_fd);
    return &context->it;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attributes) {
    int mana = kind_of(context) == MANA;
    *attributes = (struct ibv_device_attr){.vendor_id = mana ? 0x1414 : 0x02c9, .max_qp_wr = 32768, .max_cqe = (1 << 22) - 1,
        .max_qp_rd_atom = 16, .max_qp_init_rd_atom = 16, .max_srq = mana ? 0 : 1024};
    return 0;
}

int ibv_query_port(struct ibv_context *context, uint8_t port, struct _compat_ibv_port_attr *attributes) {
    int kind = kind_of(context);
    *(struct ibv_port_attr *) attributes = (struct ibv_port_attr){.state = IBV_PORT_ACTIVE, .active_mtu = IBV_MTU_1024,
        .max_msg_sz = kind == MANA ? 0 : 1 << 30, .lid = kind == INFINIBAND, .flags = kind == INFINIBAND ? IBV_QPF_GRH_REQUIRED : 0,
        .link_layer = kind == EFA ? IBV_LINK_LAYER_UNSPECIFIED : kind == INFINIBAND ? IBV_LINK_LAYER_INFINIBAND : IBV_LINK_LAYER_ETHERNET};
    return 0;
}

static union ibv_gid gid_of(int kind) {
    union ibv_gid mapped = {.raw = {[10] = 0xff, 0xff, 192, 0, 2, kind + 1}}, local = {.raw = {0xfe, 0x80, [15] = kind}};
    return kind >= INFINIBAND ? local : mapped;
}

ssize_t _ibv_query_gid_table(struct ibv_context *context, struct ibv_gid_entry *table, size_t most, uint32_t flags, size_t size) {
    *table = (struct ibv_gid_entry){.gid = gid_of(kind_of(context)), .port_num = 1, .gid_type = IBV_GID_TYPE_ROCE_V2};
    return 1;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context) {
    struct ibv_pd *pd = NEW(struct ibv_pd);
    pd->context = context;
    return pd;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *address, size_t length, int access) {
    LOCK;
    if (!charge(pages((uintptr_t) address % 4096 + length))) return FAIL(ENOMEM, NULL);
    struct ibv_mr *region = regions[region_count] = NEW(struct ibv_mr);
    *region = (struct ibv_mr){.addr = address, .length = length, .lkey = region_count, .rkey = region_count};
    region_count++;
    return region;
}

int ibv_dereg_mr(struct ibv_mr *region) {
    LOCK;
    locked -= pages((uintptr_t) region->addr % 4096 + region->length);
    regions[region->lkey] = NULL;
    return 0;
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context) {
    struct channel *channel = NEW(struct channel);
    channel->events = open_pipe(&channel->it.fd);
    return &channel->it;
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int size, void *serial, struct ibv_comp_channel *channel, int vector) {
    LOCK;
    long entries = power_of_two(size + 1);
    if (vector >= context->num_comp_vectors) return FAIL(EINVAL, NULL);
    if (!charge(pages(entries * 64))) return FAIL(ENOMEM, NULL);
    struct cq *cq = NEW(struct cq);
    cq->it = (struct ibv_cq){.context = context, .channel = channel, .cq_context = serial, .cqe = entries - 1};
    cq->entries = calloc(entries, sizeof *cq->entries);
    return &cq->it;
}

int ibv_destroy_cq(struct ibv_cq *cq) {
    LOCK;
    locked -= pages((cq->cqe + 1) * 64L);
    ((struct cq *) cq)->dead = 1;
    return 0;
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **serial) {
    LOCK;
    do {
        if (read(channel->fd, cq, sizeof *cq) <= 0) return -1;
    } while (((struct cq *) *cq)->dead);
    *serial = (*cq)->cq_context;
    return 0;
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event) {
    return read(context->async_fd, event, sizeof *event) > 0 ? 0 : -1;
}

/* The sizes are those of rdma-core's mlx5_calc_sq_size and mlx5_calc_rq_size, for a reliable pair with one entry a request. */
struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *wanted) {
    LOCK;
    long entry = (192 + 4 + wanted->cap.max_inline_data + 63) & -64, sends = power_of_two(wanted->cap.max_send_wr * entry);
    long bytes = pages(sends + (wanted->srq ? 0 : power_of_two(wanted->cap.max_recv_wr) * 16));
    pair_attempts++;
    if (kind_of(pd->context) == MANA && wanted->qp_type != IBV_QPT_RC) return FAIL(EOPNOTSUPP, NULL);
    if (entry > 512 || sends / 64 > 32768) return FAIL(EINVAL, NULL);
    if (!charge(bytes)) return FAIL(ENOMEM, NULL);
    if (kind_of(pd->context) != MANA) wanted->cap.max_inline_data = entry - 196;
    struct qp *qp = pairs[pair_count] = NEW(struct qp);
    qp->it = (struct ibv_qp){.context = pd->context, .send_cq = wanted->send_cq, .srq = wanted->srq, .qp_num = pair_count++};
    qp->locked = bytes;
    return &qp->it;
}

int ibv_modify_qp(struct ibv_qp *pair, struct ibv_qp_attr *attributes, int mask) {
    LOCK;
    struct qp *qp = (struct qp *) pair;
    if (mask & IBV_QP_PKEY_INDEX) qp->path.pkey_index = attributes->pkey_index;
    if (mask & IBV_QP_AV) {
        if (!attributes->ah_attr.is_global) return EINVAL;
        qp->path.ah_attr = attributes->ah_attr;
        qp->path.dest_qp_num = attributes->dest_qp_num;
    }
    if (attributes->qp_state == IBV_QPS_ERR) enter_error(qp);
    if (attributes->qp_state == IBV_QPS_RESET) purge(qp);
    pair->state = attributes->qp_state;
    return 0;
}

int ibv_destroy_qp(struct ibv_qp *pair) {
    LOCK;
    struct qp *qp = (struct qp *) pair;
    purge(qp);
    locked -= qp->locked;
    qp->dead = 1;
    return 0;
}

struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *wanted) {
    return kind_of(pd->context) == MANA ? FAIL(EOPNOTSUPP, NULL) : &NEW(struct srq)->it;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel) { return close(channel->fd); }
int ibv_close_device(struct ibv_context *context) { return close(context->async_fd); }
int ibv_destroy_srq(struct ibv_srq *srq) { return 0; }
int ibv_dealloc_pd(struct ibv_pd *pd) { return 0; }
void ibv_free_device_list(struct ibv_device **list) {}
void ibv_ack_cq_events(struct ibv_cq *cq, unsigned count) {}
void ibv_ack_async_event(struct ibv_async_event *event) {}

static struct cm_event *new_event(struct id *id, int type, int status, const void *data, int length, int padded) {
    struct cm_event *event = NEW(struct cm_event);
    event->it = (struct rdma_cm_event){.id = &id->it, .event = type, .status = status,
        .param.conn = {.private_data = event->data, .private_data_len = padded, .responder_resources = 16, .initiator_depth = 16}};
    if (length) memcpy(event->data, data, length);
    return event;
}

static int post_event(struct cm_event *event) {
    put(((struct cm_channel *) event->it.id->channel)->events, &event, sizeof event);
    return 0;
}

static int tell(struct id *id, int type, int status) { return post_event(new_event(id, type, status, NULL, 0, 0)); }

static int kind_at(struct sockaddr_in *address) {
    unsigned kind = ntohl(address->sin_addr.s_addr) - 0xc0000201;
    return kind < EFA ? (int) kind : -1;
}

static void attach(struct rdma_cm_id *id, int kind, int port) {
    id->verbs = &cm_contexts[kind];
    id->port_num = 1;
    id->route.addr.addr.ibaddr.sgid = gid_of(kind);
    id->route.addr.src_sin = (struct sockaddr_in){AF_INET, port ? port : htons(next_port++), {htonl(0xc0000201 + kind)}};
}

struct rdma_event_channel *rdma_create_event_channel(void) {
    struct cm_channel *channel = NEW(struct cm_channel);
    channel->events = open_pipe(&channel->it.fd);
    return &channel->it;
}

int rdma_get_cm_event(struct rdma_event_channel *channel, struct rdma_cm_event **event) {
    LOCK;
    do {
        if (read(channel->fd, event, sizeof *event) <= 0) return -1;
    } while (((struct id *) (*event)->id)->dead);
    return 0;
}

int rdma_create_id(struct rdma_event_channel *channel, struct rdma_cm_id **id, void *context, enum rdma_port_space space) {
    *id = &NEW(struct id)->it;
    (*id)->channel = channel;
    return 0;
}

int rdma_bind_addr(struct rdma_cm_id *id, struct sockaddr *address) {
    LOCK;
    struct sockaddr_in *local = (struct sockaddr_in *) address;
    if (kind_at(local) < 0) return FAIL(ENODEV, -1);
    attach(id, kind_at(local), local->sin_port);
    return 0;
}

int rdma_listen(struct rdma_cm_id *id, int backlog) {
    LOCK;
    listeners[id->route.addr.src_sin.sin_port] = (struct id *) id;
    ((struct id *) id)->listening = 1;
    return 0;
}

int rdma_resolve_addr(struct rdma_cm_id *id, struct sockaddr *source, struct sockaddr *target, int millis) {
    LOCK;
    id->route.addr.dst_sin = *(struct sockaddr_in *) target;
    attach(id, kind_at(&id->route.addr.dst_sin) < 0 ? ROCE : kind_at(&id->route.addr.dst_sin), 0);
    return tell((struct id *) id, RDMA_CM_EVENT_ADDR_RESOLVED, 0);
}

int rdma_resolve_route(struct rdma_cm_id *id, int millis) { return tell((struct id *) id, RDMA_CM_EVENT_ROUTE_RESOLVED, 0); }

/* An identifier's context holds its queue pair's number. */
int rdma_init_qp_attr(struct rdma_cm_id *id, struct ibv_qp_attr *attributes, int *mask) {
    LOCK;
    struct id *peer = ((struct id *) id)->peer;
    attributes->pkey_index = kind_of(id->verbs) == INFINIBAND ? 3 : 0;
    attributes->ah_attr.is_global = 1;
    attributes->dest_qp_num = peer ? (uintptr_t) peer->it.context : 0;
    *mask = attributes->qp_state == IBV_QPS_INIT ? IBV_QP_PKEY_INDEX : attributes->qp_state == IBV_QPS_RTR ? IBV_QP_AV : 0;
    return 0;
}

int rdma_connect(struct rdma_cm_id *connector, struct rdma_conn_param *terms) {
    LOCK;
    struct id *id = (struct id *) connector, *listener = listeners[connector->route.addr.dst_sin.sin_port];
    connector->context = (void *) (uintptr_t) terms->qp_num;
    requests++;
    probes += !connector->route.addr.dst_sin.sin_port;
    if (kind_at(&connector->route.addr.dst_sin) < 0) return 0;
    if (!listener || !listener->listening) return tell(id, RDMA_CM_EVENT_REJECTED, 8);
    if (stale > 0) return stale--, tell(id, RDMA_CM_EVENT_REJECTED, 10);
    id->peer = NEW(struct id);
    *id->peer = (struct id){.it = listener->it, .peer = id};
    id->peer->it.route.addr.dst_sin = connector->route.addr.src_sin;
    struct cm_event *event = new_event(id->peer, RDMA_CM_EVENT_CONNECT_REQUEST, 0, terms->private_data, terms->private_data_len, 56);
    event->it.listen_id = &listener->it;
    id->answered = 1;
    return post_event(event);
}

int rdma_accept(struct rdma_cm_id *acceptor, struct rdma_conn_param *terms) {
    LOCK;
    struct id *id = (struct id *) acceptor;
    acceptor->context = (void *) (uintptr_t) terms->qp_num;
    id->answered = 1;
    return post_event(new_event(id->peer, RDMA_CM_EVENT_CONNECT_RESPONSE, 0, terms->private_data, terms->private_data_len, 196));
}

static int reject(struct id *id, const void *data, int length) {
    id->answered = 1;
    return post_event(new_event(id->peer, RDMA_CM_EVENT_REJECTED, 28, data, length, 148));
}

int rdma_reject(struct rdma_cm_id *id, const void *data, uint8_t length) { LOCK; return reject((struct id *) id, data, length); }
int rdma_establish(struct rdma_cm_id *id) { LOCK; return tell(((struct id *) id)->peer, RDMA_CM_EVENT_ESTABLISHED, 0); }

int rdma_disconnect(struct rdma_cm_id *id) {
    LOCK;
    tell(((struct id *) id)->peer, RDMA_CM_EVENT_DISCONNECTED, 0);
    return tell((struct id *) id, RDMA_CM_EVENT_DISCONNECTED, 0);
}

/* The one disconnect request that the kernel sends from here is always lost. */
int rdma_destroy_id(struct rdma_cm_id *identifier) {
    LOCK;
    struct id *id = (struct id *) identifier;
    id->dead = 1;
    id->listening = 0;
    return id->peer && !id->answered ? reject(id, NULL, 0) : 0;
}

void rdma_destroy_event_channel(struct rdma_event_channel *channel) { close(channel->fd); }
int rdma_ack_cm_event(struct rdma_cm_event *event) { return 0; }
int rdma_set_option(struct rdma_cm_id *id, int level, int name, void *value, size_t size) { return 0; }

/* Allows this many more bytes of locked memory, or any number if it is negative. */
long strict_allow(long bytes) { LOCK; return limit = bytes < 0 ? -1 : locked + bytes; }
long strict_locked(long unused) { LOCK; return locked; }
long strict_last_pair(long unused) { LOCK; return pair_count - 1; }
long strict_pair_attempts(long unused) { LOCK; return pair_attempts; }
long strict_requests(long unused) { LOCK; return requests; }
long strict_probes(long unused) { LOCK; return probes; }
long strict_reject_as_stale(long count) { LOCK; return stale = count; }
long strict_partition(long pair) { LOCK; return pairs[pair]->path.pkey_index; }
long strict_service_level(long pair) { LOCK; return pairs[pair]->path.ah_attr.sl; }
long strict_is_destroyed(long pair) { LOCK; return pairs[pair]->dead; }
long strict_fail_completion_queue(long pair) { LOCK; raise_event(pairs[pair]->it.context, IBV_EVENT_CQ_ERR, pairs[pair]->it.send_cq); return 0; }
long strict_fail_shared_queue(long pair) { LOCK; raise_event(pairs[pair]->it.context, IBV_EVENT_SRQ_ERR, pairs[pair]->it.srq); return 0; }

/* Has a pair take a shared receive for a message that never ends, as when its sender dies. */
long strict_begin_message(long pair) {
    LOCK;
    struct receives *receives = receives_of(pairs[pair]);
    if (receives->head == receives->tail) return 0;
    pairs[pair]->filling = receives->entries[receives->head++ % MOST];
    return pairs[pair]->is_filling = 1;
}

/* Moves a listener's address to another port of a bond, where its identifier hears nothing. */
long strict_fail_over(long port) {
    LOCK;
    listeners[htons(port)]->listening = 0;
    return tell(listeners[htons(port)], RDMA_CM_EVENT_ADDR_CHANGE, 0);
}

package weft.device.verbs.connection;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;
import weft.device.PathOptions;
import weft.device.verbs.generated.rdma_cm_event;
import weft.device.verbs.generated.rdma_conn_param;

/**
 * A copy of one of the connection manager's events, which outlives its acknowledgement.
 *
 * @param readsServed how many reads at once the peer wants served here
 * @param readsIssued how many reads at once the peer will serve
 */
record CmEvent(int type, int status, byte[] data, int readsServed, int readsIssued) {
    static CmEvent copyOf(MemorySegment event) {
        MemorySegment terms = rdma_cm_event.param.conn(rdma_cm_event.param(event));
        MemorySegment data = rdma_conn_param.private_data(terms);
        int length = data.address() == 0 ? 0 : Byte.toUnsignedInt(rdma_conn_param.private_data_len(terms));
        return new CmEvent(
                rdma_cm_event.event(event),
                rdma_cm_event.status(event),
                data.asSlice(0, length).toArray(JAVA_BYTE),
                Byte.toUnsignedInt(rdma_conn_param.responder_resources(terms)),
                Byte.toUnsignedInt(rdma_conn_param.initiator_depth(terms)));
    }

    /** Lowers this side's numbers of concurrent reads to what the peer allows. */
    PathOptions agree(PathOptions ours) {
        return new PathOptions(
                ours.mtu(),
                Math.min(ours.readsServed(), readsServed),
                Math.min(ours.readsIssued(), readsIssued),
                ours.retries(),
                ours.notReadyRetries());
    }
}

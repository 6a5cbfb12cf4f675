package weft.provider.o2ib;

import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import weft.fabric.CompletionKind;
import weft.fabric.FabricException;
import weft.provider.o2ib.lnet.LNetPeer;
import weft.provider.support.common.BufferChecks;
import weft.provider.support.common.CoreSettings;
import weft.provider.support.common.Failures;
import weft.provider.support.link.ProtocolContext;
import weft.provider.support.progress.Awaitable;
import weft.provider.support.progress.CompletionSink;
import weft.provider.support.progress.ProgressQueue;

/** The program's view of a {@link Peer}: it checks each post, and takes the lock. */
final class PeerCalls implements LNetPeer {
    private final Node node;
    private final Peer peer;
    private final ProtocolContext fabric;
    private final ProgressQueue queue;
    private final int depth;

    PeerCalls(Node node, Peer peer) {
        this.node = node;
        this.peer = peer;
        this.fabric = node.site.fabric();
        this.queue = node.site.queue();
        this.depth = fabric.settings().get(CoreSettings.SEND_DEPTH);
    }

    @Override
    public long nid() {
        return peer.nid();
    }

    @Override
    public boolean put(
            int portal,
            long matchBits,
            int remoteOffset,
            long userData,
            MemorySegment source,
            long offset,
            int length,
            long context) {
        BufferChecks.source(fabric.host(), source, offset, length);
        return post(CompletionKind.SENT, portal, matchBits, remoteOffset, userData, source, offset, length, context);
    }

    @Override
    public boolean putAcknowledged(
            int portal,
            long matchBits,
            int remoteOffset,
            long userData,
            MemorySegment source,
            long offset,
            int length,
            long context) {
        BufferChecks.source(fabric.host(), source, offset, length);
        return post(CompletionKind.WRITTEN, portal, matchBits, remoteOffset, userData, source, offset, length, context);
    }

    @Override
    public boolean get(
            int portal, long matchBits, int remoteOffset, MemorySegment target, long offset, int length, long context) {
        BufferChecks.target(fabric.host(), target, offset, length);
        return post(CompletionKind.READ, portal, matchBits, remoteOffset, 0, target, offset, length, context);
    }

    private boolean post(
            CompletionKind kind,
            int portal,
            long matchBits,
            int remoteOffset,
            long userData,
            MemorySegment buffer,
            long offset,
            int length,
            long context) {
        Node.checkPortal(portal);
        BufferChecks.atMost(length, Wire.LARGEST_PAYLOAD, "a PUT or GET");
        if (remoteOffset < 0) {
            throw new IllegalArgumentException("the remote offset cannot be negative: " + remoteOffset);
        }
        queue.enter();
        try {
            if (peer.pendingCalls() >= depth || !queue.reserve(peer.pendingCalls())) {
                return false;
            }
            Call call = begin(buffer, offset, length).completeAs(kind, queue.sink(), context);
            if (kind == CompletionKind.READ) {
                call.envelope.get(portal, matchBits, remoteOffset, length);
            } else {
                call.envelope.put(portal, matchBits, remoteOffset, userData, length);
            }
            if (kind == CompletionKind.SENT) {
                call.envelope.handle(Envelope.NO_HANDLE, Envelope.NO_HANDLE);
            }
            peer.start(call);
            return true;
        } finally {
            queue.exit();
        }
    }

    private Call begin(MemorySegment buffer, long offset, int length) {
        Call call = node.calls.begin(peer).buffer(buffer, offset, length);
        call.envelope.to(peer.nid(), Envelope.LUSTRE_PID).handle(node.stamp, call.handle);
        return call;
    }

    @Override
    public List<String> ping(Duration timeout) throws FabricException {
        long nanos = Math.max(0, TimeUnit.NANOSECONDS.convert(timeout));
        byte[] reply = new byte[Ping.SINK_BYTES];
        Answer answer = new Answer();
        queue.enter();
        try {
            Call call = begin(MemorySegment.ofArray(reply), 0, reply.length).completeAs(CompletionKind.READ, answer, 0);
            call.envelope.get(Ping.PORTAL, Ping.MATCH_BITS, 0, reply.length);
            peer.start(call);
            if (!queue.awaitEvent(answer, 0, nanos)) {
                FabricException late = peer.timedOut(call, nanos);
                call.fail(late);
                throw late;
            }
            return Ping.interfaces(reply, answer.length());
        } catch (ProtocolException e) {
            throw Failures.cannot("ping " + Nid.text(nid()), e);
        } finally {
            queue.exit();
        }
    }

    /** Where a ping completes, in place of the program's queue. */
    private static final class Answer implements CompletionSink, Awaitable {
        private int length = -1;
        private @Nullable FabricException failure;

        @Override
        public void add(CompletionKind kind, long context, int received, long value, long source) {
            length = received;
        }

        @Override
        public void addFailure(long context, long source, FabricException cause) {
            failure = cause;
        }

        @Override
        public boolean holds(int wanted) {
            return length >= 0 || failure != null;
        }

        int length() throws FabricException {
            if (failure != null) {
                throw Failures.rethrown(failure);
            }
            return length;
        }
    }
}

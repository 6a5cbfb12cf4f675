package weft.provider.support.endpoint;

import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.device.Host;
import weft.fabric.Address;
import weft.fabric.Backpressure;
import weft.fabric.Buffers;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointState;
import weft.fabric.FabricException;
import weft.fabric.spi.FabricProvider;
import weft.provider.support.link.Link;
import weft.provider.support.link.ProtocolContext;
import weft.provider.support.progress.Operation;
import weft.provider.support.progress.OperationQueue;
import weft.provider.support.progress.ProgressQueue;

/**
 * An endpoint as the program holds it. This class takes sends and receives, singly or in batches, and leaves connecting
 * and closing to its {@link EndpointLifecycle}. A batch pays for the lock and the flush once.
 */
abstract sealed class AbstractEndpoint implements EndpointDataPath permits StreamEndpoint, MessageEndpoint {
    final EndpointLifecycle lifecycle;
    final FabricProvider provider;
    final Host host;
    final ProgressQueue queue;
    final OperationQueue sends;
    final OperationQueue receives;

    AbstractEndpoint(EndpointLifecycle lifecycle, ProtocolContext context) {
        this.lifecycle = lifecycle;
        this.provider = context.provider();
        this.host = context.host();
        this.queue = lifecycle.queue();
        this.sends = lifecycle.sends();
        this.receives = lifecycle.receives();
    }

    /** Throws if the buffer cannot be sent. */
    abstract void checkSource(MemorySegment source, long offset, int length);

    /** Throws if the buffer cannot be received into. */
    abstract void checkTarget(MemorySegment target, long offset, int length);

    /** Completes or queues a receive that has room for its completion. */
    void startReceive(MemorySegment target, long offset, int length, long context) {
        receives.add(Operation.Type.RECEIVE, target, offset, length, context);
        queue.schedule(lifecycle);
    }

    /** Throws if no operation may be added to the sends now. */
    void checkSendOrder() {}

    /** Completes or queues a send that has room for its completion. */
    abstract void startSend(MemorySegment source, long offset, int length, long context);

    /** The current link. Throws if there is none. */
    abstract Link link();

    /** Whether a send may go straight to the link. */
    final boolean takesSendsNow() {
        return lifecycle.phase() == EndpointPhase.OPEN && sends.isClear();
    }

    /** Hands what the link has taken outside a pump to the device. */
    void flush() {}

    @Override
    public final boolean send(MemorySegment source, long offset, int length, long context) {
        checkSource(source, offset, length);
        queue.enter();
        try {
            boolean posted = postSend(source, offset, length, context);
            flush();
            return posted;
        } finally {
            queue.exit();
        }
    }

    @Override
    public final int sendEach(Buffers buffers, int from, long firstContext) {
        checkEach(buffers, from, true);
        queue.enter();
        try {
            int i = from;
            while (i < buffers.size()
                    && postSend(buffers.segment(i), buffers.offset(i), buffers.length(i), firstContext + i)) {
                i++;
            }
            flush();
            return i - from;
        } finally {
            queue.exit();
        }
    }

    private boolean postSend(MemorySegment source, long offset, int length, long context) {
        checkSendOrder();
        if (!queue.reserve(sends)) {
            return false;
        }
        startSend(source, offset, length, context);
        return true;
    }

    @Override
    public final boolean receive(MemorySegment target, long offset, int length, long context) {
        checkTarget(target, offset, length);
        queue.enter();
        try {
            return postReceive(target, offset, length, context);
        } finally {
            queue.exit();
        }
    }

    private boolean postReceive(MemorySegment target, long offset, int length, long context) {
        if (!queue.reserve(receives)) {
            return false;
        }
        startReceive(target, offset, length, context);
        return true;
    }

    @Override
    public final int receiveEach(Buffers buffers, int from, long firstContext) {
        checkEach(buffers, from, false);
        queue.enter();
        try {
            int i = from;
            while (i < buffers.size()
                    && postReceive(buffers.segment(i), buffers.offset(i), buffers.length(i), firstContext + i)) {
                i++;
            }
            return i - from;
        } finally {
            queue.exit();
        }
    }

    @Override
    public final Backpressure sendBackpressure() {
        return sends.backpressure();
    }

    @Override
    public final Backpressure receiveBackpressure() {
        return receives.backpressure();
    }

    /** Checks each buffer. {@link Buffers} has checked the bounds, so a repeated segment and length need no check. */
    @SuppressWarnings({"ReferenceEquality", "MemorySegmentReferenceEquality"})
    private void checkEach(Buffers buffers, int from, boolean sources) {
        int size = buffers.size();
        Objects.checkFromToIndex(from, size, size);
        MemorySegment segment = MemorySegment.NULL;
        int length = -1;
        for (int i = from; i < size; i++) {
            if (buffers.segment(i) != segment || buffers.length(i) != length) {
                segment = buffers.segment(i);
                length = buffers.length(i);
                if (sources) {
                    checkSource(segment, buffers.offset(i), length);
                } else {
                    checkTarget(segment, buffers.offset(i), length);
                }
            }
        }
    }

    @Override
    public long accepted() {
        return sends.added();
    }

    @Override
    public boolean isHeldUp() {
        return !sends.isEmpty();
    }

    @Override
    public final long id() {
        return lifecycle.id();
    }

    @Override
    public final EndpointKind kind() {
        return lifecycle.options().kind();
    }

    @Override
    public final EndpointState state() {
        return lifecycle.state();
    }

    @Override
    public final @Nullable FabricException failure() {
        return lifecycle.failure();
    }

    @Override
    public final @Nullable Address localAddress() {
        return lifecycle.localAddress();
    }

    @Override
    public final Address remoteAddress() {
        return lifecycle.remoteAddress();
    }

    @Override
    public final byte[] peerPrivateData() {
        return lifecycle.peerPrivateData();
    }

    @Override
    public final void awaitConnected() throws FabricException {
        lifecycle.awaitConnected();
    }

    @Override
    public final void close() {
        lifecycle.close();
    }

    @Override
    public final void closeAndWait() throws FabricException {
        lifecycle.closeAndWait();
    }

    @Override
    public final void abort() {
        lifecycle.abort();
    }

    @Override
    public final String toString() {
        return kind() + " endpoint " + id() + " with " + remoteAddress() + ", " + state();
    }
}

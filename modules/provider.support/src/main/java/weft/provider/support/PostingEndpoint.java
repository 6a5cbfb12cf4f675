package weft.provider.support;

import java.lang.foreign.MemorySegment;
import java.util.Objects;
import weft.fabric.Address;
import weft.fabric.Backpressure;
import weft.fabric.Buffers;
import weft.fabric.CompletionKind;
import weft.fabric.EndpointOptions;

/** Takes an endpoint's sends and receives, singly or in batches. A batch pays for the lock and the flush once. */
abstract sealed class PostingEndpoint extends BaseEndpoint permits StreamEndpoint, MessageEndpoint {
    PostingEndpoint(FabricCore fabric, ProgressQueue queue, EndpointOptions options, Address remote) {
        super(fabric, queue, options, remote);
    }

    /** Throws if the buffer cannot be sent. */
    abstract void checkSource(MemorySegment source, long offset, int length);

    /** Throws if the buffer cannot be received into. */
    abstract void checkTarget(MemorySegment target, long offset, int length);

    /** Takes whole buffers from {@code from} up to at most {@code to}, if that is quicker together, and returns where it stopped. */
    int sendNow(Buffers buffers, int from, int to) {
        return from;
    }

    /** Completes receives from {@code from} up to at most {@code to} with what waits for them, and returns where it stopped. */
    int receiveNow(Buffers buffers, int from, int to, long firstContext) {
        return from;
    }

    /** Completes or queues a send that has room for its completion. */
    abstract void startSend(MemorySegment source, long offset, int length, long context);

    /** Needs one. */
    abstract Link link();

    /** Whether a send may go straight to the link. */
    final boolean takesSendsNow() {
        return isUp() && sends.isClear();
    }

    /** Hands what the link has taken to the device. */
    final void flush() {
        if (isUp()) {
            link().flush();
        }
    }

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
            int to = from + Math.min(buffers.size() - from, queue.room(sends.pending()));
            int i = sendNow(buffers, from, to);
            queue.reserveAll(i - from);
            for (int sent = from; sent < i; sent++) {
                sends.completeAtOnce(CompletionKind.SENT, firstContext + sent, buffers.length(sent));
            }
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
        if (!queue.reserve(sends)) {
            return false;
        }
        startSend(source, offset, length, context);
        return true;
    }

    @Override
    public final boolean receive(MemorySegment target, long offset, int length, long context) {
        checkTarget(target, offset, length);
        return queue.postReceive(this, receives, target, offset, length, context);
    }

    @Override
    public final int receiveEach(Buffers buffers, int from, long firstContext) {
        checkEach(buffers, from, false);
        queue.enter();
        try {
            int to = from + Math.min(buffers.size() - from, queue.room(receives.pending()));
            int i = receiveNow(buffers, from, to, firstContext);
            queue.reserveAll(i - from);
            for (; i < buffers.size() && queue.reserve(receives); i++) {
                receives.add(
                        Operation.Type.RECEIVE,
                        buffers.segment(i),
                        buffers.offset(i),
                        buffers.length(i),
                        firstContext + i);
            }
            queue.schedule(this);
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

    /** The list has checked the bounds, so a buffer with the segment and length of the one before is as good. */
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
}

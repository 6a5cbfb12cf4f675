package weft.provider.support.endpoint;

import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.device.BadBufferException;
import weft.device.BufferAccess;
import weft.fabric.Claim;
import weft.fabric.Endpoint;
import weft.fabric.FabricException;
import weft.provider.support.common.BufferChecks;
import weft.provider.support.common.Failures;
import weft.provider.support.ring.RingMessages;

/**
 * An endpoint's sends that have no completion. They go straight into the link's frame ring, or else through {@link
 * StagedSends}. This object is also the endpoint's one {@link Claim}.
 */
final class CopiedSends extends FrameSender implements Claim {
    private final int longest;

    private @Nullable StagedSends staged;
    private int stagedOffset;
    private boolean refused;
    private int refusedLength;

    private boolean claimed;
    private MemorySegment claimSegment = MemorySegment.NULL;
    private long claimOffset;
    private int claimLength;

    CopiedSends(EndpointLifecycle lifecycle, int messageLimit) {
        super(lifecycle);
        this.longest = Math.min(messageLimit, Endpoint.LONGEST_COPIED);
    }

    void useRing(RingMessages messages) {
        ring = messages.frames();
    }

    boolean trySend(MemorySegment source, long offset, int length) throws FabricException {
        Objects.checkFromIndexSize(offset, length, source.byteSize());
        return offer(source, offset, length, 1) || sendSlowly(source, offset, length);
    }

    private boolean sendSlowly(MemorySegment source, long offset, int length) throws FabricException {
        queue.enter();
        try {
            if (!reserve(length)) {
                return false;
            }
            put(0, source, offset, length);
            publish(length);
            return true;
        } catch (BadBufferException e) {
            throw refusal(e);
        } finally {
            queue.exit();
        }
    }

    boolean trySend(
            MemorySegment header,
            long headerOffset,
            int headerLength,
            MemorySegment body,
            long bodyOffset,
            int bodyLength)
            throws FabricException {
        Objects.checkFromIndexSize(headerOffset, headerLength, header.byteSize());
        Objects.checkFromIndexSize(bodyOffset, bodyLength, body.byteSize());
        int length = Math.clamp((long) headerLength + bodyLength, 0, Integer.MAX_VALUE);
        queue.enter();
        try {
            if (!reserve(length)) {
                return false;
            }
            put(0, header, headerOffset, headerLength);
            put(headerLength, body, bodyOffset, bodyLength);
            publish(length);
            return true;
        } catch (BadBufferException e) {
            throw refusal(e);
        } finally {
            queue.exit();
        }
    }

    /** Nothing has been sent, so a bad buffer costs only this call. */
    private static FabricException refusal(BadBufferException bad) {
        if (bad.getCause() instanceof RuntimeException misuse) {
            throw misuse;
        }
        return Failures.badBuffer(bad);
    }

    @SuppressWarnings({"ReferenceEquality", "MemorySegmentReferenceEquality"})
    @Nullable
    Claim tryClaim(int length) throws FabricException {
        if (length < 0) {
            throw new IllegalArgumentException("a message cannot have " + length + " bytes");
        }
        queue.enter();
        try {
            if (!reserve(length)) {
                return null;
            }
            MemorySegment memory = ring != null ? ring.outgoing() : staging().memory();
            if (claimSegment != memory) { // Spares the collector's write barrier.
                claimSegment = memory;
            }
            claimOffset = ring != null ? ring.claim() : stagedOffset;
            claimLength = length;
            claimed = true;
            return this;
        } finally {
            queue.exit();
        }
    }

    @Override
    public MemorySegment segment() {
        return claimSegment;
    }

    @Override
    public long offset() {
        return claimOffset;
    }

    @Override
    public int length() {
        return claimLength;
    }

    @Override
    public void commit() throws FabricException {
        queue.enter();
        try {
            if (!claimed) {
                throw new IllegalStateException("the claim has been committed or aborted already");
            }
            claimed = false;
            requireNotEnded();
            publish(claimLength);
        } finally {
            queue.exit();
        }
    }

    @Override
    public void abort() {
        queue.enter();
        try {
            if (claimed && ring != null) {
                ring.abandon();
            }
            claimed = false;
        } finally {
            queue.exit();
        }
    }

    /** Throws while a claim is open, because no other operation may take its room or its place in the order. */
    void requireNoClaim() {
        if (claimed && !lifecycle.phase().isClosed()) {
            throw new IllegalStateException("the endpoint has an open claim; commit or abort it first");
        }
    }

    private boolean reserve(int length) throws FabricException {
        return (ring != null && isClearFor(length) && ring.reserve(length)) || reserveSlowly(length);
    }

    private boolean isClearFor(int length) {
        return takesFrame(length) && lifecycle.phase() == EndpointPhase.OPEN && sends.isClear();
    }

    @Override
    boolean takesFrame(int length) {
        return length <= longest && !claimed && !refused;
    }

    private boolean reserveSlowly(int length) throws FabricException {
        BufferChecks.atMost(length, longest, "a message that is copied at once");
        requireNoClaim();
        // An open endpoint with nothing staged has room for certain, so only it skips the poll.
        if (ring != null || !sends.isEmpty() || lifecycle.phase() != EndpointPhase.OPEN) {
            queue.progress(); // A program that only retries must see its room come, and its peer go.
        }
        requireNotEnded();
        boolean found = lifecycle.phase() == EndpointPhase.OPEN && findRoom(length);
        if (!found) {
            sends.onFull();
        }
        refused = !found;
        refusedLength = length;
        return found;
    }

    private boolean findRoom(int length) {
        if (ring != null) {
            return sends.isClear() && ring.reserve(length);
        }
        stagedOffset = staging().reserve(length);
        return stagedOffset != StagedSends.NO_ROOM;
    }

    private void requireNotEnded() throws FabricException {
        if (lifecycle.phase().isClosed()) {
            throw lifecycle.closedHere();
        }
        if (lifecycle.phase().isOver()) {
            throw Failures.rethrown(lifecycle.whyNoMoreSends());
        }
    }

    private void put(int at, MemorySegment source, long offset, int length) {
        if (ring != null) {
            ring.put(at, source, offset, length);
        } else {
            BufferAccess.fromBuffer(source, offset, staging().memory(), stagedOffset + at, length);
        }
    }

    private void publish(int length) {
        if (ring != null) {
            ring.publish(length, length);
            sends.countMessages(1, length);
            queue.progressIfDue();
        } else {
            staging().commit(stagedOffset, length);
            queue.schedule(lifecycle);
            queue.progressIfDue();
        }
    }

    private StagedSends staging() {
        if (staged == null) {
            staged = new StagedSends(sends);
            sends.onSilentSuccess(() -> {
                if (refused) {
                    queue.schedule(lifecycle);
                }
            });
        }
        return staged;
    }

    boolean isRefused() {
        return refused;
    }

    /** Ends the queue's wait if a send was refused and another try would fare differently. */
    void onProgress() {
        if (!refused || lifecycle.phase() == EndpointPhase.CONNECTING) {
            return;
        }
        if (lifecycle.phase() != EndpointPhase.OPEN || findRoom(refusedLength)) {
            refused = false;
            queue.endWait();
        }
    }
}

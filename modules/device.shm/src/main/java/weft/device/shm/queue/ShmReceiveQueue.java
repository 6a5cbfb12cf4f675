package weft.device.shm.queue;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;
import weft.base.collections.Fifo;
import weft.device.BadBufferException;
import weft.device.Host;
import weft.device.MemoryRegion;
import weft.device.PathOptions;
import weft.device.QueuePairConfig;
import weft.device.Status;
import weft.device.shm.memory.RegionTable;
import weft.device.shm.ring.RingMemory;
import weft.device.shm.ring.ShmChannel;
import weft.device.shm.ring.ShmCopies;

/**
 * One queue pair's receives, which are posted to it or drawn from a shared queue. The peer sees only their counts. Not
 * thread-safe.
 */
public final class ShmReceiveQueue extends Fifo<PostedBuffer> {
    /** How long each of the sender's receiver-not-ready retries lasts. */
    private static final long RETRY_NANOS = 10_000_000;

    private static final PostedBuffer EMPTY = new PostedBuffer();

    private @Nullable ShmSharedReceiveQueue shared;
    private final RegionTable regions;
    private final Host host;
    private final int depth;
    private Host.@Nullable Timer retryTimer;
    private long deadline;

    /** How many receives without a buffer come before all others. They are counted, not stored. */
    private int emptyAhead;

    /** How many receives were ever posted. */
    private long posted;

    /** No queued receive is shorter. The value -1 makes the peer's sends complete only once they are consumed. */
    private int shortest;

    ShmReceiveQueue(QueuePairConfig config, RegionTable regions, Host host) {
        super(PostedBuffer::new);
        depth = config.shared() == null ? config.receiveDepth() : 1;
        this.regions = regions;
        this.host = host;
        shared = (ShmSharedReceiveQueue) config.shared();
    }

    boolean post(long id, MemorySegment buffer, long offset, int length, int localKey) {
        requireOwn();
        if (emptyAhead + size() == depth) {
            return false;
        }
        append(id, buffer, offset, length, localKey);
        if (!regions.permits(buffer, offset, length, localKey)) {
            shortest = -1; // This receive will fail, so the peer must not assume that its sends succeed.
        }
        return true;
    }

    void append(long id, MemorySegment buffer, long offset, int length, int localKey) {
        shortest = isEmpty() ? length : Math.min(shortest, length);
        next().set(id, buffer, offset, length, localKey);
        add();
        posted++;
    }

    boolean postEmpty(int count) {
        requireOwn();
        if (count <= 0 || count > depth - emptyAhead - size()) {
            return count == 0;
        }
        if (size() == 0) {
            emptyAhead += count;
            posted += count;
            shortest = 0;
        } else {
            for (int i = 0; i < count; i++) {
                append(0, MemorySegment.NULL, 0, 0, MemoryRegion.NO_KEY);
            }
        }
        return true;
    }

    /** Stops drawing from the shared queue, unless a message is still filling one of its receives. */
    public boolean leaveShared() {
        if (isEmpty()) {
            shared = null;
        }
        return shared == null;
    }

    private void requireOwn() {
        if (shared != null) {
            throw new IllegalStateException("this queue pair takes its receives from a shared queue");
        }
    }

    /** Publishes the counts for the peer. Shared receives are left out, since another pair may take them first. */
    public void publishOn(ShmChannel channel) {
        if (shared == null) {
            channel.publishReceives(posted, shortest);
        }
    }

    public boolean isEmpty() {
        return emptyAhead == 0 && size() == 0;
    }

    public boolean hasAny() {
        return !isEmpty() || (shared != null && !shared.isEmpty());
    }

    /** Makes a receive ready for {@link #fill} and {@link #take}, if there is one. */
    public boolean findOne() {
        return !isEmpty() || (shared != null && shared.moveTo(this));
    }

    /**
     * Copies a piece to offset {@code at} of the first receive, which must hold {@code length}. Returns the failure, or
     * null.
     */
    public @Nullable Status fill(long payload, int piece, int at, int length) {
        PostedBuffer receive = emptyAhead > 0 ? EMPTY : get(0);
        if (length > receive.length) {
            return Status.LOCAL_LENGTH;
        }
        if (!regions.permits(receive.segment(), receive.offset, receive.length, receive.localKey)) {
            return Status.LOCAL_PROTECTION;
        }
        try {
            if (piece > 0) {
                ShmCopies.toBuffer(RingMemory.ALL, payload, receive.segment(), receive.offset + at, piece);
            }
            return null;
        } catch (BadBufferException _) {
            return Status.LOCAL_PROTECTION;
        }
    }

    /** Forgets every receive without reporting it. */
    public void discard() {
        emptyAhead = 0;
        while (!isEmpty()) {
            take();
        }
    }

    /** Removes the first receive and returns its id. */
    public long take() {
        if (emptyAhead > 0) {
            emptyAhead--;
            return 0;
        }
        PostedBuffer receive = get(0);
        receive.dropSegment();
        removeFirst();
        return receive.id;
    }

    /**
     * Has a pair polled when a receive is posted or the sender's retries run out. Returns false once they have run out.
     */
    public boolean await(Pollable member, int retries) {
        if (shared != null) {
            shared.await(member);
        }
        if (retries != PathOptions.FOR_EVER && retries > 0 && retryTimer == null) {
            deadline = host.nanoTime() + retries * RETRY_NANOS;
            retryTimer = host.schedule(retries * RETRY_NANOS, member::requestPoll);
        }
        return retries > 0 && !isOverdue();
    }

    public boolean isOverdue() {
        return retryTimer != null && host.nanoTime() - deadline >= 0;
    }

    public void stopWaiting() {
        if (retryTimer != null) {
            retryTimer.cancel();
            retryTimer = null;
        }
    }
}

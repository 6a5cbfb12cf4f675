package weft.device.shm.reliable;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;
import weft.device.BadBufferException;
import weft.device.BufferAccess;
import weft.device.PathOptions;
import weft.device.Post;
import weft.device.internal.KeyedMemory;
import weft.device.shm.memory.PeerMapping;
import weft.device.shm.memory.PeerMappings;
import weft.device.shm.queue.ShmWorkRequest;
import weft.device.shm.ring.RingEntry;
import weft.device.shm.ring.RingWriter;
import weft.device.shm.ring.ShmChannel;
import weft.device.shm.ring.ShmCopies;

/**
 * The sending side of a reliable pair. It accesses the peer's memory directly where the target is mapped, and otherwise
 * writes to the request ring. An operation waits for the peer's confirmation only if this side cannot tell that it will
 * succeed. Not thread-safe.
 */
public final class ShmRequester extends RingWriter {
    /**
     * A long operation is cut into pieces of this size, so that the writer and the reader can copy at the same time.
     */
    static final int PIECE = 32 * 1024;

    /** The bytes that one poll, or one batch of posts, may copy. The caller holds a lock that others wait for. */
    public static final int BUDGET = 1 << 20;

    private static final long NOT_BLOCKED = -1;

    private final ShmChannel channel;
    private final PeerMappings mappings;
    private final int retryBits;
    private final DirectAccessOrder ordering = new DirectAccessOrder();
    private long flushed;
    private long confirmRequested;
    private long blockedAt = NOT_BLOCKED;
    private int budget = BUDGET;

    // The receives that this side has used, and the peer's receive counters as last loaded.
    private long receivesUsed;
    private long receivesPosted;
    private int shortestReceive;

    ShmRequester(ShmChannel channel, PeerMappings mappings, int notReadyRetries) {
        super(channel.requestsOut());
        this.channel = channel;
        this.mappings = mappings;
        retryBits = Math.clamp(notReadyRetries, 0, PathOptions.FOR_EVER) << RingEntry.RETRIES_SHIFT;
    }

    /** Writes or reads mapped memory without a work request. Returns false if the operation must be posted. */
    boolean access(int right, MemorySegment buffer, long offset, int length, long address, int key) {
        PeerMapping mapping = length > 0 && length <= BUDGET ? mappings.find(key, right, address, length) : null;
        if (mapping == null || channel.peerHasEnded() || !hasConsumed(ordering.last())) {
            return false;
        }
        try {
            if (right == KeyedMemory.READ) {
                return mapping.read(buffer, offset, length, address);
            }
            mapping.write(buffer, offset, length, address, false);
            return true;
        } catch (BadBufferException _) {
            return false; // The slow path hits the same exception, and reports it.
        }
    }

    /** Issues as much of a request as possible, and returns whether it is fully issued. Throws if the buffer is bad. */
    boolean issue(ShmWorkRequest work, MemorySegment buffer) {
        if (work.kind == RingEntry.SEND || work.length == 0 || work.progress != 0) {
            // An empty write without immediate data is a fence, so it completes only when the peer has consumed it.
            boolean certain = work.kind == RingEntry.SEND || (work.length == 0 && work.has(Post.IMMEDIATE));
            return work.fetches() ? request(work) : transmit(work, buffer, certain);
        }
        int right = work.kind == RingEntry.WRITE
                ? KeyedMemory.WRITE
                : work.kind == RingEntry.READ ? KeyedMemory.READ : KeyedMemory.ATOMIC;
        PeerMapping mapping = mappings.find(work.key, right, work.address, work.length);
        if (work.fetches()) {
            return fetch(work, buffer, mapping);
        }
        if (mapping == null) {
            return transmit(work, buffer, false);
        }
        boolean small = work.length <= RingEntry.CARRIED;
        if (!(small && work.has(Post.IMMEDIATE)) && hasConsumed(ordering.mustFollow(work))) {
            return writeDirectly(work, buffer, mapping);
        }
        return (small || work.has(Post.INLINE)) ? transmit(work, buffer, true) : holdBack();
    }

    /** Whether the peer has consumed an issued request, or the request needs no confirmation. */
    boolean isConfirmed(ShmWorkRequest work) {
        return hasConsumed(work.confirmAt);
    }

    /** Whether the peer has consumed anything since the backlog was blocked. */
    boolean mayRetry() {
        return reload() != blockedAt;
    }

    void renewBudget() {
        budget = BUDGET;
    }

    /** Whether anything was published since the last call. */
    boolean takeUnflushed() {
        boolean any = flushed != position();
        flushed = position();
        return any;
    }

    private boolean transmit(ShmWorkRequest work, MemorySegment source, boolean targetIsValid) {
        if (work.length > PIECE && !work.has(Post.INLINE) && !transmitAllButLast(work, source)) {
            return false;
        }
        int piece = work.length - work.progress;
        if (piece > RingEntry.LONGEST_PIECE || !hasRoom(piece)) {
            return block();
        }
        boolean certain = targetIsValid && (!usesReceive(work) || hasReceiveFor(work));
        put(source, work.offset + work.progress, piece);
        announce(work, work.kind, piece, certain);
        if (!certain || work.kind != RingEntry.WRITE) {
            ordering.onBarrier(position());
        } else if (work.length > 0) {
            ordering.onCarriedWrite(work.address, work.length, position(), consumed());
        }
        return true;
    }

    private boolean transmitAllButLast(ShmWorkRequest work, MemorySegment source) {
        while (work.length - work.progress > PIECE) {
            if (budget < PIECE) {
                return pause();
            }
            if (!hasRoom(PIECE)) {
                return block();
            }
            put(source, work.offset + work.progress, PIECE);
            publish(control(work, work.kind), PIECE, work.length, work.address, work.key, work.immediate);
            work.progress += PIECE;
            budget -= PIECE;
        }
        return true;
    }

    private boolean writeDirectly(ShmWorkRequest work, MemorySegment source, PeerMapping mapping) {
        boolean announced = work.has(Post.IMMEDIATE);
        if (announced && !hasRoom(0)) {
            return block();
        }
        if (work.has(Post.INLINE) && work.length > BUDGET) {
            return false; // An inline post is done at once or declined.
        }
        int from = work.copied;
        int piece = work.has(Post.INLINE) ? work.length : spend(work.length - from);
        boolean last = from + piece == work.length;
        mapping.write(source, work.offset + from, piece, work.address + from, announced || !last);
        work.copied += piece;
        if (!last) {
            return pause();
        }
        if (announced) {
            boolean certain = hasReceiveFor(work);
            announce(work, RingEntry.WRITTEN, 0, certain);
            if (!certain) {
                ordering.onBarrier(position());
            }
        }
        return true;
    }

    private boolean fetch(ShmWorkRequest work, MemorySegment target, @Nullable PeerMapping mapping) {
        if (mapping == null || (work.kind != RingEntry.READ && work.address % Long.BYTES != 0)) {
            return request(work);
        }
        if (!hasConsumed(ordering.mustFollow(work))) {
            return holdBack();
        }
        if (work.kind == RingEntry.READ) {
            int piece = spend(work.length - work.copied);
            if (!mapping.read(target, work.offset + work.copied, piece, work.address + work.copied)) {
                return request(work);
            }
            work.copied += piece;
            return work.copied == work.length || pause();
        }
        BufferAccess.setLong(target, work.offset, 0); // A bad buffer must fail before the word changes.
        long old = ShmCopies.atomic(
                work.kind, mapping.memory, work.address - mapping.address, work.operand, work.replacement);
        BufferAccess.setLong(target, work.offset, old);
        return true;
    }

    /**
     * Returns how many bytes to copy now. A short remainder is included, so that a write's last word is never split.
     */
    private int spend(int wanted) {
        int piece = wanted <= budget + RingEntry.CARRIED ? wanted : budget;
        budget = Math.max(0, budget - piece);
        return piece;
    }

    /** Leaves the rest of an operation to the next poll, which need not wait for the peer. */
    private boolean pause() {
        blockedAt = NOT_BLOCKED;
        return false;
    }

    /** Asks the peer to do a read or an atomic. */
    private boolean request(ShmWorkRequest work) {
        int operands = 2 * Long.BYTES;
        if (!hasRoom(operands)) {
            return block();
        }
        putWords(work.operand, work.replacement);
        announce(work, work.kind, operands, false);
        ordering.onBarrier(position());
        work.progress = work.length;
        return true;
    }

    /**
     * Delays a direct access until the earlier entries are consumed, and asks the peer to confirm them. Going through
     * the ring instead would cost a second copy.
     */
    private boolean holdBack() {
        if (confirmRequested != position() && hasRoom(0)) {
            publish(RingEntry.CONFIRM_ONLY | RingEntry.CONFIRM, 0, 0, 0, 0, 0);
            confirmRequested = position();
        }
        return block();
    }

    private boolean block() {
        blockedAt = consumed();
        return false;
    }

    private void announce(ShmWorkRequest work, int kind, int piece, boolean certain) {
        int control = control(work, kind) | (certain ? 0 : RingEntry.CONFIRM);
        publish(control, piece, work.length, work.address, work.key, work.immediate);
        if (usesReceive(work)) {
            receivesUsed++;
        }
        if (!certain) {
            work.confirmAt = position();
        }
    }

    private int control(ShmWorkRequest work, int kind) {
        return kind | retryBits | (work.has(Post.IMMEDIATE) ? RingEntry.IMMEDIATE : 0);
    }

    private static boolean usesReceive(ShmWorkRequest work) {
        return work.kind == RingEntry.SEND || work.has(Post.IMMEDIATE);
    }

    private boolean hasReceiveFor(ShmWorkRequest work) {
        int needed = work.kind == RingEntry.SEND ? work.length : -1;
        if (receivesUsed >= receivesPosted || needed > shortestReceive) {
            reloadReceives();
        }
        return receivesUsed < receivesPosted && needed <= shortestReceive;
    }

    private void reloadReceives() {
        receivesPosted = channel.peerReceives();
        shortestReceive = channel.peerShortestReceive();
    }
}

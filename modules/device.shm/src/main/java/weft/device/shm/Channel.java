package weft.device.shm;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.List;
import weft.device.Status;
import weft.linux.Futex;
import weft.linux.SharedMemory;
import weft.linux.SystemCallException;

/**
 * One side's view of the memory that two queue pairs share: a page of control words, then a ring of requests and a ring
 * of responses in each direction (see {@link Lane}). Pages cost nothing until they are used.
 *
 * <p>The mapping has no arena, since closing a shared arena stops every thread. That is safe because the work queue's
 * lock covers both every access and {@link #unmap}. The few methods for other threads are synchronized instead.
 */
final class Channel {
    /** How many regions one side can have granted at once. */
    static final int GRANTS = 256;

    // Values of a side's "armed" word, which is 0 while it polls.
    static final int RING_SOCKET = 1;
    static final int WAKE_FUTEX = 2;
    /** Added when the side also wants a wake-up for its own entries being consumed. */
    static final int WAITING = 4;

    // Each side has half of the control page. Words that change at different times lie 128 bytes apart.
    static final int SIDE_BYTES = 2048;
    static final int ARMED = 0;
    static final int ENDED = 4;
    static final int SALT = 8;
    static final int REQUESTS_CONSUMED = 128;
    static final int RESPONSES_CONSUMED = 256;
    static final int RECEIVES_POSTED = 384;
    static final int SHORTEST_RECEIVE = 392;
    static final int DATAGRAMS_DROPPED = 512;
    static final int GRANTED_KEYS = 1024;

    static final int LANES = 2 * SIDE_BYTES;
    static final int BYTES = LANES + 4 * Lane.BYTES;

    /** The values of the "ended" word, from 1. */
    private static final List<Status> ENDINGS = List.of(
            Status.PEER_GONE, Status.REMOTE_ACCESS, Status.REMOTE_INVALID, Status.RECEIVER_NOT_READY, Status.PROTOCOL);

    private final MemorySegment memory;
    private final int side;
    private final long mine;
    private final long theirs;
    private final long salt;
    private boolean unmapped;

    private Channel(MemorySegment memory, int side) {
        this.memory = memory;
        this.side = side;
        mine = memory.address() + (long) side * SIDE_BYTES;
        theirs = memory.address() + (long) (1 - side) * SIDE_BYTES;
        salt = Mapped.getLong(memory.address(), SALT) >>> 1 | 1; // No stamp is ever 0.
    }

    static int createFile() throws SystemCallException {
        return SharedMemory.create("weft-channel", BYTES);
    }

    /** Maps a new file. The salt keeps an old payload from passing for a stamp, so it must be unguessable. */
    static Channel create(int file, long random) throws SystemCallException {
        MemorySegment memory = SharedMemory.mapUnscoped(file, BYTES, true);
        Mapped.setLong(memory.address(), SALT, random);
        return new Channel(memory, 0);
    }

    /** Maps the file that a peer sent. */
    static Channel join(int file) throws IOException {
        SharedMemory.verify(file, BYTES);
        return new Channel(SharedMemory.mapUnscoped(file, BYTES, true), 1);
    }

    Lane requestsOut() {
        return new Lane(lane(side), theirs + REQUESTS_CONSUMED, salt);
    }

    Lane requestsIn() {
        return new Lane(lane(1 - side), mine + REQUESTS_CONSUMED, salt);
    }

    Lane responsesOut() {
        return new Lane(lane(2 + side), theirs + RESPONSES_CONSUMED, salt);
    }

    Lane responsesIn() {
        return new Lane(lane(3 - side), mine + RESPONSES_CONSUMED, salt);
    }

    private long lane(int index) {
        return memory.address() + LANES + (long) index * Lane.BYTES;
    }

    /**
     * Lets the peer predict whether its sends succeed: how many receives were ever posted, and the shortest unused
     * length.
     */
    void showReceives(long posted, int shortest) {
        Mapped.releaseInt(mine + SHORTEST_RECEIVE, shortest);
        Mapped.releaseLong(mine + RECEIVES_POSTED, posted);
    }

    long peerReceives() {
        return Mapped.acquireLong(theirs + RECEIVES_POSTED);
    }

    /** The length is valid for the receives that an earlier {@link #peerReceives} counted. */
    int peerShortestReceive() {
        return Mapped.acquireInt(theirs + SHORTEST_RECEIVE);
    }

    /** Publishes how many datagrams this side has dropped because its ring was full. */
    void showDropped(long count) {
        Mapped.releaseLong(mine + DATAGRAMS_DROPPED, count);
    }

    /**
     * Returns the peer's {@link #showDropped}, clamped so that a sum of false counts cannot overflow. For any thread.
     */
    synchronized long peerDropped() {
        return unmapped ? 0 : Math.clamp(Mapped.acquireLong(theirs + DATAGRAMS_DROPPED), 0, 1L << 40);
    }

    /** Publishes a granted region's key, or 0 to revoke the grant. For any thread. */
    synchronized void showGrant(int index, int key) {
        if (!unmapped) {
            Mapped.releaseInt(mine + GRANTED_KEYS + 4L * index, key);
        }
    }

    long peerGrantAddress(int index) {
        return theirs + GRANTED_KEYS + 4L * index;
    }

    /** Tells the peer that this side has stopped, and the status of the first entry that this side did not consume. */
    void end(Status status) {
        Mapped.releaseInt(mine + ENDED, ENDINGS.indexOf(status) + 1);
    }

    boolean hasEnded() {
        return Mapped.acquireInt(mine + ENDED) != 0;
    }

    boolean peerHasEnded() {
        return Mapped.acquireInt(theirs + ENDED) != 0;
    }

    Status peerEnding() {
        int code = Mapped.acquireInt(theirs + ENDED);
        return code >= 1 && code <= ENDINGS.size() ? ENDINGS.get(code - 1) : Status.PROTOCOL;
    }

    /** Sets this side's "armed" word. Before sleeping, the caller needs a full fence and another check for work. */
    void arm(int how) {
        if (Mapped.acquireInt(mine + ARMED) != how) {
            Mapped.releaseInt(mine + ARMED, how);
        }
    }

    /**
     * Wakes the peer if it sleeps for any of the reasons in {@code mask}.
     *
     * @return whether the caller must send a doorbell on the socket
     */
    boolean wakePeer(int mask) {
        VarHandle.fullFence(); // Either the peer sees what we stored, or we see that it is armed.
        return (Mapped.acquireInt(theirs + ARMED) & mask) != 0 && disarmPeer();
    }

    private boolean disarmPeer() {
        int how = Mapped.swapInt(theirs + ARMED, 0);
        if ((how & WAKE_FUTEX) != 0) {
            Futex.wake(theirs + ARMED);
        }
        return (how & RING_SOCKET) != 0;
    }

    /**
     * Sleeps while the "armed" word holds {@code how}. Safe on any thread: an unmapped word only fails the system call.
     */
    void nap(int how, long nanos) {
        Futex.await(mine + ARMED, how, nanos);
        stopNapping(how);
    }

    /** Ends a {@link #nap}. For any thread. */
    void interruptNap(int how) {
        stopNapping(how);
        Futex.wake(mine + ARMED);
    }

    private synchronized void stopNapping(int how) {
        if (!unmapped && Mapped.acquireInt(mine + ARMED) == how) {
            Mapped.replaceInt(mine + ARMED, how, 0);
        }
    }

    synchronized void unmap() {
        if (!unmapped) {
            unmapped = true;
            SharedMemory.unmap(memory);
        }
    }
}

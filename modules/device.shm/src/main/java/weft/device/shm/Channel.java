package weft.device.shm;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.List;
import weft.device.Status;
import weft.linux.Futex;
import weft.linux.SharedMemory;
import weft.linux.SystemCallException;

/**
 * One side's view of the memory that two queue pairs share: a page of control words, then a {@link Lane} of requests
 * and one of responses in each direction. Pages cost nothing until they are used.
 *
 * <p>The mapping has no arena, since closing one stops every thread. It is safe because the work queue's lock covers
 * both its use and {@link #unmap}; the few methods for other threads are synchronized instead.
 */
final class Channel {
    /** How many regions one side can lend at once. */
    static final int GRANTS = 256;

    // Values of a side's "armed" word, which is 0 while it polls.
    static final int RING_SOCKET = 1;
    static final int WAKE_FUTEX = 2;
    /** Added when the side also wants to hear of its own entries being consumed. */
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
        mine = (long) side * SIDE_BYTES;
        theirs = SIDE_BYTES - mine;
        salt = memory.get(JAVA_LONG, SALT);
    }

    static int createFile() throws SystemCallException {
        return SharedMemory.create("weft-channel", BYTES);
    }

    /** Maps a new file. The salt keeps an old payload from passing for a stamp, so it must be unguessable. */
    static Channel create(int file, long random) throws SystemCallException {
        MemorySegment memory = SharedMemory.mapUnscoped(file, BYTES, true);
        memory.set(JAVA_LONG, SALT, random >>> 1 | 1); // No stamp is ever 0.
        return new Channel(memory, 0);
    }

    /** Maps the file that a peer sent. */
    static Channel join(int file) throws IOException {
        SharedMemory.verify(file, BYTES);
        return new Channel(SharedMemory.mapUnscoped(file, BYTES, true), 1);
    }

    RingWriter requestWriter() {
        return new RingWriter(memory, lane(side), theirs + REQUESTS_CONSUMED, salt);
    }

    RingReader requestReader() {
        return new RingReader(memory, lane(1 - side), mine + REQUESTS_CONSUMED, salt);
    }

    RingWriter responseWriter() {
        return new RingWriter(memory, lane(2 + side), theirs + RESPONSES_CONSUMED, salt);
    }

    RingReader responseReader() {
        return new RingReader(memory, lane(3 - side), mine + RESPONSES_CONSUMED, salt);
    }

    private static long lane(int index) {
        return LANES + (long) index * Lane.BYTES;
    }

    /** Lets the peer check its own sends: how many receives were ever posted, and the least that any unused one holds. */
    void showReceives(long posted, int shortest) {
        memory.set(JAVA_INT, mine + SHORTEST_RECEIVE, shortest);
        Words.LONG.setRelease(memory, mine + RECEIVES_POSTED, posted);
    }

    long peerReceives() {
        return (long) Words.LONG.getAcquire(memory, theirs + RECEIVES_POSTED);
    }

    /** Holds for the receives counted by an earlier {@link #peerReceives}. */
    int peerShortestReceive() {
        return memory.get(JAVA_INT, theirs + SHORTEST_RECEIVE);
    }

    /** Shows that a lent region's key works, or with 0 that it no longer does. For any thread. */
    synchronized void showGrant(int index, int key) {
        if (!unmapped) {
            Words.INT.setVolatile(memory, mine + GRANTED_KEYS + 4L * index, key);
        }
    }

    int peerGrant(int index) {
        return (int) Words.INT.getAcquire(memory, theirs + GRANTED_KEYS + 4L * index);
    }

    /** Says that this side will consume and publish no more, and what becomes of the entry that it stopped at. */
    void end(Status status) {
        Words.INT.setRelease(memory, mine + ENDED, ENDINGS.indexOf(status) + 1);
    }

    boolean hasEnded() {
        return memory.get(JAVA_INT, mine + ENDED) != 0;
    }

    boolean peerHasEnded() {
        return (int) Words.INT.getAcquire(memory, theirs + ENDED) != 0;
    }

    Status peerEnding() {
        int code = memory.get(JAVA_INT, theirs + ENDED);
        return code >= 1 && code <= ENDINGS.size() ? ENDINGS.get(code - 1) : Status.PROTOCOL;
    }

    /** Sets this side's "armed" word. Before sleeping, the caller needs a full fence and another look for work. */
    void arm(int how) {
        if ((int) Words.INT.getOpaque(memory, mine + ARMED) != how) {
            Words.INT.setOpaque(memory, mine + ARMED, how);
        }
    }

    /**
     * Wakes the peer if it sleeps for any of the reasons in {@code mask}.
     *
     * @return whether the caller must ring its socket
     */
    boolean wakePeer(int mask) {
        VarHandle.fullFence(); // Either the peer sees what we stored, or we see that it is armed.
        return ((int) Words.INT.getOpaque(memory, theirs + ARMED) & mask) != 0 && disarmPeer();
    }

    private boolean disarmPeer() {
        int how = (int) Words.INT.getAndSet(memory, theirs + ARMED, 0);
        if ((how & WAKE_FUTEX) != 0) {
            Futex.wake(memory.address() + theirs + ARMED);
        }
        return (how & RING_SOCKET) != 0;
    }

    /** Sleeps while this side is armed like this. For any thread: only the kernel touches the word. */
    void nap(int how, long nanos) {
        Futex.await(memory.address() + mine + ARMED, how, nanos);
        stopNapping(how);
    }

    /** For any thread. */
    void interruptNap(int how) {
        stopNapping(how);
        Futex.wake(memory.address() + mine + ARMED);
    }

    private synchronized void stopNapping(int how) {
        if (!unmapped && (int) Words.INT.getOpaque(memory, mine + ARMED) == how) {
            var _ = (boolean) Words.INT.compareAndSet(memory, mine + ARMED, how, 0);
        }
    }

    synchronized void unmap() {
        if (!unmapped) {
            unmapped = true;
            SharedMemory.unmap(memory);
        }
    }
}

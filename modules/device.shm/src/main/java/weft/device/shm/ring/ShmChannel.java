package weft.device.shm.ring;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.device.Status;
import weft.linux.Futex;
import weft.linux.SharedMemory;
import weft.linux.SystemCallException;

/**
 * One side's view of the memory that two queue pairs share: a page of control words, then a ring of requests and a ring
 * of responses (see {@link RingLayout}) and a ring of frames (see {@link FrameLayout}) in each direction. Pages cost nothing until they are used.
 *
 * <p>The mapping has no arena, since closing a shared arena stops every thread. That is safe because the work queue's
 * lock covers both every access and {@link #unmap}. The few methods for other threads are synchronized instead.
 */
public final class ShmChannel {
    /** How many regions one side can have granted at once. */
    public static final int GRANTS = 256;

    // Values of a side's "armed" word, which is 0 while it polls.
    public static final int WAKE_SOCKET = 1;
    public static final int WAKE_FUTEX = 2;
    /** Added when the side also wants a wake-up for its own entries being consumed. */
    public static final int WAITING = 4;

    /** The side polls, and looks for work a second time after it has armed, so the peer needs no fence. */
    static final int AWAKE = 8;

    /** A side says {@link #AWAKE} after this many events without a sleep, which pays for the second look many times over. */
    public static final int EVENTS_UNTIL_AWAKE = 1024;

    /** A store nearly always leaves its core within this time. */
    private static final long STORE_NANOS = 1_000;

    // Each side has half of the control page. Words that change at different times lie 128 bytes apart.
    static final int SIDE_BYTES = 2048;
    static final int ARMED = 0;
    static final int ENDED = 4;
    public static final int SALT = 8;
    static final int OFFERS_FRAMES = 16;
    static final int WOKEN_AT = 24;
    static final int REQUESTS_CONSUMED = 128;
    static final int RESPONSES_CONSUMED = 256;
    static final int RECEIVES_POSTED = 384;
    static final int SHORTEST_RECEIVE = 392;
    static final int DATAGRAMS_DROPPED = 512;
    static final int FRAMES_CONSUMED = 640;
    static final int FRAMES_WRITTEN = 768;
    static final int GRANTED_KEYS = 1024;

    public static final int RINGS = 2 * SIDE_BYTES;
    private static final int LARGEST_PAGE = 64 * 1024;
    public static final int FRAMES = (RINGS + 4 * RingLayout.BYTES + LARGEST_PAGE - 1) & -LARGEST_PAGE;
    public static final int BYTES = FRAMES + 2 * FrameLayout.BYTES;

    /** The values of the "ended" word, from 1. */
    private static final List<Status> ENDINGS = List.of(
            Status.PEER_GONE, Status.REMOTE_ACCESS, Status.REMOTE_INVALID, Status.RECEIVER_NOT_READY, Status.PROTOCOL);

    private final MemorySegment memory;
    private final int side;
    private final long mine;
    private final long theirs;
    private final long salt;
    private @Nullable MemorySegment view;
    private int users = 1;
    private boolean unmapped;

    private int events;
    private boolean saidAwake;

    private ShmChannel(MemorySegment memory, int side) {
        this.memory = memory;
        this.side = side;
        mine = memory.address() + (long) side * SIDE_BYTES;
        theirs = memory.address() + (long) (1 - side) * SIDE_BYTES;
        salt = RingMemory.getLong(memory.address(), SALT) >>> 1 | 1; // No stamp is ever 0.
    }

    public static int createFile() throws SystemCallException {
        return SharedMemory.create("weft-channel", BYTES);
    }

    /** Maps a new file. The salt keeps an old payload from passing for a stamp, so it must be unguessable. */
    public static ShmChannel create(int file, long random) throws SystemCallException {
        MemorySegment memory = SharedMemory.mapUnscoped(file, BYTES, true);
        RingMemory.setLong(memory.address(), SALT, random);
        return new ShmChannel(memory, 0);
    }

    /** Maps the file that a peer sent. */
    public static ShmChannel join(int file) throws IOException {
        SharedMemory.verify(file, BYTES);
        return new ShmChannel(SharedMemory.mapUnscoped(file, BYTES, true), 1);
    }

    public RingLayout requestsOut() {
        return new RingLayout(ringAddress(side), theirs + REQUESTS_CONSUMED, salt);
    }

    public RingLayout requestsIn() {
        return new RingLayout(ringAddress(1 - side), mine + REQUESTS_CONSUMED, salt);
    }

    public RingLayout responsesOut() {
        return new RingLayout(ringAddress(2 + side), theirs + RESPONSES_CONSUMED, salt);
    }

    public RingLayout responsesIn() {
        return new RingLayout(ringAddress(3 - side), mine + RESPONSES_CONSUMED, salt);
    }

    public FrameLayout framesOut() {
        return new FrameLayout(
                memory.address() + FRAMES + (long) side * FrameLayout.BYTES,
                theirs + FRAMES_CONSUMED,
                mine + FRAMES_WRITTEN);
    }

    public FrameLayout framesIn() {
        return new FrameLayout(
                memory.address() + FRAMES + (1L - side) * FrameLayout.BYTES,
                mine + FRAMES_CONSUMED,
                theirs + FRAMES_WRITTEN);
    }

    /** Returns a frame ring as a segment that a program may keep. */
    public synchronized MemorySegment view(FrameLayout ring) {
        if (view == null) {
            view = SharedMemory.view(memory);
        }
        return view.asSlice(ring.address() - memory.address(), FrameLayout.BYTES);
    }

    /** Offers frames. The handshake's messages order this store before the peer's load. */
    public void offerFrames() {
        RingMemory.releaseInt(mine + OFFERS_FRAMES, 1);
    }

    public boolean peerOffersFrames() {
        return RingMemory.acquireInt(theirs + OFFERS_FRAMES) != 0;
    }

    private long ringAddress(int index) {
        return memory.address() + RINGS + (long) index * RingLayout.BYTES;
    }

    /**
     * Lets the peer predict whether its sends succeed: how many receives were ever posted, and the shortest unused
     * length.
     */
    public void publishReceives(long posted, int shortest) {
        RingMemory.releaseInt(mine + SHORTEST_RECEIVE, shortest);
        RingMemory.releaseLong(mine + RECEIVES_POSTED, posted);
    }

    public long peerReceives() {
        return RingMemory.acquireLong(theirs + RECEIVES_POSTED);
    }

    /** The length is valid for the receives that an earlier {@link #peerReceives} counted. */
    public int peerShortestReceive() {
        return RingMemory.acquireInt(theirs + SHORTEST_RECEIVE);
    }

    /** Publishes how many datagrams this side has dropped because its ring was full. */
    public void publishDropped(long count) {
        RingMemory.releaseLong(mine + DATAGRAMS_DROPPED, count);
    }

    /**
     * Returns the peer's {@link #publishDropped}, clamped so that a sum of false counts cannot overflow. For any
     * thread.
     */
    public synchronized long peerDropped() {
        return unmapped ? 0 : Math.clamp(RingMemory.acquireLong(theirs + DATAGRAMS_DROPPED), 0, 1L << 40);
    }

    /** Publishes a granted region's key, or 0 to revoke the grant. For any thread. */
    public synchronized void publishGrant(int index, int key) {
        if (!unmapped) {
            RingMemory.releaseInt(mine + GRANTED_KEYS + 4L * index, key);
        }
    }

    public long peerGrantAddress(int index) {
        return theirs + GRANTED_KEYS + 4L * index;
    }

    /** Tells the peer that this side has stopped, and the status of the first entry that this side did not consume. */
    public void end(Status status) {
        RingMemory.releaseInt(mine + ENDED, ENDINGS.indexOf(status) + 1);
    }

    public boolean hasEnded() {
        return RingMemory.acquireInt(mine + ENDED) != 0;
    }

    public boolean peerHasEnded() {
        return RingMemory.acquireInt(theirs + ENDED) != 0;
    }

    public Status peerEnding() {
        int code = RingMemory.acquireInt(theirs + ENDED);
        return code >= 1 && code <= ENDINGS.size() ? ENDINGS.get(code - 1) : Status.PROTOCOL;
    }

    /**
     * Sets this side's "armed" word. Before sleeping, the caller needs {@link #fence} and another check for work.
     *
     * @return whether the peer may have skipped its fence, so that the caller must check yet again a little later
     */
    public boolean arm(int how) {
        if (RingMemory.acquireInt(mine + ARMED) != how) {
            RingMemory.releaseInt(mine + ARMED, how);
        }
        boolean wasAwake = saidAwake;
        saidAwake = false;
        events = 0;
        return wasAwake;
    }

    /** Asks for no wake-up. */
    public void disarm() {
        if (!saidAwake) {
            arm(0);
        }
    }

    /**
     * Orders {@link #arm} before the check for work, and pairs with {@link #wakePeer}.
     *
     * @param unfenced whether a peer may have skipped its fence; its store then gets time to arrive
     */
    public static void fence(boolean unfenced) {
        VarHandle.fullFence();
        if (unfenced) {
            BusyWait.pause(STORE_NANOS);
        }
    }

    /**
     * Wakes the peer if it sleeps for any of the reasons in {@code mask}. Either the peer sees what this side has
     * stored, or this side sees that the peer is armed.
     *
     * @return whether the caller must send a doorbell on the socket
     */
    public boolean wakePeer(int mask) {
        countEvent();
        return !isPeerAwake() && wakeAfterFence(mask);
    }

    /** Whether the peer will find what this side has stored without being woken. */
    public boolean isPeerAwake() {
        return RingMemory.loadAfterStores(theirs + ARMED) == AWAKE;
    }

    /** Notes traffic that this side has handled without sleeping. */
    public void countEvent() {
        if (++events == EVENTS_UNTIL_AWAKE) {
            sayAwake();
        }
    }

    private void sayAwake() {
        events = 0;
        // A word of 0 asks for no wake-up either, so the exchange cannot lose one.
        if (RingMemory.acquireInt(mine + ARMED) == 0) {
            saidAwake = true;
            RingMemory.replaceInt(mine + ARMED, 0, AWAKE);
        }
    }

    private boolean wakeAfterFence(int mask) {
        VarHandle.fullFence();
        if ((RingMemory.acquireInt(theirs + ARMED) & mask) == 0) {
            return false;
        }
        int how = RingMemory.swapInt(theirs + ARMED, 0);
        if ((how & WAKE_FUTEX) != 0) {
            RingMemory.releaseLong(theirs + WOKEN_AT, System.nanoTime());
            Futex.wake(theirs + ARMED);
        }
        return (how & WAKE_SOCKET) != 0;
    }

    /**
     * Sleeps while the "armed" word holds {@code how}. Safe on any thread: an unmapped word only fails the system call.
     *
     * @return the time since the peer woke this side, or 0 if it did not
     */
    public long sleep(int how, long nanos) {
        long start = System.nanoTime();
        Futex.await(mine + ARMED, how, nanos);
        long end = System.nanoTime();
        synchronized (this) {
            disarm(how);
            long wokenAt = unmapped ? start : RingMemory.acquireLong(mine + WOKEN_AT);
            return wokenAt > start && wokenAt < end ? end - wokenAt : 0;
        }
    }

    /** Ends a {@link #sleep}. For any thread. */
    public void interruptSleep(int how) {
        disarm(how);
        Futex.wake(mine + ARMED);
    }

    private synchronized void disarm(int how) {
        if (!unmapped && RingMemory.acquireInt(mine + ARMED) == how) {
            RingMemory.replaceInt(mine + ARMED, how, 0);
        }
    }

    /** Adds a user, who also calls {@link #unmap}. */
    public synchronized void retain() {
        users++;
    }

    /** Ends one user's access, and unmaps the memory after the last. */
    public synchronized void unmap() {
        if (--users != 0) {
            return;
        }
        unmapped = true;
        if (view == null) {
            SharedMemory.unmap(memory);
        } else {
            SharedMemory.retire(view);
            view = null;
        }
    }
}

package weft.device.shm.reliable;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;
import weft.device.FrameRing;
import weft.device.Host;
import weft.device.Status;
import weft.device.internal.KeyedMemory;
import weft.device.shm.ring.FrameRingReader;
import weft.device.shm.ring.FrameRingWriter;
import weft.device.shm.ring.ShmChannel;

/** A reliable pair's frame rings. It wakes the peer, and tells the pair's handler what it waits for. Not thread-safe. */
final class ShmFrameRing implements FrameRing {
    private static final long NOT_BLOCKED = -1;
    private static final long PAUSED = -2;

    private final ShmReliablePair pair;
    private final ShmConnection connection;
    private final ShmChannel channel;
    private final FrameRingWriter writer;
    private final FrameRingReader reader;
    private final FrameTrimmer trimmer;
    private final ReadPacer pacer = new ReadPacer();

    private @Nullable MemorySegment outgoing;
    private @Nullable MemorySegment incoming;

    /** Whether the handler has consumed a frame since it was last told of one. */
    private boolean watching = true;

    /** The reader's position when the writer last found no room. */
    private long blockedAt = NOT_BLOCKED;

    private boolean closed;

    ShmFrameRing(ShmReliablePair pair, ShmConnection connection, Host host) {
        this.pair = pair;
        this.connection = connection;
        channel = connection.channel;
        writer = new FrameRingWriter(channel.framesOut());
        reader = new FrameRingReader(channel.framesIn());
        trimmer = new FrameTrimmer(host, writer, pair::requestPoll);
        channel.retain();
    }

    @Override
    public boolean reserve(int length) {
        return writer.fits(length) || findRoom(length);
    }

    private boolean findRoom(int length) {
        trimmer.onPagesUsed();
        return writer.findRoom(length) || block(writer.consumed());
    }

    @Override
    public boolean hasRoom() {
        return writer.hasRoom() || block(writer.consumed());
    }

    @Override
    public void resumeLater() {
        block(PAUSED);
    }

    private boolean block(long consumed) {
        blockedAt = blockedAt == PAUSED ? PAUSED : consumed;
        pair.activate();
        pair.workQueue.onWaiting(channel);
        return false;
    }

    @Override
    public void put(int at, MemorySegment source, long offset, int length) {
        writer.put(at, source, offset, length);
    }

    @Override
    public void publish(int length, int tag) {
        writer.publish(length, tag);
        afterPublishing();
    }

    @Override
    public boolean offer(MemorySegment source, long offset, int length, int tag) {
        FrameRingWriter frames = writer;
        if (!frames.fits(length) && !findRoom(length)) {
            return false;
        }
        frames.write(source, offset, length, tag);
        afterPublishing();
        return true;
    }

    private void afterPublishing() {
        if (!channel.isPeerAwake()) {
            connection.wakePeer(ShmChannel.WAKE_SOCKET | ShmChannel.WAKE_FUTEX);
        }
        pair.activate(); // An answer is likely.
    }

    @Override
    public MemorySegment outgoing() {
        if (outgoing == null) {
            outgoing = channel.view(channel.framesOut());
        }
        return outgoing;
    }

    @Override
    public long claim() {
        trimmer.onClaimed();
        return writer.payloadOffset();
    }

    @Override
    public void abandon() {
        trimmer.onAbandoned();
    }

    @Override
    public int next() {
        return reader.next();
    }

    @Override
    public int tag() {
        return reader.tag();
    }

    @Override
    public void get(int from, MemorySegment target, long offset, int length) {
        reader.get(from, target, offset, length);
    }

    @Override
    public MemorySegment incoming() {
        if (incoming == null) {
            incoming = channel.view(channel.framesIn()).asReadOnly();
        }
        return incoming;
    }

    @Override
    public long offset() {
        return reader.payloadOffset();
    }

    @Override
    public void consume() {
        if (!watching) {
            watching = true;
            pair.activate(); // A pair with unread frames may have been parked, and no doorbell comes for the next.
        }
        channel.countEvent();
        if (reader.consume()) {
            connection.wakePeer(ShmChannel.WAITING);
        }
    }

    @Override
    public int unread() {
        return reader.unread();
    }

    @Override
    public int peek(int from, MemorySegment target, long offset, int length) {
        return reader.peek(from, target, offset, length);
    }

    @Override
    public boolean writeRemote(MemorySegment source, long offset, int length, long remoteAddress, int remoteKey) {
        return pair.isIdle()
                && connection.requester.access(KeyedMemory.WRITE, source, offset, length, remoteAddress, remoteKey);
    }

    @Override
    public boolean readRemote(MemorySegment target, long offset, int length, long remoteAddress, int remoteKey) {
        return pair.isIdle()
                && connection.requester.access(KeyedMemory.READ, target, offset, length, remoteAddress, remoteKey);
    }

    /** Tells the handler of a frame or of room, and returns 0 if there was neither. */
    int poll() {
        int done = 0;
        if (watching && reader.watchForHeader()) {
            done = 1;
            onHeader();
        }
        if (blockedAt != NOT_BLOCKED && pair.isReady() && writer.reload() != blockedAt) {
            done++;
            blockedAt = NOT_BLOCKED;
            pair.handler.onFrameRoom();
        }
        return done;
    }

    private void onHeader() {
        if (next() != NONE) {
            watching = false;
            pair.handler.onFrameArrived();
        } else if (reader.isCorrupt()) {
            pair.refuse(Status.PROTOCOL, "a frame in shared memory has an impossible header");
        }
    }

    void publishReadPosition() {
        reader.publish();
    }

    void beforeWait() {
        if (reader.hasCaughtUp() && pacer.shouldPause(reader.smallFrames(), writer.position())) {
            ReadPacer.pause();
        }
    }

    boolean hasWork() {
        return (watching && reader.hasHeader()) || (isWaiting() && writer.reload() != blockedAt);
    }

    boolean isWaiting() {
        return blockedAt != NOT_BLOCKED;
    }

    void onPollRequested() {
        trimmer.trimIfDue();
    }

    /** Stops the timer of a pair that has failed or closed. */
    void stop() {
        trimmer.stop();
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            outgoing = null;
            incoming = null;
            channel.unmap();
        }
    }
}

package weft.conformance.device;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.device.ConnectionId;
import weft.device.MemoryRegion;
import weft.device.PathOptions;
import weft.device.Post;
import weft.device.QueuePairConfig;
import weft.device.ReliablePair;
import weft.device.SharedReceiveQueue;

/** A reliable queue pair. The short forms of its posts start at offset 0 of a region, are signalled, and flush. */
final class TestPair extends WorkRecorder {
    private static final int INLINE = 64;

    final EventRecorder events;

    /** Runs between creating the pair and connecting it. */
    Preparation preparation = _ -> {};

    @Nullable
    SharedReceiveQueue shared;

    private @Nullable ReliablePair pair;
    private @Nullable ConnectionId id;

    interface Preparation {
        void prepare(TestPair port) throws IOException;
    }

    TestPair(Side side) {
        super(side);
        events = new EventRecorder(side);
    }

    ReliablePair pair() {
        return Objects.requireNonNull(pair);
    }

    ConnectionId id() {
        return Objects.requireNonNull(id);
    }

    TestPair create() throws IOException {
        return side.locked(() -> adopt(side.domain.createReliablePair(config())));
    }

    TestPair resolve(InetSocketAddress remote) throws IOException {
        if (!tryToResolve(remote)) {
            throw events.failure();
        }
        return this;
    }

    /** Returns false if the device found out already that it cannot connect. */
    boolean tryToResolve(InetSocketAddress remote) throws IOException {
        id = side.own(side.guarded(ConnectionId.class, side.device.resolve(remote, events)));
        boolean resolved = events.next().equals("resolved");
        if (resolved) {
            adopt(id().createPair(side.domain, config()));
        }
        return resolved;
    }

    TestPair request(InetSocketAddress remote, byte[] data, PathOptions options) throws IOException {
        resolve(remote).id().connect(data, options);
        return this;
    }

    TestPair accept(ConnectionId request, byte[] data, PathOptions options) throws IOException {
        id = request;
        adopt(request.createPair(side.domain, config()));
        request.accept(data, options, events);
        return this;
    }

    private QueuePairConfig config() {
        return new QueuePairConfig(side.queue, this, DeviceRig.DEPTH, DeviceRig.DEPTH, INLINE, shared);
    }

    private TestPair adopt(ReliablePair created) throws IOException {
        pair = side.own(side.guarded(ReliablePair.class, created));
        preparation.prepare(this);
        return this;
    }

    void close() {
        side.release(pair());
        if (id != null) {
            side.release(id);
        }
    }

    void receive(long workId, MemoryRegion target, long offset, int length) {
        flush(pair().receive(workId, target.segment(), offset, length, target.localKey()));
    }

    void send(long workId, MemoryRegion source, int length) {
        flush(pair().send(workId, source.segment(), 0, length, source.localKey(), Post.SIGNALLED, 0));
    }

    void write(long workId, MemoryRegion source, int length, long address, int key) {
        flush(pair().write(workId, source.segment(), 0, length, source.localKey(), address, key, Post.SIGNALLED, 0));
    }

    void read(long workId, MemoryRegion target, int length, long address, int key) {
        flush(pair().read(workId, target.segment(), 0, length, target.localKey(), address, key, Post.SIGNALLED));
    }

    void fetchAdd(long workId, MemoryRegion result, long address, int key, long addend) {
        flush(pair().fetchAdd(workId, result.segment(), 0, result.localKey(), address, key, addend, Post.SIGNALLED));
    }

    /** Posts an empty write, which needs no receive or key at the peer. Does not flush. */
    boolean nudge(long workId, int flags) {
        return pair().write(workId, MemorySegment.NULL, 0, 0, MemoryRegion.NO_KEY, 0, 0, flags, 0);
    }

    void flush(boolean posted) {
        assertThat(posted).as("the post was taken").isTrue();
        pair().flush();
    }
}

package weft.device.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import weft.device.Access;
import weft.device.ConnectionHandler;
import weft.device.ConnectionId;
import weft.device.DeviceException;
import weft.device.FrameRing;
import weft.device.MemoryRegion;
import weft.device.Post;
import weft.device.QueuePairConfig;
import weft.device.ReliablePair;
import weft.device.Status;
import weft.device.WorkHandler;

/** A queue pair with a region for its peer, and what its handlers were told. */
final class End implements WorkHandler, ConnectionHandler, AutoCloseable {
    static final int REGION = 1 << 20;
    static final int DEPTH = 1024;
    static final int ANY = MemoryRegion.NO_KEY;

    final BlockingQueue<String> events = new LinkedBlockingQueue<>();
    final List<Status> failures = new ArrayList<>();
    final Node node;
    ConnectionId id;
    ReliablePair pair;
    MemoryRegion region;
    long peerAddress;
    int peerKey;
    int sent;
    int received;
    int framesArrived;
    int roomsFreed;
    Status pairError;
    private FrameRing frames;

    End(Node node) {
        this.node = node;
    }

    QueuePairConfig config() {
        return new QueuePairConfig(node.queue, this, DEPTH, DEPTH, 64);
    }

    void request(int port) throws Exception {
        id = node.device.resolve(new InetSocketAddress(Node.LOOPBACK, port), this);
        assertEquals("resolved", Node.next(events));
        id.connect(createPair(), Node.PATH);
    }

    void accept(ConnectionId request) throws IOException {
        id = request;
        learn(request.requestData());
        id.accept(createPair(), Node.PATH, this);
    }

    private byte[] createPair() throws IOException {
        pair = id.createPair(node.domain, config());
        pair.offerFrames();
        region = pair.allocateForPeer(REGION, EnumSet.allOf(Access.class));
        return ByteBuffer.allocate(12)
                .putLong(region.address())
                .putInt(region.remoteKey())
                .array();
    }

    private void learn(byte[] privateData) {
        if (privateData.length > 0) {
            peerAddress = ByteBuffer.wrap(privateData).getLong();
            peerKey = ByteBuffer.wrap(privateData).getInt(8);
        }
    }

    static MemorySegment filled(int length, int value) {
        return MemorySegment.ofArray(new byte[length]).fill((byte) value);
    }

    void send(MemorySegment source) {
        assertTrue(pair.send(0, source, 0, (int) source.byteSize(), ANY, Post.SIGNALLED, 0));
        pair.flush();
    }

    void receive(MemorySegment target) {
        assertTrue(pair.receive(0, target, 0, (int) target.byteSize(), ANY));
    }

    /** Writes to the region that the peer allocated for us. */
    void write(long offset, MemorySegment source, int flags) {
        write(peerAddress + offset, peerKey, source, flags);
    }

    void write(long address, int key, MemorySegment source, int flags) {
        assertTrue(pair.write(0, source, 0, (int) source.byteSize(), ANY, address, key, flags | Post.SIGNALLED, 0));
        pair.flush();
    }

    FrameRing frames() {
        if (frames == null) {
            frames = pair.openFrames();
        }
        return frames;
    }

    @Override
    public void onFrameArrived() {
        framesArrived++;
    }

    @Override
    public void onFrameRoom() {
        roomsFreed++;
    }

    byte at(long offset) {
        return region.segment().get(JAVA_BYTE, offset);
    }

    @Override
    public void onSent(long work) {
        sent++;
    }

    @Override
    public void onSendFailed(long work, Status status) {
        failures.add(status);
    }

    @Override
    public void onReceived(long work, int length) {
        received++;
    }

    @Override
    public void onImmediate(long work, int length, int immediate, boolean written) {
        received++;
    }

    @Override
    public void onDatagram(long work, int length, long gidHigh, long gidLow, int lid, int number) {
        received++;
    }

    @Override
    public void onReceiveFailed(long work, Status status) {
        failures.add(status);
    }

    @Override
    public void onBroken(Status status, String detail) {
        pairError = status;
    }

    @Override
    public void onResolved() {
        events.add("resolved");
    }

    @Override
    public void onEstablished(byte[] privateData) {
        learn(privateData);
        events.add("established");
    }

    @Override
    public void onRejected(byte[] privateData) {
        events.add("rejected");
    }

    @Override
    public void onFailed(DeviceException cause) {
        events.add(cause.fault() + ": " + cause.getMessage());
    }

    @Override
    public void onDisconnected() {
        events.add("disconnected");
    }

    @Override
    public void close() throws Exception {
        for (AutoCloseable part : new AutoCloseable[] {pair, frames, region, id}) {
            if (part != null) {
                part.close();
            }
        }
    }
}

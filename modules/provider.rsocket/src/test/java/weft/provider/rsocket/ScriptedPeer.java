package weft.provider.rsocket;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.UnaryOperator;
import weft.device.Access;
import weft.device.Adapter;
import weft.device.ConnectionHandler;
import weft.device.ConnectionId;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.Host;
import weft.device.MemoryRegion;
import weft.device.PathOptions;
import weft.device.Post;
import weft.device.ProtectionDomain;
import weft.device.QueuePairConfig;
import weft.device.ReliablePair;
import weft.device.Settings;
import weft.device.Status;
import weft.device.WorkHandler;
import weft.device.WorkQueue;
import weft.device.sim.Personality;
import weft.fabric.CompletionQueue;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.provider.rsocket.wire.ConnectionData;
import weft.provider.rsocket.wire.RemoteSpan;
import weft.provider.rsocket.wire.RsocketGreeting;

/** A listener that speaks rsocket by hand on a bare queue pair, and one Weft endpoint connected to it. */
final class ScriptedPeer implements WorkHandler, ConnectionHandler, AutoCloseable {
    static final int DISCONNECT = 0xe0000000;
    static final int SHUTDOWN = 0xe0000002;
    static final int HALF = 4096;
    static final int CREDITS = 16;
    private static final int TABLE = 2 * HALF;

    final Scene scene = new Scene(1, Personality.INFINIBAND);
    final List<Integer> heard = new ArrayList<>();
    final CompletionQueue weftQueue;
    final Endpoint weft;
    final MemoryRegion region;
    byte[] request = {};

    private final Host host;
    private final Device device;
    private final ProtectionDomain domain;
    private final WorkQueue queue;
    private ConnectionId id;
    private ReliablePair pair;
    private long written;

    /** Connects, with this many receives posted; with none, everything that Weft sends stays in flight. */
    ScriptedPeer(int receives, EndpointOptions options, UnaryOperator<ConnectionData> reply) throws IOException {
        Settings settings = Settings.of(Map.of());
        host = scene.serverMachine.device().openHost(settings);
        device = scene.serverMachine.device().open(host, settings);
        Adapter adapter = device.adapter(scene.serverMachine.address());
        domain = adapter.createDomain();
        Lock guard = new ReentrantLock();
        guard.lock(); // For good: the simulation has no other thread.
        queue = adapter.createWorkQueue(guard, this::pollDry);
        region = domain.allocate(TABLE + 1024, Set.of(Access.REMOTE_WRITE));
        Fabric fabric = scene.open(scene.clientMachine);
        weftQueue = fabric.createQueue(64);
        try (var _ = device.listen(new InetSocketAddress(scene.serverMachine.address(), 7471), found -> id = found)) {
            weft = fabric.connections().connect(Scene.SERVER, weftQueue, options);
            assertThat(scene.simulation.runUntil(() -> id != null, Duration.ofSeconds(1)))
                    .isTrue();
        }
        request = id.requestData();
        pair = id.createPair(domain, new QueuePairConfig(queue, this, 512, 512, 64));
        postReceives(receives);
        ConnectionData own = new ConnectionData(
                ByteOrder.nativeOrder(),
                CREDITS,
                1,
                new RemoteSpan(region.address() + TABLE, region.remoteKey(), 2),
                new RemoteSpan(region.address(), region.remoteKey(), HALF),
                new RsocketGreeting(EndpointKind.STREAM, new byte[0]));
        id.accept(reply.apply(own).encode(), new PathOptions(0, 0, 0, 7, PathOptions.FOR_EVER), this);
        settle();
    }

    ScriptedPeer(int receives, EndpointOptions options) throws IOException {
        this(receives, options, UnaryOperator.identity());
    }

    ScriptedPeer() throws IOException {
        this(100, Scene.STREAM);
    }

    void postReceives(int count) {
        assertThat(count == 0 || pair.receiveEmpty(count)).isTrue();
        pair.flush();
    }

    ConnectionData weftData() throws ProtocolException {
        return ConnectionData.decode(request);
    }

    void say(int message) {
        write(new byte[0], 0, 0, message);
    }

    void sayData(byte[] bytes) throws ProtocolException {
        RemoteSpan ring = weftData().firstHalf();
        write(bytes, ring.address() + written, ring.key(), bytes.length);
        written += bytes.length;
    }

    /** Lends memory through one of Weft's slots. */
    void grant(int slot, int offset, int length, int limit) throws ProtocolException {
        ByteBuffer entry = ByteBuffer.allocate(RemoteSpan.BYTES).order(ByteOrder.nativeOrder());
        new RemoteSpan(region.address() + offset, region.remoteKey(), length).write(entry);
        RemoteSpan table = weftData().table();
        write(entry.array(), table.address() + 16L * slot, table.key(), 0x80000000 | limit);
    }

    private void write(byte[] bytes, long address, int key, int message) {
        int flags = Post.INLINE | Post.IMMEDIATE | Post.SIGNALLED;
        assertThat(pair.write(
                        0,
                        MemorySegment.ofArray(bytes),
                        0,
                        bytes.length,
                        MemoryRegion.NO_KEY,
                        address,
                        key,
                        flags,
                        message))
                .isTrue();
        pair.flush();
    }

    byte[] table(int offset, int length) {
        return region.segment().asSlice((long) TABLE + offset, length).toArray(ValueLayout.JAVA_BYTE);
    }

    List<Integer> controlMessages() {
        return heard.stream().filter(message -> message >>> 29 == 7).toList();
    }

    String detail(String name) {
        return scene.fabrics()
                .getFirst()
                .connections()
                .list()
                .getFirst()
                .details()
                .get(name);
    }

    /** Destroys the queue pair, and tells nobody. */
    void vanish() {
        pair.close();
    }

    void disconnect() {
        pair.close();
        id.close();
    }

    void settle() {
        pollDry();
        scene.settle();
    }

    private void pollDry() {
        while (queue.poll() > 0 || !queue.arm()) {}
    }

    @Override
    public void onImmediate(long receive, int length, int immediate, boolean wasWritten) {
        heard.add(immediate);
    }

    @Override
    public void onSent(long work) {}

    @Override
    public void onSendFailed(long work, Status status) {}

    @Override
    public void onReceiveFailed(long work, Status status) {}

    @Override
    public void onBroken(Status status, String detail) {}

    @Override
    public void onResolved() {}

    @Override
    public void onEstablished(byte[] privateData) {}

    @Override
    public void onRejected(byte[] privateData) {}

    @Override
    public void onFailed(DeviceException cause) {}

    @Override
    public void onDisconnected() {}

    @Override
    public void close() {
        weft.abort();
        disconnect();
        region.close();
        queue.close();
        domain.close();
        device.close();
        host.close();
        scene.close();
    }
}

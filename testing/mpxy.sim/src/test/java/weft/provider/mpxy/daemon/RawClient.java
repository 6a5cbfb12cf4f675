package weft.provider.mpxy.daemon;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import weft.device.Host;
import weft.provider.mpxy.channel.DaemonChannels;
import weft.provider.mpxy.channel.MixChannel;
import weft.provider.mpxy.channel.MixWindow;
import weft.provider.mpxy.wire.Mcm;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixEvent;
import weft.provider.mpxy.wire.MixOp;
import weft.provider.mpxy.wire.MixRing;
import weft.provider.mpxy.wire.MixRings;

/** A client that writes MIX by hand. */
final class RawClient implements DaemonChannels.Watcher, AutoCloseable {
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    final DaemonChannels channels;
    final int id;
    final Queue<MixEvent> events = new ConcurrentLinkedQueue<>();
    volatile boolean ended;
    int threshold;

    private final String device;
    private final Consumer<BooleanSupplier> waiting;
    private final List<MixWindow> windows = new ArrayList<>();
    private boolean closed;

    record Memory(int id, MemorySegment bytes, long address, int remoteKey) {}

    record QueuePair(int id, MixRings rings, MixRing completions) {}

    RawClient(DaemonChannels channels, String device, Consumer<BooleanSupplier> waiting) throws IOException {
        this.channels = channels;
        this.device = device;
        this.waiting = waiting;
        this.id = idOf(Mix.request(MixOp.IA_OPEN, 0));
    }

    RawClient watching(Host host) throws IOException {
        channels.start(host, this);
        return this;
    }

    ByteBuffer call(ByteBuffer request) throws IOException {
        channels.write(MixChannel.OPERATION, request);
        return answer();
    }

    ByteBuffer answer() throws IOException {
        ByteBuffer answer = Mix.allocate(Mix.REFUSAL_BYTES);
        channels.readAnswer(answer.limit(Mix.HEADER));
        boolean refused = answer.get(Mix.STATUS_AT) != 0;
        channels.readAnswer(answer.limit(refused ? Mix.REFUSAL_BYTES : MixOp.of(answer.get(Mix.OP_AT)).answerBytes));
        return answer;
    }

    int idOf(ByteBuffer request) throws IOException {
        return succeeded(call(request)).getInt(Mix.ID_AT);
    }

    private static ByteBuffer succeeded(ByteBuffer answer) {
        assertThat(answer.get(Mix.STATUS_AT))
                .as(() -> Mix.text(answer, Mix.HEADER, 400))
                .isZero();
        return answer;
    }

    int port() throws IOException {
        return idOf(Mix.query(MixOp.QUERY_DEVICE, device, ANY_PORT));
    }

    ByteBuffer listenRequest(int port) {
        ByteBuffer request = Mix.request(MixOp.LISTEN, 0).putInt(28, 100);
        return Mix.putText(Mix.putAddress(request, 8, new InetSocketAddress(port)), 32, Mix.NAMES_BYTES, device);
    }

    int listen(int port) throws IOException {
        return idOf(listenRequest(port));
    }

    ByteBuffer tryAllocate(long size) throws IOException {
        int port = port();
        windows.add(channels.share(size));
        return call(Mix.request(MixOp.MR_CREATE, port).putLong(8, size).putInt(16, Mix.REMOTE_READ | Mix.REMOTE_WRITE));
    }

    Memory allocate(long size) throws IOException {
        ByteBuffer answer = succeeded(tryAllocate(size));
        return new Memory(answer.getInt(Mix.ID_AT), windows.getLast().memory(), answer.getLong(8), answer.getInt(16));
    }

    QueuePair createPair() throws IOException {
        int queue = idOf(Mix.request(MixOp.CQ_CREATE, 0));
        int port = port();
        windows.add(channels.share(MixRings.bytes(16, 16)));
        ByteBuffer answer = succeeded(call(Mix.request(MixOp.QP_CREATE, port)
                .putInt(8, queue)
                .putInt(12, 16)
                .putInt(16, 16)));
        threshold = answer.getInt(8);
        MixRings rings = new MixRings(windows.getLast().memory(), 16, 16);
        return new QueuePair(answer.getInt(Mix.ID_AT), rings, rings.completions());
    }

    int lookUp(InetAddress host, int port) throws IOException {
        idOf(Mix.query(MixOp.LOOK_UP, device, new InetSocketAddress(host, port)));
        return expect(MixOp.LOOK_UP).connection();
    }

    void say(MixChannel channel, MixOp op, int connection, QueuePair pair) throws IOException {
        channels.write(channel, Mix.onConnection(op, connection, pair.id(), Mcm.of(Mcm.Op.REJ_USER, (byte) op.code)));
        if (op.answerBytes > 0) {
            succeeded(answer());
        }
    }

    /** Connects a queue pair of this client with one of another on the same machine. */
    int connect(QueuePair own, RawClient server, QueuePair other) throws IOException {
        int connection = lookUp(InetAddress.getLoopbackAddress(), server.listen(0));
        say(MixChannel.OPERATION, MixOp.CM_REQ, connection, own);
        server.say(
                MixChannel.OPERATION,
                MixOp.CM_ACCEPT,
                server.expect(MixOp.CM_REQ).connection(),
                other);
        expect(MixOp.CM_REP);
        say(MixChannel.OPERATION, MixOp.CM_RTU, connection, own);
        server.expect(MixOp.CM_RTU);
        return connection;
    }

    static ByteBuffer post(MixOp op, QueuePair pair, int opcode, int region, int length) {
        return Mix.request(op, 0)
                .putInt(MixRings.PAIR, pair.id())
                .putInt(MixRings.OPCODE, opcode)
                .putInt(MixRings.SEND_FLAGS, MixRings.SIGNALLED)
                .putInt(MixRings.KEY, region)
                .putInt(MixRings.LENGTH, length);
    }

    static ByteBuffer inlineSend(QueuePair pair, byte[] payload) {
        return Mix.allocate(MixRings.PAYLOAD + payload.length)
                .put(post(MixOp.SEND, pair, MixRings.SEND, 0, payload.length))
                .put(payload)
                .put(Mix.FLAGS_AT, (byte) Mix.INLINE)
                .flip();
    }

    Memory receive(QueuePair pair, int length) throws IOException {
        Memory memory = allocate(length);
        channels.write(MixChannel.OPERATION, post(MixOp.RECV, pair, 0, memory.id(), length));
        return memory;
    }

    /** Waits for a completion, and returns its kind. */
    int completion(QueuePair pair) {
        waiting.accept(pair.completions()::isReady);
        int kind = pair.rings().memory().get(JAVA_BYTE, pair.completions().slot() + MixRings.KIND);
        pair.completions().advance();
        return kind;
    }

    MixEvent expect(MixOp op) {
        waiting.accept(() -> !events.isEmpty());
        MixEvent event = events.remove();
        assertThat(event.op()).as(event.text()).isEqualTo(op);
        return event;
    }

    @Override
    public void onEvent(ByteBuffer event) {
        try {
            events.add(MixEvent.decode(event));
        } catch (ProtocolException e) {
            throw new AssertionError(e);
        }
    }

    @Override
    public void onDoorbell(int doorbell) {}

    @Override
    public void onEnd() {
        ended = true;
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            channels.close();
            windows.forEach(window -> window.release().run());
        }
    }
}

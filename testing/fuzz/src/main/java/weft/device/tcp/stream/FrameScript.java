package weft.device.tcp.stream;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static weft.fuzz.Oracles.require;

import java.io.ByteArrayOutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import weft.device.Access;
import weft.device.Host;
import weft.device.MemoryRegion;
import weft.device.Post;
import weft.device.internal.WorkRequestPair.Kind;
import weft.device.tcp.memory.TcpRegionTable;
import weft.device.tcp.queue.TcpReceiveQueue;
import weft.device.tcp.queue.TcpSendQueue;
import weft.device.tcp.queue.TcpWorkRequest;
import weft.device.tcp.wire.FrameInput;
import weft.device.tcp.wire.FrameOutput;
import weft.device.tcp.wire.SocketBuffers;
import weft.device.tcp.wire.TcpPairError;

/**
 * One side of a connection, with an operation of every kind outstanding. The input's first byte says whether frames have
 * CRCs and in what pieces they come. The rest must go on or end in a {@link TcpPairError}, and touch only what was granted.
 */
public final class FrameScript implements ByteChannel {
    private static final int SLOT = 64;
    private static final int TURNS_WHEN_STALLED = 4;
    private static final SocketBuffers BUFFERS = new SocketBuffers();
    private static final TcpRegionTable REGIONS = new TcpRegionTable(seededHost(), Arena::close);
    // The odd slots may be written: by the peer's writes, its messages, and its answers.
    private static final MemorySegment MEMORY = Arena.global().allocate(7 * SLOT, 4096);
    private static final MemoryRegion OPEN = REGIONS.register(MEMORY.asSlice(SLOT, SLOT), Set.of(Access.values()));
    private static final MemoryRegion READABLE =
            REGIONS.register(MEMORY.asSlice(2 * SLOT, SLOT), Set.of(Access.REMOTE_READ));

    private final ByteBuffer input;
    private final boolean crc;
    private final int piece;
    private final ByteArrayOutputStream output = new ByteArrayOutputStream();

    private FrameScript(byte[] bytes) {
        input = ByteBuffer.wrap(bytes);
        int manner = input.hasRemaining() ? Byte.toUnsignedInt(input.get()) : 0;
        crc = manner % 2 == 1;
        piece = 1 + manner / 2;
        output.write(manner);
    }

    /** A host whose random numbers are the same in every run. */
    public static Host seededHost() {
        Host system = Host.system();
        SplittableRandom random = new SplittableRandom(1);
        return (Host) Proxy.newProxyInstance(
                Host.class.getClassLoader(),
                new Class<?>[] {Host.class},
                (_, method, arguments) ->
                        method.getName().equals("randomLong") ? random.nextLong() : method.invoke(system, arguments));
    }

    /** Both sides run the same script, so what one says to a silent peer, and then in answer to that, suits the other. */
    public static List<byte[]> seeds() {
        List<byte[]> seeds = new ArrayList<>();
        for (byte manner : new byte[] {20, -2, -1}) {
            FrameScript first = new FrameScript(new byte[] {manner});
            first.run();
            FrameScript second = new FrameScript(first.output.toByteArray());
            second.run();
            seeds.add(second.output.toByteArray());
        }
        return seeds;
    }

    public static boolean play(byte[] input) {
        return new FrameScript(input).run();
    }

    private boolean run() {
        MEMORY.fill((byte) 0);
        TcpSendQueue sends = new TcpSendQueue(8);
        for (Kind kind : Kind.values()) {
            post(sends, kind, 0);
        }
        post(sends, Kind.WRITE, Post.IMMEDIATE);
        post(sends, Kind.SEND, Post.IMMEDIATE);
        TcpReceiveQueue receives = new TcpReceiveQueue(REGIONS, 4);
        ReceiveMatcher arrivals = new ReceiveMatcher(receives);
        IwarpStream stream = new IwarpStream(
                new FrameInput(this, BUFFERS, crc), new FrameOutput(this, BUFFERS, crc), REGIONS, sends, arrivals, 4);
        TcpPairError error = null;
        try {
            stream.transmit();
            for (int stalled = 0;
                    input.hasRemaining()
                            || stream.reader().stalled()
                            || stream.reader().paused(); ) {
                if (stream.reader().stalled() && ++stalled % TURNS_WHEN_STALLED == 0) {
                    receives.receive(1, MEMORY, 3 * SLOT, SLOT, MemoryRegion.NO_KEY);
                }
                stream.receive();
                arrivals.discard();
                stream.transmit();
            }
        } catch (TcpPairError e) {
            error = e;
        }
        stream.close(error == null ? null : error.termination);
        require(sends.done() <= sends.issued(), "no success of what was never sent", sends.done());
        for (int slot = 0; slot < 7; slot += 2) {
            byte[] bytes = MEMORY.asSlice((long) slot * SLOT, SLOT).toArray(JAVA_BYTE);
            require(Arrays.equals(bytes, new byte[SLOT]), "untouched memory", "a write into slot " + slot);
        }
        return error == null;
    }

    private static void post(TcpSendQueue sends, Kind kind, int flags) {
        MemoryRegion remote = kind == Kind.READ ? READABLE : OPEN;
        TcpWorkRequest operation = sends.prepare(0, Post.SIGNALLED | flags);
        operation.kind = kind;
        operation.buffer = MEMORY;
        operation.length = kind == Kind.FETCH_ADD || kind == Kind.COMPARE_AND_SWAP ? Long.BYTES : 24;
        operation.offset = 6L * SLOT - operation.length;
        operation.remoteAddress = remote.address() + SLOT - operation.length;
        operation.remoteKey = remote.remoteKey();
        operation.operand = kind == Kind.FETCH_ADD ? 1 : 0;
        operation.replacement = 1;
        sends.commit();
    }

    @Override
    public int read(ByteBuffer target) {
        byte[] bytes = new byte[Math.min(piece, Math.min(input.remaining(), target.remaining()))];
        input.get(bytes);
        target.put(bytes);
        return bytes.length;
    }

    @Override
    public int write(ByteBuffer source) {
        byte[] bytes = new byte[source.remaining()];
        source.get(bytes);
        output.writeBytes(bytes);
        return bytes.length;
    }

    @Override
    public boolean isOpen() {
        return true;
    }

    @Override
    public void close() {}
}

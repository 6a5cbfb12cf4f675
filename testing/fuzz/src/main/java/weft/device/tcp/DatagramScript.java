package weft.device.tcp;

import static weft.fuzz.Oracles.require;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import weft.device.Adapter;
import weft.device.DatagramPair;
import weft.device.MemoryRegion;
import weft.device.Post;
import weft.device.QueuePairAddress;
import weft.device.QueuePairConfig;
import weft.device.Status;
import weft.device.WorkHandler;
import weft.device.WorkQueue;
import weft.device.internal.Addresses;
import weft.device.tcp.queue.TcpPair;

/**
 * A datagram pair on the loopback address, which is sent the input and then a good datagram. The first must arrive exactly
 * if it is addressed as the pair's own are, and the second always.
 */
final class DatagramScript implements WorkHandler {
    private static final int PREFIX = 16;
    private static final int ADDRESSING = 12;
    private static final int ROOM = 100;
    private static final int TOO_LONG = -1;
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final DatagramScript ONLY = open();

    private final Lock lock = new ReentrantLock();
    private final MemorySegment buffer = Arena.global().allocate(DatagramPair.HEADER + ROOM);
    private final List<Integer> lengths = new ArrayList<>();
    private final WorkQueue queue;
    private final DatagramPair pair;
    private final DatagramChannel socket = DatagramChannel.open();
    private final byte[] good;

    private DatagramScript() throws IOException {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        Adapter adapter = TcpTargets.adapter();
        lock.lock(); // For good: the fuzzer has one thread.
        queue = adapter.createWorkQueue(lock, () -> {});
        pair = adapter.createDomain().createDatagramPair(new QueuePairConfig(queue, this, 2, 2, 64), 7);
        post();
        post();
        socket.bind(new InetSocketAddress(loopback, 0)).connect(TcpGid.socket(pair.address(), loopback));
        QueuePairAddress tap = Addresses.ofPair(
                loopback, socket.socket().getLocalPort(), pair.address().number());
        pair.send(0, buffer, 0, 9, MemoryRegion.NO_KEY, pair.route(tap), Post.INLINE);
        ByteBuffer sent = ByteBuffer.allocate(PREFIX + 9);
        socket.read(sent);
        good = sent.array();
    }

    private static DatagramScript open() {
        try {
            return new DatagramScript();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static List<byte[]> seeds() {
        return List.of(ONLY.good.clone());
    }

    static boolean play(byte[] input) throws IOException {
        return ONLY.send(input);
    }

    private boolean send(byte[] input) throws IOException {
        int length = input.length - PREFIX;
        boolean arrives = length >= 0
                && length <= TcpPair.LIMITS.mtu()
                && Arrays.equals(input, 0, ADDRESSING, good, 0, ADDRESSING);
        List<Integer> expected = arrives ? List.of(length > ROOM ? TOO_LONG : length, 9) : List.of(9);
        lengths.clear();
        socket.write(ByteBuffer.wrap(input));
        socket.write(ByteBuffer.wrap(good));
        for (long start = System.nanoTime(); lengths.size() < expected.size(); queue.poll()) {
            require(System.nanoTime() - start < PATIENCE.toNanos(), "datagrams of " + expected, lengths);
        }
        queue.poll();
        require(lengths.equals(expected), "datagrams of " + expected, lengths);
        return arrives;
    }

    private void post() {
        pair.receive(0, buffer, 0, DatagramPair.HEADER + ROOM, MemoryRegion.NO_KEY);
    }

    @Override
    public void onDatagram(long id, int length, long gidHigh, long gidLow, int lid, int number) {
        lengths.add(length);
        post();
    }

    @Override
    public void onReceiveFailed(long id, Status status) {
        require(status == Status.LOCAL_LENGTH, "only a datagram that is too long to fail", status);
        lengths.add(TOO_LONG);
        post();
    }

    @Override
    public void onSent(long id) {}

    @Override
    public void onSendFailed(long id, Status status) {
        onBroken(status, "in a send");
    }

    @Override
    public void onBroken(Status status, String detail) {
        throw new AssertionError("the pair broke: " + status + " " + detail);
    }
}

package weft.provider.rsocket.wire;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import weft.device.QueuePairAddress;

/** The headers of rsocket's datagrams: one on UDP, and a shorter one on the queue pair. */
public final class DatagramHeaders {
    /** The longest datagram that librdmacm's socket receives, header included. */
    public static final int LONGEST = 2048;

    public static final int DATA = 0;
    public static final int REPLY = 7;

    private static final ValueLayout.OfLong LONG = ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);
    private static final int TAG = 0x55555555;
    private static final int UDP_BEFORE_ADDRESS = 12;
    private static final int PAIR_V4 = 8;
    private static final int PAIR_V6 = 24;

    private DatagramHeaders() {}

    /** A header on UDP: the operation, and the number of the sender's queue pair. */
    public record Udp(int op, int number) {}

    /**
     * Advertises the rest of a queue pair's address. Weft appends this to a reply, where librdmacm does not look.
     *
     * @param asks whether the sender wants the receiver's advertisement in return
     * @param seen the receiver's address, as the sender knows it
     */
    public record Advertisement(boolean asks, String device, QueuePairAddress pair, int mtu, InetAddress seen) {
        private static final int MAGIC_AND_VERSION = 0x57454601;
        private static final int NAME = 32;
        private static final int BYTES = 42 + NAME;

        public void writeTo(ByteBuffer out) {
            ByteBuffer address = mapped(seen);
            out.putInt(MAGIC_AND_VERSION).put((byte) (asks ? 1 : 0)).put((byte) 0);
            out.putShort((short) mtu)
                    .putShort((short) pair.lid())
                    .putLong(pair.gidHigh())
                    .putLong(pair.gidLow());
            out.put(address).put(Arrays.copyOf(device.getBytes(StandardCharsets.US_ASCII), NAME));
        }

        public static @Nullable Advertisement read(ByteBuffer in, int number) throws UnknownHostException {
            if (in.remaining() < BYTES || in.getInt() != MAGIC_AND_VERSION) {
                return null;
            }
            boolean asks = in.getShort() != 0;
            int mtu = in.getChar();
            int lid = in.getChar();
            QueuePairAddress pair = new QueuePairAddress(in.getLong(), in.getLong(), lid, number);
            byte[] seen = new byte[16];
            byte[] name = new byte[NAME];
            in.get(seen).get(name);
            return new Advertisement(
                    asks,
                    new String(name, StandardCharsets.US_ASCII).trim(),
                    pair,
                    mtu,
                    InetAddress.getByAddress(seen));
        }
    }

    public static int udpBytes(InetAddress family) {
        return UDP_BEFORE_ADDRESS + family.getAddress().length;
    }

    public static int pairBytes(InetAddress family) {
        return family instanceof Inet4Address ? PAIR_V4 : PAIR_V6;
    }

    public static void writeUdp(ByteBuffer out, Udp header, InetAddress sender) {
        out.putInt(TAG)
                .put(version(sender))
                .put((byte) header.op())
                .put((byte) udpBytes(sender))
                .put((byte) 0);
        out.putInt(header.number()).put(sender.getAddress());
    }

    /** Reads past a header, or returns null if it is malformed. */
    public static @Nullable Udp readUdp(ByteBuffer in) {
        if (in.remaining() < UDP_BEFORE_ADDRESS || in.getInt(0) != TAG) {
            return null;
        }
        int version = in.get(4);
        int op = in.get(5);
        int length = in.get(6);
        boolean fits = (version == 4 && length == UDP_BEFORE_ADDRESS + 4)
                || (version == 6 && length == UDP_BEFORE_ADDRESS + 16);
        if (!fits || length > in.remaining() || (op != DATA && op != REPLY)) {
            return null;
        }
        return new Udp(op, in.position(length).getInt(8) & 0xff_ffff);
    }

    public static MemorySegment forPair(InetAddress sender, int port) {
        int length = pairBytes(sender);
        byte[] address = sender.getAddress();
        ByteBuffer out = ByteBuffer.allocate(length)
                .put(version(sender))
                .put((byte) length)
                .putShort((short) port);
        return MemorySegment.ofArray(out.put(length - address.length, address).array());
    }

    /** The length of the header at the start of a datagram from the queue pair, or 0 if it is malformed. */
    public static int pairLength(MemorySegment memory, long offset, int available) {
        if (available < PAIR_V4) {
            return 0;
        }
        int version = memory.get(ValueLayout.JAVA_BYTE, offset);
        int length = memory.get(ValueLayout.JAVA_BYTE, offset + 1);
        return (version == 4 && length == PAIR_V4) || (version == 6 && length == PAIR_V6 && length <= available)
                ? length
                : 0;
    }

    /** Returns the high 64 bits of the sender's {@linkplain #mapped address} in a well-formed header. */
    public static long senderHigh(MemorySegment memory, long offset, int length) {
        return length == PAIR_V4 ? 0 : memory.get(LONG, offset + 8);
    }

    public static long senderLow(MemorySegment memory, long offset, int length) {
        return length == PAIR_V4
                ? (0xffffL << Integer.SIZE) | (memory.get(LONG, offset) & 0xffff_ffffL)
                : memory.get(LONG, offset + 16);
    }

    public static int senderPort(MemorySegment memory, long offset) {
        return (int) (memory.get(LONG, offset) >>> Integer.SIZE) & 0xffff;
    }

    /** An address in 16 bytes, with IPv4 mapped into IPv6. */
    public static ByteBuffer mapped(InetAddress address) {
        byte[] bytes = address.getAddress();
        return ByteBuffer.allocate(16).putShort(10, (short) -1).put(16 - bytes.length, bytes);
    }

    private static byte version(InetAddress address) {
        return (byte) (address instanceof Inet4Address ? 4 : 6);
    }
}

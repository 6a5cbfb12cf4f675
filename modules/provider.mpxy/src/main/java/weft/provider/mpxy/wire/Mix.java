package weft.provider.mpxy.wire;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;

/** The layout of the messages between a client and its daemon, which are little-endian. docs/mpxy.md lists them. */
public final class Mix {
    public static final int VERSION = 7;
    public static final int HEADER = 8;
    public static final int LARGEST_REQUEST = 448;
    public static final int LARGEST_INLINE = 256;

    /** The size of an answer whose status is not 0: the header, and the cause in words. */
    public static final int REFUSAL_BYTES = 512;

    public static final int VERSION_AT = 0;
    public static final int OP_AT = 1;
    public static final int FLAGS_AT = 2;
    public static final int STATUS_AT = 3;
    public static final int ID_AT = 4;

    public static final int REQUEST = 0x01;
    public static final int ANSWER = 0x02;
    public static final int INLINE = 0x10;

    public static final int REMOTE_WRITE = 2;
    public static final int REMOTE_READ = 4;

    public static final int NAME_BYTES = 32;
    public static final int NAMES_BYTES = 128;

    /** The room in {@code IA_OPEN} for the client's setting {@code users}. */
    public static final int USERS_BYTES = LARGEST_REQUEST - HEADER;

    private static final Pattern CONTROL = Pattern.compile("\\p{Cc}");
    private static final int IPV4_BYTES = 4;
    private static final int IPV6_BYTES = 16;

    private Mix() {}

    /** A zeroed request with its header. */
    public static ByteBuffer request(MixOp op, int id) {
        return message(op, REQUEST, id, op.requestBytes);
    }

    /** A zeroed answer with its header. */
    public static ByteBuffer answer(MixOp op, int id) {
        return message(op, ANSWER, id, op.answerBytes);
    }

    /** The answer to a request that failed. */
    public static ByteBuffer refusal(MixOp op, MixStatus status, String why) {
        ByteBuffer answer = message(op, ANSWER, 0, REFUSAL_BYTES).put(STATUS_AT, (byte) status.code);
        return putText(answer, HEADER, REFUSAL_BYTES - HEADER, why);
    }

    /** A request that names a device and an address: {@code QUERY_DEVICE}, {@code QUERY_PORT} or {@code LOOK_UP}. */
    public static ByteBuffer query(MixOp op, String device, InetSocketAddress address) {
        return putAddress(putText(request(op, 0), HEADER, NAME_BYTES, device), HEADER + NAME_BYTES, address);
    }

    /** An operation on a connection. The daemon reads only the client's own part of the datagram. */
    public static ByteBuffer onConnection(MixOp op, int connection, int pair, Mcm content) {
        return request(op, 0).putInt(24, connection).putInt(28, pair).put(32, content.encode());
    }

    static ByteBuffer message(MixOp op, int flags, int id, int bytes) {
        return allocate(bytes)
                .put(VERSION_AT, (byte) VERSION)
                .put(OP_AT, (byte) op.code)
                .put(FLAGS_AT, (byte) flags)
                .putInt(ID_AT, id);
    }

    /** A buffer in the protocol's byte order. */
    public static ByteBuffer allocate(int bytes) {
        return ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Stores as much of a text as fits a zeroed field. */
    public static ByteBuffer putText(ByteBuffer message, int at, int room, String text) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        return message.put(at, bytes, 0, Math.min(bytes.length, room));
    }

    /** Reads a text, with a question mark for each control character. */
    public static String text(ByteBuffer message, int at, int room) {
        byte[] bytes = new byte[room];
        message.get(at, bytes);
        int length = 0;
        while (length < room && bytes[length] != 0) {
            length++;
        }
        return CONTROL.matcher(new String(bytes, 0, length, StandardCharsets.UTF_8))
                .replaceAll("?");
    }

    /** Stores an address in 20 bytes: its length, its port and its bytes. */
    public static ByteBuffer putAddress(ByteBuffer message, int at, InetSocketAddress address) {
        byte[] ip = address.getAddress().getAddress();
        return message.putChar(at, (char) ip.length)
                .putChar(at + 2, (char) address.getPort())
                .put(at + 4, ip);
    }

    public static InetSocketAddress address(ByteBuffer message, int at) throws ProtocolException {
        int length = message.getChar(at);
        byte[] ip = new byte[length == IPV4_BYTES || length == IPV6_BYTES ? length : 0];
        message.get(at + 4, ip);
        try {
            return new InetSocketAddress(InetAddress.getByAddress(ip), message.getChar(at + 2));
        } catch (UnknownHostException _) {
            throw new ProtocolException("an IP address of " + length + " bytes");
        }
    }
}

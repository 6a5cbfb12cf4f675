package weft.provider.scm;

import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import weft.device.QueuePairAddress;
import weft.fabric.EndpointKind;

/** The messages and control words on scm's TCP socket. docs/scm.md has the layout. */
final class ScmWire {
    static final int HEADER = 148;
    static final int MOST_DATA = 68;

    static final int REQUEST = 1;
    static final int REPLY = 2;
    static final int REJECTED_BY_PROGRAM = 3;
    static final int REJECTED_BY_MANAGER = 4;

    static final int READY = 0x0009_0005;
    static final int DISCONNECT = 0x0000_dead;

    /** Weft only: the request has been read, and the program has not yet answered. */
    static final int HEARD = 0x0000_0101;

    /** Weft only: this side is closing, and still has messages to deliver, none longer than the next word. */
    static final int CLOSING = 0x0000_0102;

    /** Weft only: this side has closed. The next word counts the messages that it received. */
    static final int FAREWELL = 0x0000_0103;

    /** Weft only: a message was too long. Two words follow: the messages taken before it, and its receive's length. */
    static final int TOO_LONG = 0x0000_0104;

    private static final int VERSION = 9;
    private static final int VERSION_WITHOUT_MTU = 8;
    private static final int DEFAULT_MTU = 2048;
    private static final int RELIABLE = 2;
    private static final int DATAGRAM = 4;
    private static final int MAGIC = 0x57454654; // WEFT
    private static final int EXTENSION_VERSION = 1;
    private static final int LONGEST_NAME = 32;

    private static final int OP_AT = 2;
    private static final int DATA_SIZE_AT = 16;
    private static final int READS_AT = 28;
    private static final int MTU_AT = 32;
    private static final int LID_AT = 38;
    private static final int NUMBER_AT = 40;
    private static final int GID_AT = 44;
    private static final int TYPE_AT = 63;
    private static final int SOCKET_AT = 64;
    private static final int MAGIC_AT = 92;
    private static final int EXTENSION_VERSION_AT = 96;
    private static final int STREAM_AT = 97;
    private static final int PORT_AT = 98;
    private static final int ROUTABLE_GID_AT = 100;
    private static final int DEVICE_AT = 116;

    private ScmWire() {}

    /** Encodes a request or reply, sent from this end of the socket. */
    static ByteBuffer encode(int op, EndpointInfo offer, InetSocketAddress local) {
        QueuePairAddress first = offer.firstPair();
        ByteBuffer out = ByteBuffer.allocate(HEADER + offer.privateData().length)
                .putShort(0, (short) VERSION)
                .putShort(OP_AT, (short) op)
                .putShort(DATA_SIZE_AT, (short) offer.privateData().length)
                .put(READS_AT, (byte) offer.reads())
                .put(MTU_AT, (byte) Integer.numberOfTrailingZeros(offer.mtu() / 128))
                .putShort(LID_AT, (short) first.lid())
                .putInt(NUMBER_AT, first.number())
                .putLong(GID_AT, first.gidHigh())
                .putLong(GID_AT + 8, first.gidLow())
                .put(TYPE_AT, (byte) (offer.kind() == EndpointKind.DATAGRAM ? DATAGRAM : RELIABLE))
                .put(HEADER, offer.privateData());
        byte[] ip = local.getAddress().getAddress();
        if (ip.length == 4) { // A sockaddr_in, whose family alone is little-endian. DAPL knows no IPv6.
            out.put(SOCKET_AT, (byte) 2)
                    .putShort(SOCKET_AT + 2, (short) local.getPort())
                    .put(SOCKET_AT + 4, ip);
        }
        if (offer.device() != null) {
            byte[] name = offer.device().getBytes(StandardCharsets.US_ASCII);
            out.putInt(MAGIC_AT, MAGIC)
                    .put(EXTENSION_VERSION_AT, (byte) EXTENSION_VERSION)
                    .put(STREAM_AT, (byte) (offer.kind() == EndpointKind.STREAM ? 1 : 0))
                    .putShort(PORT_AT, (short) offer.port())
                    .putLong(ROUTABLE_GID_AT, offer.pair().gidHigh())
                    .putLong(ROUTABLE_GID_AT + 8, offer.pair().gidLow())
                    .put(DEVICE_AT, name, 0, Math.min(name.length, LONGEST_NAME));
        }
        return out;
    }

    /** A rejection repeats the request, since DAPL finds the type of its own queue pair there. */
    static ByteBuffer rejection(ByteBuffer request, int op, byte[] privateData) {
        return ByteBuffer.allocate(HEADER + privateData.length)
                .put(0, request, 0, HEADER)
                .putShort(OP_AT, (short) op)
                .putShort(DATA_SIZE_AT, (short) privateData.length)
                .put(HEADER, privateData);
    }

    /** Checks each field that has arrived, and returns the message's size as far as that is known. */
    static int check(ByteBuffer start, int arrived, boolean request) throws ProtocolException {
        int version = start.getChar(0);
        if (arrived >= 2 && version != VERSION && version != VERSION_WITHOUT_MTU) {
            throw new ProtocolException("the peer speaks version " + version + ", not scm 8 or 9; check the port");
        }
        int op = op(start);
        if (arrived >= OP_AT + 2 && (request ? op != REQUEST : op < REPLY || op > REJECTED_BY_MANAGER)) {
            throw new ProtocolException("the peer sent operation " + op + " out of turn");
        }
        int dataSize = arrived >= DATA_SIZE_AT + 2 ? start.getChar(DATA_SIZE_AT) : 0;
        if (dataSize > MOST_DATA) {
            throw new ProtocolException("the peer announced " + dataSize + " bytes of private data, of " + MOST_DATA);
        }
        if (arrived >= HEADER && op <= REPLY) {
            checkOffer(start);
        }
        return HEADER + dataSize;
    }

    private static void checkOffer(ByteBuffer header) throws ProtocolException {
        int mtu = header.get(MTU_AT);
        if (header.getChar(0) == VERSION && (mtu < 1 || mtu > 5)) {
            throw new ProtocolException("the peer named the unknown MTU code " + mtu);
        }
        int type = header.get(TYPE_AT);
        if (type != RELIABLE && type != DATAGRAM) {
            throw new ProtocolException("the peer named the unknown queue pair type " + type);
        }
        if (header.getInt(MAGIC_AT) == MAGIC && header.get(EXTENSION_VERSION_AT) != EXTENSION_VERSION) {
            throw new ProtocolException("the peer runs an incompatible release of Weft; use the same on both sides");
        }
    }

    static int op(ByteBuffer message) {
        return message.getChar(OP_AT);
    }

    static byte[] privateData(ByteBuffer message) {
        byte[] data = new byte[message.getChar(DATA_SIZE_AT)];
        message.get(HEADER, data);
        return data;
    }

    /** Decodes a complete request or reply that has passed {@link #check}. */
    static EndpointInfo decode(ByteBuffer message) {
        boolean weft = message.getInt(MAGIC_AT) == MAGIC;
        EndpointKind reliable = weft && message.get(STREAM_AT) != 0 ? EndpointKind.STREAM : EndpointKind.MESSAGE;
        return new EndpointInfo(
                message.get(TYPE_AT) == DATAGRAM ? EndpointKind.DATAGRAM : reliable,
                weft ? deviceName(message) : null,
                pair(message, weft ? ROUTABLE_GID_AT : GID_AT),
                pair(message, GID_AT),
                message.getChar(0) == VERSION ? 128 << message.get(MTU_AT) : DEFAULT_MTU,
                Byte.toUnsignedInt(message.get(READS_AT)),
                weft ? message.getChar(PORT_AT) : 0,
                privateData(message));
    }

    /** DAPL repeats the reply's version in its confirmation. */
    static boolean isReady(int word) {
        return word == READY || word == (VERSION_WITHOUT_MTU << 16 | (READY & 0xffff));
    }

    private static QueuePairAddress pair(ByteBuffer message, int gidAt) {
        return new QueuePairAddress(
                message.getLong(gidAt),
                message.getLong(gidAt + 8),
                message.getChar(LID_AT),
                message.getInt(NUMBER_AT) & 0xff_ffff);
    }

    private static String deviceName(ByteBuffer message) {
        StringBuilder name = new StringBuilder();
        for (int i = 0; i < LONGEST_NAME && message.get(DEVICE_AT + i) != 0; i++) {
            name.append((char) message.get(DEVICE_AT + i));
        }
        return name.toString();
    }
}

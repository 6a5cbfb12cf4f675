package weft.device.shm.link;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.device.QueuePairAddress;
import weft.device.shm.memory.PeerMapping;
import weft.device.shm.ring.ShmChannel;
import weft.linux.Errno;
import weft.linux.Linux;
import weft.linux.SystemCallException;
import weft.linux.UnixMessage;

/** A message on a Unix socket between peers. Only doorbells use the socket without being such a message. */
public final class ShmMessage {
    public static final int LONGEST = 1024;
    public static final int PRIVATE_DATA = 256;

    /** The letters WEFT. */
    static final int MAGIC = 0x57454654;
    /** Covers these messages and the layout of shared memory. */
    static final byte VERSION = 2;

    /** The link-local prefix. The rest of a GID is random, and names the device's sockets. */
    private static final long GID_PREFIX = 0xfe80L << 48;

    /** The order is part of the protocol. */
    public enum Type {
        /** Asks a listener for a connection, and brings the channel. */
        REQUEST,
        /** Asks a queue pair for a connection, and brings the channel. */
        CALL,
        /** Asks a queue pair to call back. The callee closes the socket if it has no such queue pair. */
        KNOCK,
        ACCEPT,
        REJECT,
        /** The caller's user is not allowed. */
        DENY,
        /** Grants regions. An empty list says that some grants were revoked. */
        GRANT,
        /** Brings a channel for datagrams. */
        OFFER
    }

    /** The calling queue pair's address, and the number of the called queue pair. */
    public record Pairs(QueuePairAddress caller, int callee) {}

    public final Type type;
    final List<PeerMapping.Grant> grants = new ArrayList<>(0);
    public byte[] privateData = new byte[0];

    /** In a request, the IP address that was called. */
    public byte[] host = new byte[0];

    /** In an acceptance, the port that the listener gave the caller. In an offer, the channel's number. */
    public int number;

    public @Nullable Pairs pairs;

    /** The descriptors to send: the channel's first, then one for each grant. */
    private int[] files = new int[0];

    public ShmMessage(Type type) {
        this.type = type;
    }

    static QueuePairAddress address(long gid, int number) {
        return new QueuePairAddress(GID_PREFIX, gid, 0, number);
    }

    /** Creates the channel that this message will bring. After a failure the caller must {@link #closeFiles}. */
    public ShmChannel createChannel(long salt) throws SystemCallException {
        int file = ShmChannel.createFile();
        addFile(file);
        return ShmChannel.create(file, salt);
    }

    /** Maps the channel that came with a message, and closes its file. */
    public static ShmChannel joinChannel(UnixMessage inbox) throws IOException {
        int file = inbox.takeDescriptor();
        if (file < 0) {
            throw inbox.lostDescriptors()
                    ? new SystemCallException("recvmsg", Errno.EMFILE)
                    : new IOException("a greeting brought no shared memory");
        }
        try {
            return ShmChannel.join(file);
        } finally {
            Linux.close(file);
        }
    }

    boolean bringsChannel() {
        return type == Type.REQUEST || type == Type.CALL;
    }

    public boolean hasRoomForGrant() {
        return files.length < UnixMessage.MAX_DESCRIPTORS;
    }

    public void addFile(int file) {
        files = Arrays.copyOf(files, files.length + 1);
        files[files.length - 1] = file;
    }

    public void addGrant(PeerMapping.Grant grant, int file) {
        grants.add(grant);
        addFile(file);
    }

    /** Closes the descriptors, and forgets the grants that needed them. */
    public void closeFiles() {
        for (int file : files) {
            Linux.close(file);
        }
        files = new int[0];
        grants.clear();
    }

    /** Returns 0 or an error number. The target is the full name of a datagram socket, or null on a connection. */
    public int send(int socket, @Nullable String target) {
        byte[] bytes = encode();
        try (Arena arena = Arena.ofConfined()) {
            UnixMessage buffer = new UnixMessage(arena, bytes.length);
            MemorySegment.copy(bytes, 0, buffer.data(), JAVA_BYTE, 0, bytes.length);
            return -Math.min(0, buffer.send(socket, target, bytes.length, files));
        } catch (SystemCallException e) {
            return e.errno();
        }
    }

    public byte[] encode() {
        ByteBuffer out = ByteBuffer.allocate(LONGEST);
        out.putInt(MAGIC).put(VERSION).put((byte) type.ordinal()).putInt(number);
        out.putShort((short) host.length).put(host);
        out.putShort((short) privateData.length).put(privateData);
        out.put((byte) (pairs == null ? 0 : 1));
        if (pairs != null) {
            out.putLong(pairs.caller.gidLow()).putInt(pairs.caller.number()).putInt(pairs.callee);
        }
        out.put((byte) grants.size());
        for (PeerMapping.Grant grant : grants) {
            out.putInt(grant.index()).putInt(grant.key()).putInt(grant.rights());
            out.putLong(grant.address()).putLong(grant.size());
        }
        return Arrays.copyOf(out.array(), out.position());
    }

    public static ShmMessage decode(MemorySegment data, int length) throws IOException {
        byte[] bytes = new byte[length];
        MemorySegment.copy(data, JAVA_BYTE, 0, bytes, 0, length);
        ByteBuffer in = ByteBuffer.wrap(bytes);
        try {
            ShmMessage message = new ShmMessage(decodeType(in));
            message.number = in.getInt();
            message.host = decodeBytes(in);
            message.privateData = decodeBytes(in);
            if (in.get() != 0) {
                message.pairs = new Pairs(address(in.getLong(), in.getInt()), in.getInt());
            }
            for (int count = Byte.toUnsignedInt(in.get()); count > 0; count--) {
                message.grants.add(
                        new PeerMapping.Grant(in.getInt(), in.getInt(), in.getInt(), in.getLong(), in.getLong()));
            }
            return message;
        } catch (BufferUnderflowException _) {
            throw new IOException("a message is cut short");
        }
    }

    private static Type decodeType(ByteBuffer in) throws IOException {
        if (in.getInt() != MAGIC) {
            throw new IOException("a message is not Weft's");
        }
        int version = in.get();
        if (version != VERSION) {
            throw new IOException(
                    "it speaks version " + version + ", not " + VERSION + "; use the same Weft on both sides");
        }
        int type = Byte.toUnsignedInt(in.get());
        if (type >= Type.values().length) {
            throw new IOException("a message is of the unknown type " + type);
        }
        return Type.values()[type];
    }

    private static byte[] decodeBytes(ByteBuffer in) throws IOException {
        int length = Short.toUnsignedInt(in.getShort());
        if (length > PRIVATE_DATA) {
            throw new IOException("a message has a field of " + length + " bytes");
        }
        byte[] bytes = new byte[length];
        in.get(bytes);
        return bytes;
    }
}

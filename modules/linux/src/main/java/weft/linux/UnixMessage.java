package weft.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A reusable buffer that sends and receives bytes with descriptors on a Unix socket. Not thread-safe. */
public final class UnixMessage {
    /** The most descriptors in one message. */
    public static final int MAX_DESCRIPTORS = 16;

    // One block holds struct msghdr, its iovec, the address, the control messages and the data.
    private static final int NAME = 0;
    private static final int NAME_LENGTH = 8;
    private static final int IOV = 16;
    private static final int IOV_COUNT = 24;
    private static final int CONTROL = 32;
    private static final int CONTROL_LENGTH = 40;
    private static final int FLAGS = 48;
    private static final int VECTOR_AT = 56;
    private static final int ADDRESS_AT = 72;
    private static final int CONTROL_AT = 184;
    private static final int CMSG_HEADER = 16;
    private static final int CONTROL_BYTES = CMSG_HEADER + MAX_DESCRIPTORS * Integer.BYTES + 2 * CMSG_HEADER;
    private static final int DATA_AT = CONTROL_AT + CONTROL_BYTES;

    private static final int SCM_RIGHTS = 1;
    private static final int SCM_CREDENTIALS = 2;
    private static final int MSG_CTRUNC = 0x8;
    private static final int MSG_TRUNC = 0x20;
    private static final int MSG_CMSG_CLOEXEC = 0x40000000;

    private final MemorySegment block;
    private final MemorySegment data;
    private final int[] received = new int[CONTROL_BYTES / Integer.BYTES];
    private int receivedCount;
    private int taken;
    private int senderUserId = -1;

    /** Creates a buffer for messages of up to {@code capacity} bytes, which lasts as long as the arena. */
    public UnixMessage(Arena arena, int capacity) {
        block = arena.allocate(DATA_AT + (long) capacity, Long.BYTES);
        data = block.asSlice(DATA_AT);
        block.set(JAVA_LONG, IOV, block.address() + VECTOR_AT);
        block.set(JAVA_LONG, IOV_COUNT, 1);
        block.set(JAVA_LONG, CONTROL, block.address() + CONTROL_AT);
        block.set(JAVA_LONG, VECTOR_AT, data.address());
    }

    /** The bytes to send, or those received. Aligned to 8. */
    public MemorySegment data() {
        return data;
    }

    /**
     * Sends the first bytes of {@link #data} and copies of some descriptors.
     *
     * @param target the name of a datagram socket, or null on a connection
     * @return the bytes sent, or an error number negated
     */
    public int send(int socket, @Nullable String target, int length, int... descriptors) throws SystemCallException {
        if (length < 0 || length > data.byteSize() || descriptors.length > MAX_DESCRIPTORS) {
            throw new IllegalArgumentException(length + " bytes and " + descriptors.length + " descriptors do not fit");
        }
        int rights = descriptors.length == 0 ? 0 : CMSG_HEADER + descriptors.length * Integer.BYTES;
        prepare(length, align(rights));
        if (target != null) {
            block.set(JAVA_LONG, NAME, block.address() + ADDRESS_AT);
            block.set(JAVA_INT, NAME_LENGTH, UnixSockets.encode(target, block.asSlice(ADDRESS_AT)));
        }
        block.set(JAVA_LONG, CONTROL_AT, rights);
        block.set(JAVA_INT, CONTROL_AT + 8, UnixSockets.SOL_SOCKET);
        block.set(JAVA_INT, CONTROL_AT + 12, SCM_RIGHTS);
        MemorySegment.copy(descriptors, 0, block, JAVA_INT, CONTROL_AT + CMSG_HEADER, descriptors.length);
        return (int) Syscall.SENDMSG.invoke(socket, block.address(), UnixSockets.MSG_DONTWAIT_NOSIGNAL);
    }

    /**
     * Receives one message, first closing the previous message's untaken descriptors. Allocates nothing. A peer that
     * closed with messages unread is no error: those that it sent come first, and then the end.
     *
     * @return the length; 0 at the end of a connection; or an error number negated, which is {@link Errno#EAGAIN} if
     *     nothing is waiting and {@link Errno#EMSGSIZE} if the message was too long
     */
    public int receive(int socket) {
        return receive(socket, (int) data.byteSize());
    }

    /** As {@link #receive(int)}, for at most so many bytes of a stream. */
    public int receive(int socket, int most) {
        closeDescriptors();
        senderUserId = -1;
        prepare(Math.clamp(most, 0, data.byteSize()), CONTROL_BYTES);
        int length = (int) Syscall.RECVMSG.invokeOften(
                socket, block.address(), UnixSockets.MSG_DONTWAIT_NOSIGNAL | MSG_CMSG_CLOEXEC, 0);
        if (length == -Errno.ECONNRESET) {
            return receive(socket, most); // Reported only once.
        }
        if (length < 0) {
            return length;
        }
        readControl();
        return (block.get(JAVA_INT, FLAGS) & MSG_TRUNC) != 0 ? -Errno.EMSGSIZE : length;
    }

    /** Whether the last message lost descriptors: it carried too many, or this process has too many open. */
    public boolean lostDescriptors() {
        return (block.get(JAVA_INT, FLAGS) & MSG_CTRUNC) != 0;
    }

    /** The last message's next descriptor, which the caller now owns, or -1. */
    public int takeDescriptor() {
        return taken < receivedCount ? received[taken++] : -1;
    }

    /** Closes the last message's descriptors that nobody took. */
    public void closeDescriptors() {
        while (taken < receivedCount) {
            Linux.close(received[taken++]);
        }
        taken = 0;
        receivedCount = 0;
    }

    /** Who sent the last message, after {@link UnixSockets#identifySenders}; otherwise -1. */
    public int senderUserId() {
        return senderUserId;
    }

    private void prepare(long dataLength, long controlLength) {
        block.set(JAVA_LONG, NAME, 0);
        block.set(JAVA_INT, NAME_LENGTH, 0);
        block.set(JAVA_LONG, VECTOR_AT + 8, dataLength);
        block.set(JAVA_LONG, CONTROL_LENGTH, controlLength);
        block.set(JAVA_INT, FLAGS, 0);
    }

    private void readControl() {
        long end = CONTROL_AT + block.get(JAVA_LONG, CONTROL_LENGTH);
        for (long at = CONTROL_AT; at + CMSG_HEADER <= end; at += align(block.get(JAVA_LONG, at))) {
            int type = block.get(JAVA_INT, at + 12);
            if (type == SCM_RIGHTS) {
                for (long i = CMSG_HEADER; i < block.get(JAVA_LONG, at); i += Integer.BYTES) {
                    received[receivedCount++] = block.get(JAVA_INT, at + i);
                }
            } else if (type == SCM_CREDENTIALS) {
                senderUserId = block.get(JAVA_INT, at + CMSG_HEADER + 4);
            }
        }
    }

    private static long align(long length) {
        return (length + 7) & -8;
    }
}

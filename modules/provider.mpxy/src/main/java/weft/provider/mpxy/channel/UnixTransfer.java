package weft.provider.mpxy.channel;

import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import weft.linux.Errno;
import weft.linux.SystemCallException;
import weft.linux.UnixMessage;
import weft.provider.mpxy.wire.MixIdTable;

/** Moves bytes and descriptors over non-blocking Unix stream sockets. Not thread-safe. */
final class UnixTransfer {
    /** What {@link #readDoorbell} returns when nothing has come. */
    static final int SILENCE = -2;

    /** What {@link #readDoorbell} returns when the other side has hung up. */
    static final int END = -3;

    private static final int CAPACITY = 1024;

    private final UnixMessage message = new UnixMessage(Arena.ofAuto(), CAPACITY);
    private final ByteBuffer bytes = message.data().asByteBuffer();

    /** Returns the bytes read, which may be 0, or -1 at the end. The target must have room. */
    int read(int socket, ByteBuffer target) throws SystemCallException {
        int count = message.receive(socket, target.remaining());
        if (count <= 0) {
            return count == 0 ? -1 : nothing("recvmsg", count);
        }
        target.put(target.position(), bytes, 0, count).position(target.position() + count);
        return count;
    }

    /** Returns the bytes written, which may be 0. */
    int write(int socket, ByteBuffer source, int... descriptors) throws SystemCallException {
        int length = Math.min(source.remaining(), CAPACITY);
        bytes.put(0, source, source.position(), length);
        int count = message.send(socket, null, length, descriptors);
        if (count < 0) {
            return nothing("sendmsg", count);
        }
        source.position(source.position() + count);
        return count;
    }

    /**
     * Returns a doorbell's byte. Several bytes at once stand for any queue pair, since a full socket drops doorbells.
     */
    int readDoorbell(int socket) {
        int count = message.receive(socket);
        if (count <= 0) {
            return count == -Errno.EAGAIN ? SILENCE : END;
        }
        return count == 1 ? Byte.toUnsignedInt(bytes.get(0)) : MixIdTable.ANY;
    }

    /** The next descriptor that the last read brought, which the caller now owns, or -1. */
    int takeDescriptor() {
        return message.takeDescriptor();
    }

    void dropDescriptors() {
        message.closeDescriptors();
    }

    private static int nothing(String call, int result) throws SystemCallException {
        if (result != -Errno.EAGAIN) {
            throw new SystemCallException(call, -result);
        }
        return 0;
    }
}

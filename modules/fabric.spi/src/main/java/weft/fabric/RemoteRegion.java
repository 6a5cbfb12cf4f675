package weft.fabric;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;

/**
 * A peer's region, as {@link RemoteAccess#expose} described it there.
 *
 * @param address how the peer's device names its first byte
 * @param length its size
 * @param key the remote key, which grants access
 */
public record RemoteRegion(long address, long length, int key) {
    /** The size of the encoded form: address, length and key, big-endian. */
    public static final int BYTES = 20;

    private static final ValueLayout.OfLong LONG = ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);
    private static final ValueLayout.OfInt INT = ValueLayout.JAVA_INT_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);

    /** Decodes what {@link #writeTo} wrote. */
    public static RemoteRegion readFrom(MemorySegment source, long offset) {
        return new RemoteRegion(source.get(LONG, offset), source.get(LONG, offset + 8), source.get(INT, offset + 16));
    }

    /** Encodes it in {@link #BYTES} bytes. */
    public void writeTo(MemorySegment target, long offset) {
        target.set(LONG, offset, address);
        target.set(LONG, offset + 8, length);
        target.set(INT, offset + 16, key);
    }
}

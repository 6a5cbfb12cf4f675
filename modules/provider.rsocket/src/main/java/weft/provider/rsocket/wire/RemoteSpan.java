package weft.provider.rsocket.wire;

import java.nio.ByteBuffer;

/** Remote memory as rsocket describes it, in 16 bytes. The length counts bytes, or for the slot table, slots. */
public record RemoteSpan(long address, int key, int length) {
    public static final int BYTES = 16;

    public static RemoteSpan read(ByteBuffer source) {
        return new RemoteSpan(source.getLong(), source.getInt(), source.getInt());
    }

    public void write(ByteBuffer target) {
        target.putLong(address).putInt(key).putInt(length);
    }
}

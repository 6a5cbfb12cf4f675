package weft.provider.rsocket;

import java.nio.ByteBuffer;

/**
 * Remote memory as rsocket describes it, in 16 bytes.
 *
 * @param address where it starts
 * @param key its remote key
 * @param length its size: bytes, or for the slot table, slots
 */
record Span(long address, int key, int length) {
    static final int BYTES = 16;

    static Span read(ByteBuffer source) {
        return new Span(source.getLong(), source.getInt(), source.getInt());
    }

    void write(ByteBuffer target) {
        target.putLong(address).putInt(key).putInt(length);
    }
}

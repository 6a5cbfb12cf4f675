package weft.examples.rdmacm;

import java.io.IOException;

/** The bytes that {@code -T v} sends and expects: they count up, modulo 256. */
final class Counter {
    private long position;

    void fill(byte[] bytes, int length) {
        for (int i = 0; i < length; i++) {
            bytes[i] = (byte) position++;
        }
    }

    void check(byte[] bytes, int length) throws IOException {
        for (int i = 0; i < length; i++, position++) {
            if (bytes[i] != (byte) position) {
                throw new IOException("byte " + position + " is wrong; does the peer run with -T v?");
            }
        }
    }
}

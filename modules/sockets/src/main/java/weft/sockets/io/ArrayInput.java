package weft.sockets.io;

import java.io.IOException;
import java.io.InputStream;
import java.util.Objects;

/** What the input streams of all sockets share. */
public abstract class ArrayInput extends InputStream {
    /** Reads at least one byte into a checked range that is not empty, or returns -1. */
    protected abstract int readSome(byte[] target, int offset, int length) throws IOException;

    @Override
    public final int read() throws IOException {
        byte[] single = new byte[1];
        return readSome(single, 0, 1) < 0 ? -1 : single[0] & 0xff;
    }

    @Override
    public final int read(byte[] target, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, target.length);
        return length == 0 ? 0 : readSome(target, offset, length);
    }
}

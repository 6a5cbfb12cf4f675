package weft.sockets.io;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Objects;

/** What the output streams of all sockets share. */
public abstract class ArrayOutput extends OutputStream {
    /** Writes a checked range that is not empty. */
    protected abstract void writeAll(byte[] source, int offset, int length) throws IOException;

    @Override
    public final void write(int value) throws IOException {
        writeAll(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public final void write(byte[] source, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, source.length);
        if (length > 0) {
            writeAll(source, offset, length);
        }
    }
}

package weft.sockets.net;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.Socket;
import java.net.SocketException;
import weft.sockets.io.ArrayInput;
import weft.sockets.io.ArrayOutput;

/**
 * The streams of a {@link Socket} that stands in front of one of the JDK. An interrupt of a virtual thread closes that
 * one; these pass it on, so that the outer socket closes too.
 */
final class KernelStreams {
    private KernelStreams() {}

    static IOException asInterrupt(SocketException failure) {
        Thread thread = Thread.currentThread();
        return thread.isVirtual() && thread.isInterrupted() && "Closed by interrupt".equals(failure.getMessage())
                ? new InterruptedIOException()
                : failure;
    }

    static InputStream input(InputStream kernel) {
        return new ArrayInput() {
            @Override
            protected int readSome(byte[] target, int offset, int length) throws IOException {
                try {
                    return kernel.read(target, offset, length);
                } catch (SocketException e) {
                    throw asInterrupt(e);
                }
            }

            @Override
            public int available() throws IOException {
                return kernel.available();
            }
        };
    }

    static OutputStream output(OutputStream kernel) {
        return new ArrayOutput() {
            @Override
            protected void writeAll(byte[] source, int offset, int length) throws IOException {
                try {
                    kernel.write(source, offset, length);
                } catch (SocketException e) {
                    throw asInterrupt(e);
                }
            }
        };
    }
}

package weft.sockets.net;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.lang.ref.Reference;
import java.net.SocketException;
import weft.sockets.io.ArrayInput;
import weft.sockets.io.ArrayOutput;
import weft.sockets.link.Inbound;
import weft.sockets.link.Outbound;

/** The streams of a {@link WeftSocketImpl}. They keep it reachable, so that it is not closed while they are in use. */
final class SocketStreams {
    private SocketStreams() {}

    /** An interrupt of a virtual thread closes the JDK's socket. This passes it on, so that the outer one closes too. */
    static IOException asInterrupt(SocketException failure) {
        Thread thread = Thread.currentThread();
        return thread.isVirtual() && thread.isInterrupted() && "Closed by interrupt".equals(failure.getMessage())
                ? new InterruptedIOException()
                : failure;
    }

    static final class Input extends ArrayInput {
        private final WeftSocketImpl socket;
        private final Inbound in;
        private final InputStream kernel;

        Input(WeftSocketImpl socket, Inbound in, InputStream kernel) {
            this.socket = socket;
            this.in = in;
            this.kernel = kernel;
        }

        @Override
        protected int readSome(byte[] target, int offset, int length) throws IOException {
            try {
                return in.read(
                        kernel,
                        target,
                        offset,
                        length,
                        socket.timeoutMillis(),
                        Thread.currentThread().isVirtual());
            } catch (SocketException e) {
                throw asInterrupt(e);
            } finally {
                Reference.reachabilityFence(socket);
            }
        }

        @Override
        public int available() throws IOException {
            return in.available(kernel);
        }
    }

    static final class Output extends ArrayOutput {
        private final WeftSocketImpl socket;
        private final Outbound out;
        private final OutputStream kernel;

        Output(WeftSocketImpl socket, Outbound out, OutputStream kernel) {
            this.socket = socket;
            this.out = out;
            this.kernel = kernel;
        }

        @Override
        protected void writeAll(byte[] source, int offset, int length) throws IOException {
            try {
                out.write(kernel, source, offset, length);
            } catch (SocketException e) {
                throw asInterrupt(e);
            } finally {
                Reference.reachabilityFence(socket);
            }
        }
    }
}

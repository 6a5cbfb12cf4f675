package weft.sockets.nio;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import weft.sockets.io.ArrayInput;
import weft.sockets.io.ArrayOutput;
import weft.sockets.link.SocketConnection;

/** The streams of a {@link SocketAdaptor}. Closing either closes the channel. */
final class AdaptorStreams {
    private AdaptorStreams() {}

    static final class Input extends ArrayInput {
        private final WeftSocketChannel channel;
        private final InputStream kernel;
        private final ChannelOptions options;

        Input(WeftSocketChannel channel, InputStream kernel, ChannelOptions options) {
            this.channel = channel;
            this.kernel = kernel;
            this.options = options;
        }

        @Override
        protected int readSome(byte[] target, int offset, int length) throws IOException {
            SocketConnection connection = channel.enterBlocking();
            try {
                return connection.in().read(kernel, target, offset, length, options.timeoutMillis(), true);
            } catch (IOException e) {
                throw channel.explain(e);
            }
        }

        @Override
        public int available() throws IOException {
            return channel.connection().in().available(kernel);
        }

        @Override
        public void close() throws IOException {
            channel.close();
        }
    }

    static final class Output extends ArrayOutput {
        private final WeftSocketChannel channel;
        private final OutputStream kernel;

        Output(WeftSocketChannel channel, OutputStream kernel) {
            this.channel = channel;
            this.kernel = kernel;
        }

        @Override
        protected void writeAll(byte[] source, int offset, int length) throws IOException {
            SocketConnection connection = channel.enterBlocking();
            try {
                connection.out().write(kernel, source, offset, length);
            } catch (IOException e) {
                throw channel.explain(e);
            }
        }

        @Override
        public void close() throws IOException {
            channel.close();
        }
    }
}

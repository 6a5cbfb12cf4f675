package weft.sockets.nio;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.SocketOptions;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.sockets.io.ArrayInput;
import weft.sockets.io.ArrayOutput;
import weft.sockets.link.SocketLink;

/** The streams of a {@link SocketAdaptor}. Closing either closes the channel. */
final class AdaptorStreams {
    private AdaptorStreams() {}

    static final class Input extends ArrayInput {
        private final WeftSocketChannel channel;
        private final ChannelOptions options;
        private final @Nullable InputStream kernel;

        Input(WeftSocketChannel channel, ChannelOptions options) throws IOException {
            this.channel = channel;
            this.options = options;
            this.kernel = channel.state().link() != null
                    ? null
                    : channel.state().carrier().socket().getInputStream();
        }

        @Override
        protected int readSome(byte[] target, int offset, int length) throws IOException {
            SocketLink link = channel.state().link();
            if (link != null) {
                return channel.readArray(link, target, offset, length, options.timeoutNanos());
            }
            try {
                channel.state().carrier().socket().setSoTimeout((Integer) options.getOption(SocketOptions.SO_TIMEOUT));
                return Objects.requireNonNull(kernel).read(target, offset, length);
            } finally {
                channel.closeWithCarrier();
            }
        }

        @Override
        public int available() throws IOException {
            SocketLink link = channel.state().link();
            return link != null
                    ? link.available()
                    : Objects.requireNonNull(kernel).available();
        }

        @Override
        public void close() throws IOException {
            channel.close();
        }
    }

    static final class Output extends ArrayOutput {
        private final WeftSocketChannel channel;
        private final @Nullable OutputStream kernel;

        Output(WeftSocketChannel channel) throws IOException {
            this.channel = channel;
            this.kernel = channel.state().link() != null
                    ? null
                    : channel.state().carrier().socket().getOutputStream();
        }

        @Override
        protected void writeAll(byte[] source, int offset, int length) throws IOException {
            SocketLink link = channel.state().link();
            if (link != null) {
                channel.writeArray(link, source, offset, length);
                return;
            }
            try {
                Objects.requireNonNull(kernel).write(source, offset, length);
            } finally {
                channel.closeWithCarrier();
            }
        }

        @Override
        public void close() throws IOException {
            channel.close();
        }
    }
}

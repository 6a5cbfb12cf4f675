package weft.sockets.nio;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.SocketOptions;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.sockets.link.Link;

/** The streams of a {@link SocketAdaptor}. Closing either closes the channel. */
final class AdaptorStreams {
    private AdaptorStreams() {}

    static final class Input extends InputStream {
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
        public int read() throws IOException {
            byte[] single = new byte[1];
            return read(single, 0, 1) < 0 ? -1 : single[0] & 0xff;
        }

        @Override
        public int read(byte[] target, int offset, int length) throws IOException {
            Objects.checkFromIndexSize(offset, length, target.length);
            if (length == 0) {
                return 0;
            }
            Link link = channel.state().link();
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
            Link link = channel.state().link();
            return link != null
                    ? link.available()
                    : Objects.requireNonNull(kernel).available();
        }

        @Override
        public void close() throws IOException {
            channel.close();
        }
    }

    static final class Output extends OutputStream {
        private final WeftSocketChannel channel;
        private final @Nullable OutputStream kernel;

        Output(WeftSocketChannel channel) throws IOException {
            this.channel = channel;
            this.kernel = channel.state().link() != null
                    ? null
                    : channel.state().carrier().socket().getOutputStream();
        }

        @Override
        public void write(int value) throws IOException {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public void write(byte[] source, int offset, int length) throws IOException {
            Objects.checkFromIndexSize(offset, length, source.length);
            if (length == 0) {
                return;
            }
            Link link = channel.state().link();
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

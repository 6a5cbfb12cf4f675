package weft.device.tcp.socket;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;
import weft.base.concurrent.EventLoop;
import weft.base.concurrent.Timers;
import weft.device.tcp.wire.SocketBuffers;

/**
 * Ends a connection in the background: sends the last bytes, then reads and drops until the peer closes too. Closing at
 * once would answer the peer's next byte with a reset, which can destroy what we sent last.
 */
final class LingeringClose implements Runnable {
    private final EventLoop loop;
    private final SocketChannel channel;
    private final ByteBuffer lastBytes;
    private final SocketBuffers buffers;
    private final Runnable onEnd;
    private Timers.@Nullable Entry deadline;
    private boolean shut;

    LingeringClose(EventLoop loop, SocketChannel channel, ByteBuffer lastBytes, SocketBuffers buffers, Runnable onEnd) {
        this.loop = loop;
        this.channel = channel;
        this.lastBytes = lastBytes;
        this.buffers = buffers;
        this.onEnd = onEnd;
    }

    /** The first write is the caller's, so that the last bytes leave even if the process exits at once. */
    void start(long nanos) {
        try {
            write();
        } catch (IOException _) {
            // The event loop meets the same failure.
        }
        loop.execute(() -> {
            deadline = loop.schedule(nanos, this::end);
            run();
        });
    }

    @Override
    public void run() {
        try {
            write();
            if (discardInput()) {
                loop.watch(channel, SelectionKey.OP_READ | (shut ? 0 : SelectionKey.OP_WRITE), this);
                return;
            }
        } catch (IOException _) {
            // The peer has gone, which is what we were waiting for.
        }
        end();
    }

    private void write() throws IOException {
        if (lastBytes.hasRemaining()) {
            channel.write(lastBytes);
        }
        if (!shut && !lastBytes.hasRemaining()) {
            channel.shutdownOutput();
            shut = true;
        }
    }

    private boolean discardInput() throws IOException {
        SocketBuffers.Buffer buffer = buffers.take();
        try {
            return channel.read(buffer.window(0, SocketBuffers.SIZE)) >= 0;
        } finally {
            buffers.give(buffer);
        }
    }

    private void end() {
        if (deadline != null) {
            deadline.cancel();
            deadline = null;
            loop.release(channel);
            onEnd.run();
        }
    }
}

package weft.device.tcp;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;
import weft.base.concurrent.EventLoop;
import weft.base.concurrent.Timers;

/**
 * Ends a connection in the background: sends the last bytes, then reads and drops until the peer closes too. Closing at
 * once would answer the peer's next byte with a reset, which can destroy what we sent last.
 */
final class Linger implements Runnable {
    private final EventLoop loop;
    private final SocketChannel channel;
    private final ByteBuffer farewell;
    private final Buffers buffers;
    private final Runnable onEnd;
    private Timers.@Nullable Entry deadline;
    private boolean shut;

    Linger(EventLoop loop, SocketChannel channel, ByteBuffer farewell, Buffers buffers, Runnable onEnd) {
        this.loop = loop;
        this.channel = channel;
        this.farewell = farewell;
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
        if (farewell.hasRemaining()) {
            channel.write(farewell);
        }
        if (!shut && !farewell.hasRemaining()) {
            channel.shutdownOutput();
            shut = true;
        }
    }

    private boolean discardInput() throws IOException {
        Buffers.Buffer buffer = buffers.take();
        try {
            return channel.read(buffer.window(0, Buffers.SIZE)) >= 0;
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

package weft.device.tcp.queue;

import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.base.concurrent.EventLoop;

/** A queue pair's registration with its work queue: whether it is due for a poll, and how its socket is watched. */
public final class QueueRegistration {
    private final TcpWorkQueue queue;
    private final Runnable onReady = this::onReady;
    final TcpPair pair;

    private volatile @Nullable SelectableChannel channel;
    private @Nullable EventLoop loop;
    private @Nullable SelectionKey key;
    private int interests;

    /** The work queue owns the next three fields. */
    int index;

    boolean due;
    boolean unwatched;

    QueueRegistration(TcpWorkQueue queue, TcpPair pair) {
        this.queue = queue;
        this.pair = pair;
    }

    public void join(SelectableChannel socket, EventLoop watcher) {
        loop = watcher;
        interests = SelectionKey.OP_READ;
        channel = socket;
        queue.add(this);
    }

    void leave() {
        if (channel != null) {
            synchronized (this) {
                watchFor(0);
                channel = null;
            }
            if (key != null) {
                key.cancel();
            }
            queue.remove(this);
        }
    }

    public void markDue() {
        queue.markDue(this);
    }

    public void want(int operations) {
        if (operations != interests && channel != null) {
            interests = operations;
            if (key != null && key.isValid()) {
                key.interestOps(operations);
            }
            queue.onInterestsChanged(this);
        }
    }

    /** Registers with the queue's own selector. */
    void register(Selector selector) {
        try {
            key = Objects.requireNonNull(channel).register(selector, interests, this);
        } catch (ClosedChannelException _) {
            markDue(); // The pair finds out when it reads.
        }
    }

    /** Has the event loop wake the queue once, when the socket is ready. */
    void watch() {
        watchFor(interests);
    }

    /**
     * Synchronized, so that a late event cannot replace the handler of the socket's next owner after {@link #leave}.
     */
    private synchronized void watchFor(int operations) {
        SelectableChannel socket = channel;
        if (socket != null && loop != null) {
            loop.watch(socket, operations, onReady);
        }
    }

    private void onReady() {
        watchFor(0);
        queue.onReady(this);
    }
}

package weft.device.tcp;

import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weft.base.concurrent.EventLoop;

/** A queue pair's place in its work queue: whether it is due, and what its socket is watched for, and by whom. */
final class Membership {
    private final TcpWorkQueue queue;
    private final Runnable onReady = this::onReady;
    final Pair pair;

    private volatile @Nullable SelectableChannel channel;
    private @Nullable EventLoop loop;
    private @Nullable SelectionKey key;
    private int interests;

    /** These three belong to the queue. */
    int index;

    boolean due;
    boolean unwatched;

    Membership(TcpWorkQueue queue, Pair pair) {
        this.queue = queue;
        this.pair = pair;
    }

    void join(SelectableChannel socket, EventLoop watcher) {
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

    void markDue() {
        queue.markDue(this);
    }

    void want(int operations) {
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

    /** The lock keeps a late event from taking the socket away from whoever has it after {@link #leave}. */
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

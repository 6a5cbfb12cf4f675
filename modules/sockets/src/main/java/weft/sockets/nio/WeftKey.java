package weft.sockets.nio;

import java.nio.channels.CancelledKeyException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.spi.AbstractSelectionKey;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A registration with a {@link WeftSelector}. The plain fields belong to the selecting thread. */
final class WeftKey extends AbstractSelectionKey implements Runnable {
    private final WeftSelector selector;
    private final SelectableChannel channel;
    private final AtomicInteger interest = new AtomicInteger();
    private volatile int ready;

    /** The platform's channel: the program's own, or the one behind it. */
    final SelectableChannel kernelPart;

    /** Null unless the channel is one whose bytes may move to Weft. */
    final @Nullable WeftSocketChannel source;

    final AtomicBoolean changed = new AtomicBoolean();
    final AtomicBoolean signalled = new AtomicBoolean();
    volatile @Nullable SelectionKey kernelKey;
    volatile @Nullable SelectionKey keeperKey;

    /** The interest as it was when this selection began. */
    int watched;

    /** The part of that interest which the kernel cannot answer for. */
    int diverted;

    int found;
    int selectedIndex = -1;
    int divertedIndex = -1;
    boolean hot;
    long lastActiveRound;

    WeftKey(WeftSelector selector, SelectableChannel channel) {
        this.selector = selector;
        this.channel = channel;
        this.source = channel instanceof WeftSocketChannel socket ? socket : null;
        this.kernelPart = source != null
                ? source.kernel()
                : channel instanceof WeftServerSocketChannel server ? server.kernel() : channel;
    }

    /** Tells the selector that the channel may be ready on Weft, or has moved. Any thread may call it. */
    @Override
    public void run() {
        selector.onSignal(this);
    }

    @Override
    public SelectableChannel channel() {
        return channel;
    }

    @Override
    public Selector selector() {
        // cancel() is final, and this is the only call that it makes. The kernel's key must go at the same moment, or
        // the channel could not be made blocking straight afterwards.
        if (!isValid()) {
            cancelKernelKey();
        }
        return selector;
    }

    void cancelKernelKey() {
        SelectionKey inner = kernelKey;
        if (inner != null) {
            inner.cancel();
        }
        SelectionKey kept = keeperKey;
        if (kept != null) {
            kept.cancel();
        }
    }

    @Override
    public int interestOps() {
        checkValid();
        return interest.get();
    }

    @Override
    public SelectionKey interestOps(int operations) {
        checkValid(operations);
        onChange(interest.getAndSet(operations), operations);
        return this;
    }

    @Override
    public int interestOpsOr(int operations) {
        checkValid(operations);
        int before = interest.getAndAccumulate(operations, (a, b) -> a | b);
        onChange(before, before | operations);
        return before;
    }

    @Override
    public int interestOpsAnd(int operations) {
        checkValid();
        int before = interest.getAndAccumulate(operations, (a, b) -> a & b);
        onChange(before, before & operations);
        return before;
    }

    @Override
    public int readyOps() {
        checkValid();
        return ready;
    }

    void setInitialInterest(int operations) {
        interest.set(operations);
    }

    int currentInterest() {
        return interest.get();
    }

    /** Sets the ready operations, or adds to them. Returns whether any is new. */
    boolean markReady(int operations, boolean add) {
        int before = ready;
        int after = add ? before | operations : operations;
        if (after != before) {
            ready = after;
        }
        return (after & ~before) != 0;
    }

    private void onChange(int before, int after) {
        if (before != after) {
            selector.onChange(this);
        }
    }

    private void checkValid() {
        if (!isValid()) {
            throw new CancelledKeyException();
        }
    }

    private void checkValid(int operations) {
        checkValid();
        if ((operations & ~channel.validOps()) != 0) {
            throw new IllegalArgumentException();
        }
    }

    @Override
    public String toString() {
        String state = isValid() ? ", interestOps=" + interest + ", readyOps=" + ready : ", invalid";
        return "channel=" + channel + ", selector=" + selector() + state;
    }
}

package weft.provider.o2ib;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.Adapter;
import weft.device.ConnectionId;
import weft.device.DeviceException;
import weft.device.MemoryRegion;
import weft.device.PathOptions;
import weft.device.Post;
import weft.device.ProtectionDomain;
import weft.device.QueuePairConfig;
import weft.device.ReliablePair;
import weft.device.Status;
import weft.device.WorkHandler;
import weft.device.WorkQueue;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.support.common.Failures;

/** A connection's queue pair and message buffers. As a work handler it only takes notes, for the next pump. */
final class Port implements WorkHandler {
    /** A peer with no buffer for a NOOP is only late, and the operation time-out bounds the wait. */
    static final PathOptions PATH = new PathOptions(0, 0, 0, 7, PathOptions.FOR_EVER);

    // Three lines more than a page, so that the headers do not all compete for the same sets of the cache.
    private static final int STRIDE = Wire.LARGEST_MESSAGE + 192;
    private static final int WANTED_INLINE = 256;
    private static final int SPARE_SEND_ENTRIES = 16;
    private static final int DRAIN_ROUNDS = 4096;

    final Adapter adapter;
    final ProtectionDomain domain;

    private final Site site;
    private final Runnable wake;
    private final ConnectionId id;
    private final MemoryRegion region;
    private final MemorySegment memory;
    private final ReliablePair pair;
    private final int localKey;
    private final int inlineLimit;
    private final int likelyInlineLimit;
    private final int signalEvery;
    private final Message[] messages;
    private final int[] receivedLengths;
    private final IntQueue arrivals;

    private long posted;
    private long lastSignalled;
    private long completed;
    private boolean unflushed;
    private boolean established;
    private boolean closed;
    private @Nullable Status trouble;
    private String troubleDetail = "";
    private @Nullable IOException loss;

    /** Creates the queue pair and posts every receive. The identifier is the port's only if this returns. */
    Port(Site site, ConnectionId id, Terms terms) throws DeviceException {
        this.site = site;
        this.wake = site.wake();
        this.id = id;
        this.adapter = id.adapter();
        this.domain = site.fabric().regions().domain(adapter);
        int receives = terms.receiveBuffers();
        int sendDepth = Math.min(
                2 * terms.depth() + SPARE_SEND_ENTRIES, adapter.limits().queueDepth());
        int inline = Math.min(WANTED_INLINE, adapter.limits().inline());
        this.signalEvery = sendDepth / 2;
        this.messages = new Message[receives];
        this.receivedLengths = new int[receives];
        this.arrivals = new IntQueue(receives);
        this.region = domain.allocate((long) (receives + terms.depth()) * STRIDE, Set.of());
        this.memory = region.segment();
        this.localKey = region.localKey();
        try {
            WorkQueue queue = site.queue().workQueue(adapter);
            this.pair = id.createPair(domain, new QueuePairConfig(queue, this, sendDepth, receives, inline));
        } catch (DeviceException e) {
            region.close();
            throw e;
        }
        this.inlineLimit = pair.inlineLimit();
        this.likelyInlineLimit = adapter.limits().anyMemory() ? Wire.LARGEST_MESSAGE : inlineLimit;
        for (int i = 0; i < receives; i++) {
            messages[i] = new Message(i, memory, (long) i * STRIDE);
            repost(messages[i]);
        }
        pair.flush();
    }

    Message message(int index) {
        return messages[index];
    }

    boolean hasArrival() {
        return !arrivals.isEmpty();
    }

    Message takeArrival() {
        return messages[arrivals.remove()];
    }

    int receivedLength(Message message) {
        return receivedLengths[message.index];
    }

    /** The buffer reaches the device with the next flush, so no later than the credit that announces it. */
    void repost(Message message) {
        boolean taken =
                pair.receive(message.index, memory, (long) message.index * STRIDE, Wire.LARGEST_MESSAGE, localKey);
        assert taken : "the receive queue has an entry for each buffer";
    }

    /** Posts a message from a send slot, which is the device's until {@link #completed} reaches {@link #posted}. */
    boolean send(int slot, MemorySegment message, int length) {
        if (length <= inlineLimit) {
            return postInline(message, length, Post.INLINE | Post.SIGNALLED);
        }
        long at = (long) (messages.length + slot) * STRIDE;
        MemorySegment.copy(message, 0, memory, at, length);
        return count(pair.send(posted + 1, memory, at, length, localKey, Post.SIGNALLED, 0), Post.SIGNALLED);
    }

    boolean mayInline(int length) {
        return length <= likelyInlineLimit;
    }

    /** Posts a message whose buffer is free again at once, if the device can do that now. */
    boolean sendInline(MemorySegment message, int length) {
        return postInline(message, length, Post.INLINE | signalIfDue());
    }

    private boolean postInline(MemorySegment message, int length, int flags) {
        return count(pair.send(posted + 1, message, 0, length, MemoryRegion.NO_KEY, flags, 0), flags);
    }

    boolean write(MemorySegment source, long offset, int length, int sourceKey, long address, int key) {
        int flags = signalIfDue();
        return count(pair.write(posted + 1, source, offset, length, sourceKey, address, key, flags, 0), flags);
    }

    /** The send queue is emptied only by signalled posts, so it must never fill up with others. */
    private int signalIfDue() {
        return posted + 1 - lastSignalled >= signalEvery ? Post.SIGNALLED : 0;
    }

    private boolean count(boolean taken, int flags) {
        if (taken) {
            posted++;
            unflushed = true;
            if ((flags & Post.SIGNALLED) != 0) {
                lastSignalled = posted;
            }
        }
        return taken;
    }

    /** The number of the latest post, counting from 1. */
    long posted() {
        return posted;
    }

    /** The number of the latest post that is known to have reached the peer. */
    long completed() {
        return completed;
    }

    /** Has the next flush happen even if nothing is sent, for a buffer that the peer uses without being told. */
    void flushSoon() {
        unflushed = true;
    }

    boolean isAtRest() {
        return arrivals.isEmpty() && !unflushed && loss == null;
    }

    void flush() {
        if (unflushed) {
            unflushed = false;
            pair.flush();
        }
    }

    @Override
    public void onSent(long number) {
        completed = number;
        wake.run();
    }

    @Override
    public void onReceived(long index, int length) {
        receivedLengths[(int) index] = length;
        arrivals.add((int) index);
        established = true; // A message can overtake the connection manager's event.
        wake.run();
    }

    @Override
    public void onImmediate(long index, int length, int immediate, boolean written) {
        onBroken(Status.PROTOCOL, "o2iblnd has no immediate data");
    }

    @Override
    public void onSendFailed(long number, Status status) {
        onBroken(status, "");
    }

    @Override
    public void onReceiveFailed(long index, Status status) {
        if (status == Status.LOCAL_LENGTH) {
            onBroken(Status.PROTOCOL, "a message of more than " + Wire.LARGEST_MESSAGE + " bytes");
        } else {
            onBroken(status, "");
        }
    }

    @Override
    public void onBroken(Status status, String detail) {
        if (trouble == null) {
            // Not judged here: the peer's last messages may still be behind this completion.
            site.host().execute(() -> site.locked(() -> onHangUp(null)));
        }
        if (trouble == null || trouble == Status.FLUSHED) {
            trouble = status;
            troubleDetail = detail;
        }
    }

    void onEstablished() {
        established = true;
    }

    /** Takes in all that the peer delivered, and only then counts the connection as lost. Not from a pump. */
    void onHangUp(@Nullable IOException cause) {
        for (int round = 0; round < DRAIN_ROUNDS && !closed && site.queue().progress() > 0; round++) {}
        if (loss != null || closed) {
            return;
        }
        if (trouble != null && trouble != Status.FLUSHED) {
            loss = new FabricException(Failures.reason(trouble), Failures.clause(trouble, troubleDetail));
        } else {
            loss = cause != null ? cause : new FabricException(Reason.CONNECTION_LOST, "the peer has gone or aborted");
        }
    }

    boolean isEstablished() {
        return established;
    }

    /** Why nothing more will arrive, or null. */
    @Nullable
    IOException loss() {
        return loss;
    }

    /** Disconnects. The messages can still be read. */
    void close() {
        if (!closed) {
            closed = true;
            pair.close();
            id.close();
        }
    }

    /** Closes, and frees the messages. */
    void discard() {
        close();
        region.close();
    }
}

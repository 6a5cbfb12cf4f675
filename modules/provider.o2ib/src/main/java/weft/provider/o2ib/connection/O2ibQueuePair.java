package weft.provider.o2ib.connection;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.base.collections.LongFifo;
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
import weft.provider.o2ib.wire.ConnectionParams;
import weft.provider.o2ib.wire.O2ibMessage;
import weft.provider.o2ib.wire.O2ibWire;
import weft.provider.support.common.Failures;

/** A connection's queue pair and message buffers. The completion handlers only record events for the next pump. */
public final class O2ibQueuePair implements WorkHandler {
    /** RNR retries are unlimited: a peer with no buffer for a NOOP is only late, and the time-out bounds the wait. */
    public static final PathOptions PATH = new PathOptions(0, 0, 0, 7, PathOptions.FOR_EVER);

    // Three cache lines lie between buffers, so that the headers do not all compete for the same cache sets.
    private static final int GAP = 192;
    private static final int WANTED_INLINE = 256;
    private static final int SPARE_SEND_ENTRIES = 16;
    private static final int DRAIN_ROUNDS = 4096;

    final Adapter adapter;
    final ProtectionDomain domain;

    private final O2ibEnvironment env;
    private final Runnable wake;
    private final ConnectionId id;
    private final MemoryRegion region;
    private final MemorySegment memory;
    private final ReliablePair pair;
    private final int localKey;
    private final int inlineLimit;
    private final int likelyInlineLimit;
    private final int signalEvery;
    private final int stride;
    private final O2ibMessage[] messages;
    private final int[] receivedLengths;
    private final LongFifo arrivals;

    private long posted;
    private long lastSignalled;
    private long completed;
    private boolean unflushed;
    private boolean established;
    private boolean closed;
    private @Nullable Status errorStatus;
    private String errorDetail = "";
    private @Nullable IOException loss;

    /** Creates the queue pair and posts every receive. This object owns {@code id} only if the constructor returns. */
    public O2ibQueuePair(O2ibEnvironment env, ConnectionId id, ConnectionParams params) throws DeviceException {
        this.env = env;
        this.wake = env.wake();
        this.id = id;
        this.adapter = id.adapter();
        this.domain = env.regions().domain(adapter);
        int receives = params.receiveBuffers();
        int sendDepth = Math.min(
                2 * params.depth() + SPARE_SEND_ENTRIES, adapter.limits().queueDepth());
        int inline = Math.min(WANTED_INLINE, adapter.limits().inline());
        this.stride = O2ibWire.LARGEST_MESSAGE + (adapter.isMemoryScarce() ? 0 : GAP);
        this.signalEvery = sendDepth / 2;
        this.messages = new O2ibMessage[receives];
        this.receivedLengths = new int[receives];
        this.arrivals = new LongFifo(receives);
        this.region = domain.allocate((long) (receives + params.depth()) * stride, Set.of());
        this.memory = region.segment();
        this.localKey = region.localKey();
        try {
            WorkQueue queue = env.queue().workQueue(adapter);
            this.pair = id.createPair(domain, new QueuePairConfig(queue, this, sendDepth, receives, inline));
        } catch (DeviceException e) {
            region.close();
            throw e;
        }
        this.inlineLimit = pair.inlineLimit();
        this.likelyInlineLimit = adapter.limits().anyMemory() ? O2ibWire.LARGEST_MESSAGE : inlineLimit;
        for (int i = 0; i < receives; i++) {
            messages[i] = new O2ibMessage(i, memory, (long) i * stride);
            repost(messages[i]);
        }
        pair.flush();
    }

    O2ibMessage message(int index) {
        return messages[index];
    }

    /** Returns the oldest message that has arrived and has not been taken, or null. */
    @Nullable
    O2ibMessage takeArrival() {
        return arrivals.isEmpty() ? null : messages[(int) arrivals.remove()];
    }

    int receivedLength(O2ibMessage message) {
        return receivedLengths[message.index];
    }

    /** Reposts a buffer. The device gets it with the next flush, so no later than the peer gets its credit. */
    void repost(O2ibMessage message) {
        boolean taken =
                pair.receive(message.index, memory, (long) message.index * stride, O2ibWire.LARGEST_MESSAGE, localKey);
        assert taken : "the receive queue has an entry for each buffer";
    }

    /** Posts from a send slot. The device owns the slot until {@link #completed} reaches this post's number. */
    boolean send(int slot, MemorySegment message, int length) {
        if (length <= inlineLimit) {
            return postInline(message, length, Post.INLINE | Post.SIGNALLED);
        }
        long at = (long) (messages.length + slot) * stride;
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

    /** Only signalled work requests free send queue entries, so the queue must never fill with unsignalled ones. */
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

    /** Forces the next flush even if nothing is sent, for a reposted buffer that the peer uses without a credit. */
    void flushSoon() {
        unflushed = true;
    }

    boolean isIdle() {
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
        arrivals.add(index);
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
            onBroken(Status.PROTOCOL, "a message of more than " + O2ibWire.LARGEST_MESSAGE + " bytes");
        } else {
            onBroken(status, "");
        }
    }

    @Override
    public void onBroken(Status status, String detail) {
        if (errorStatus == null) {
            // The loss is declared later, because the peer's last messages may still be behind this completion.
            env.host().execute(() -> env.locked(() -> onHangUp(null)));
        }
        if (errorStatus == null || errorStatus == Status.FLUSHED) {
            errorStatus = status;
            errorDetail = detail;
        }
    }

    public void onEstablished() {
        established = true;
    }

    /** Polls for all that the peer delivered, and then marks the connection lost. Never call this from a pump. */
    public void onHangUp(@Nullable IOException cause) {
        for (int round = 0; round < DRAIN_ROUNDS && !closed && env.queue().progress() > 0; round++) {}
        if (loss != null || closed) {
            return;
        }
        if (errorStatus != null && errorStatus != Status.FLUSHED) {
            loss = new FabricException(Failures.reason(errorStatus), Failures.clause(errorStatus, errorDetail));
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
    public void discard() {
        close();
        region.close();
    }
}

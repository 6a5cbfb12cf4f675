package weft.provider.mpxy;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import weft.device.Access;
import weft.device.BufferAccess;
import weft.device.MemoryRegion;
import weft.device.PathOptions;
import weft.device.Post;
import weft.device.QueuePairAddress;
import weft.device.ReliablePair;
import weft.device.Status;
import weft.device.WorkHandler;
import weft.linux.Futex;
import weft.provider.mpxy.channel.MixWindow;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixRing;
import weft.provider.mpxy.wire.MixRings;

/** A queue pair that the daemon holds. Posts and completions go through shared rings; a local key is a region's id. */
final class ProxyPair implements ReliablePair {
    private static final int COMPLETIONS_PER_POLL = 64;

    final int id;
    final AtomicBoolean signalled = new AtomicBoolean();

    // Only the ProxyQueue uses these two fields.
    boolean active;
    boolean worked;

    private final Proxy proxy;
    private final ProxyQueue queue;
    private final WorkHandler handler;
    private final MixWindow window;
    private final MixRings rings;
    private final MemorySegment memory;
    private final MixRing sends;
    private final MixRing receives;
    private final MixRing completions;
    private final int inlineLimit;
    // The daemon sees a sequence number in place of the work id, so one completion also covers earlier sends.
    private final long[] sendIds;
    private long sendsPosted;
    private long sendsDone;
    private int receivesPending;
    private boolean unflushed;
    private boolean closed;

    ProxyPair(Proxy proxy, ProxyQueue queue, WorkHandler handler, Proxy.Shared shared, MixRings rings) {
        this.proxy = proxy;
        this.queue = queue;
        this.handler = handler;
        this.id = shared.answer().getInt(Mix.ID_AT);
        this.inlineLimit = shared.answer().getInt(8);
        this.window = shared.window();
        this.rings = rings;
        this.memory = rings.memory();
        this.sends = rings.sends();
        this.receives = rings.receives();
        this.completions = rings.completions();
        this.sendIds = new long[rings.sendDepth()];
    }

    @Override
    public int inlineLimit() {
        return inlineLimit;
    }

    @Override
    public boolean receive(long workId, MemorySegment buffer, long offset, int length, int localKey) {
        if (receivesPending == rings.receiveDepth()) {
            return false;
        }
        long slot = receives.slot();
        memory.set(JAVA_INT, slot + MixRings.KEY, localKey);
        memory.set(JAVA_INT, slot + MixRings.LENGTH, length);
        memory.set(JAVA_LONG, slot + MixRings.WORK_ID, workId);
        memory.set(JAVA_LONG, slot + MixRings.RECEIVE_OFFSET, offsetInRegion(buffer, offset, length, localKey));
        receives.publish();
        receivesPending++;
        unflushed = true;
        return true;
    }

    @Override
    public boolean send(
            long workId, MemorySegment source, long offset, int length, int localKey, int flags, int value) {
        int opcode = (flags & Post.IMMEDIATE) != 0 ? MixRings.SEND_WITH_IMMEDIATE : MixRings.SEND;
        return post(opcode, workId, source, offset, length, localKey, 0, 0, flags, value);
    }

    @Override
    public boolean write(
            long workId,
            MemorySegment source,
            long offset,
            int length,
            int localKey,
            long remoteAddress,
            int remoteKey,
            int flags,
            int value) {
        int opcode = (flags & Post.IMMEDIATE) != 0 ? MixRings.WRITE_WITH_IMMEDIATE : MixRings.WRITE;
        return post(opcode, workId, source, offset, length, localKey, remoteAddress, remoteKey, flags, value);
    }

    @Override
    public boolean read(
            long workId,
            MemorySegment target,
            long offset,
            int length,
            int localKey,
            long remoteAddress,
            int remoteKey,
            int flags) {
        return post(MixRings.READ, workId, target, offset, length, localKey, remoteAddress, remoteKey, flags, 0);
    }

    private boolean post(
            int opcode,
            long workId,
            MemorySegment local,
            long offset,
            int length,
            int localKey,
            long remoteAddress,
            int remoteKey,
            int flags,
            int immediate) {
        boolean inline = (flags & Post.INLINE) != 0;
        if (sendsPosted - sendsDone == sendIds.length || (inline && length > inlineLimit)) {
            return false;
        }
        long slot = sends.slot();
        if (inline) {
            BufferAccess.fromBuffer(local, offset, memory, slot + MixRings.PAYLOAD, length);
        } else {
            memory.set(JAVA_LONG, slot + MixRings.OFFSET, offsetInRegion(local, offset, length, localKey));
        }
        sendIds[(int) (++sendsPosted % sendIds.length)] = workId;
        memory.set(JAVA_BYTE, slot + Mix.FLAGS_AT, (byte) (inline ? Mix.INLINE : 0));
        memory.set(JAVA_INT, slot + MixRings.KEY, localKey);
        memory.set(JAVA_INT, slot + MixRings.LENGTH, length);
        memory.set(JAVA_LONG, slot + MixRings.WORK_ID, sendsPosted);
        memory.set(JAVA_INT, slot + MixRings.OPCODE, opcode);
        memory.set(JAVA_INT, slot + MixRings.SEND_FLAGS, (flags & Post.SIGNALLED) != 0 ? MixRings.SIGNALLED : 0);
        memory.set(JAVA_INT, slot + MixRings.IMMEDIATE, immediate);
        memory.set(JAVA_LONG, slot + MixRings.REMOTE_ADDRESS, remoteAddress);
        memory.set(JAVA_INT, slot + MixRings.REMOTE_KEY, remoteKey);
        sends.publish();
        unflushed = true;
        return true;
    }

    private long offsetInRegion(MemorySegment buffer, long offset, int length, int localKey) {
        return length == 0 ? 0 : buffer.address() + offset - proxy.regions().address(localKey);
    }

    @Override
    public void flush() {
        if (unflushed && !closed) {
            unflushed = false;
            worked = true;
            queue.activate(this);
            if (rings.takeRequest(MixRings.DAEMON_WORD) != MixRings.AWAKE) {
                proxy.ringDoorbell(id);
            }
        }
    }

    /** Hands a bounded number of completions to the handler, and returns their count. */
    int poll() {
        int count = 0;
        for (; count < COMPLETIONS_PER_POLL && !closed && completions.isReady(); count++) {
            long slot = completions.slot();
            int kind = memory.get(JAVA_BYTE, slot + MixRings.KIND);
            Status status = MixRings.STATUSES.get(memory.get(JAVA_BYTE, slot + MixRings.STATUS));
            int immediate = memory.get(JAVA_INT, slot + MixRings.KEY);
            int length = memory.get(JAVA_INT, slot + MixRings.LENGTH);
            long workId = memory.get(JAVA_LONG, slot + MixRings.WORK_ID);
            completions.advance();
            worked = true;
            switch (kind) {
                case MixRings.SENT -> handler.onSent(finishSend(workId));
                case MixRings.SEND_FAILED -> handler.onSendFailed(finishSend(workId), status);
                case MixRings.BROKEN -> handler.onBroken(status, "");
                default -> finishReceive(kind, workId, length, immediate, status);
            }
        }
        return count;
    }

    private long finishSend(long number) {
        sendsDone = number;
        return sendIds[(int) (number % sendIds.length)];
    }

    private void finishReceive(int kind, long workId, int length, int immediate, Status status) {
        receivesPending--;
        switch (kind) {
            case MixRings.RECEIVED -> handler.onReceived(workId, length);
            case MixRings.RECEIVE_FAILED -> handler.onReceiveFailed(workId, status);
            default -> handler.onImmediate(workId, length, immediate, kind == MixRings.WRITTEN_WITH_IMMEDIATE);
        }
    }

    /** Makes the next poll read this pair's completions, even if the doorbell has not arrived yet. */
    void attend() {
        queue.activate(this);
    }

    // The three synchronized methods are for threads without the queue's lock. Catching the failure of an access to the
    // closed window would not do: the JVM also interrupts a thread that it finds inside such an access.

    /** A closed pair reports completions, so that a wait on the pair ends. */
    synchronized boolean hasCompletions() {
        return closed || completions.isReady();
    }

    /** Tells the daemon how to wake this client, and returns false if there are completions already. */
    synchronized boolean ask(int how) {
        if (!closed) {
            rings.ask(MixRings.CLIENT_WORD, how);
        }
        return !hasCompletions();
    }

    void sleep(long nanos) {
        Futex.await(memory.address() + MixRings.CLIENT_WORD, MixRings.WANTS_FUTEX, nanos);
    }

    synchronized void endSleep() {
        if (!closed && rings.replace(MixRings.CLIENT_WORD, MixRings.WANTS_FUTEX, MixRings.WANTS_DOORBELL)) {
            Futex.wake(memory.address() + MixRings.CLIENT_WORD);
        }
    }

    void onDoorbell() {
        queue.onDoorbell(this);
    }

    boolean isClosed() {
        return closed;
    }

    @Override
    public void close() {
        if (!closed) {
            queue.remove(this); // Ends a wait, while that can still be done through this pair's memory.
            synchronized (this) {
                closed = true;
            }
            proxy.remove(this);
            window.release().run();
        }
    }

    @Override
    public QueuePairAddress address() {
        throw daemonsOwn();
    }

    @Override
    public void connect(QueuePairAddress peer, PathOptions options) {
        throw daemonsOwn();
    }

    @Override
    public void fail() {
        throw daemonsOwn();
    }

    @Override
    public boolean receiveEmpty(int count) {
        throw notProxied();
    }

    @Override
    public MemoryRegion allocateForPeer(long size, Set<Access> access) {
        throw notProxied();
    }

    @Override
    public boolean fetchAdd(
            long workId,
            MemorySegment result,
            long offset,
            int localKey,
            long remoteAddress,
            int remoteKey,
            long addend,
            int flags) {
        throw notProxied();
    }

    @Override
    public boolean compareAndSwap(
            long workId,
            MemorySegment result,
            long offset,
            int localKey,
            long remoteAddress,
            int remoteKey,
            long expected,
            long replacement,
            int flags) {
        throw notProxied();
    }

    private static UnsupportedOperationException daemonsOwn() {
        return new UnsupportedOperationException("the daemon connects and disconnects its queue pairs itself");
    }

    private static UnsupportedOperationException notProxied() {
        return new UnsupportedOperationException("MIX has no such operation");
    }
}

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
import weft.provider.mpxy.channel.Window;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.Ring;
import weft.provider.mpxy.wire.Rings;

/** A queue pair that the daemon holds. Posts and completions go through shared rings; a local key is a region's id. */
final class ProxyPair implements ReliablePair {
    private static final int COMPLETIONS_PER_POLL = 64;

    final int id;
    final AtomicBoolean rung = new AtomicBoolean();

    // These two are the queue's.
    boolean active;
    boolean worked;

    private final Proxy proxy;
    private final ProxyQueue queue;
    private final WorkHandler handler;
    private final Window window;
    private final Rings rings;
    private final MemorySegment memory;
    private final Ring sends;
    private final Ring receives;
    private final Ring completions;
    private final int inlineLimit;
    // The daemon is given a send's number, which also says how many before it are done.
    private final long[] sendIds;
    private long sendsPosted;
    private long sendsDone;
    private int receivesPending;
    private boolean unflushed;
    private boolean closed;

    ProxyPair(Proxy proxy, ProxyQueue queue, WorkHandler handler, Proxy.Shared shared, Rings rings) {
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
        memory.set(JAVA_INT, slot + Rings.KEY, localKey);
        memory.set(JAVA_INT, slot + Rings.LENGTH, length);
        memory.set(JAVA_LONG, slot + Rings.WORK_ID, workId);
        memory.set(JAVA_LONG, slot + Rings.RECEIVE_OFFSET, offsetInRegion(buffer, offset, length, localKey));
        receives.publish();
        receivesPending++;
        unflushed = true;
        return true;
    }

    @Override
    public boolean send(
            long workId, MemorySegment source, long offset, int length, int localKey, int flags, int value) {
        int opcode = (flags & Post.IMMEDIATE) != 0 ? Rings.SEND_WITH_IMMEDIATE : Rings.SEND;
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
        int opcode = (flags & Post.IMMEDIATE) != 0 ? Rings.WRITE_WITH_IMMEDIATE : Rings.WRITE;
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
        return post(Rings.READ, workId, target, offset, length, localKey, remoteAddress, remoteKey, flags, 0);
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
            BufferAccess.fromBuffer(local, offset, memory, slot + Rings.PAYLOAD, length);
        } else {
            memory.set(JAVA_LONG, slot + Rings.OFFSET, offsetInRegion(local, offset, length, localKey));
        }
        sendIds[(int) (++sendsPosted % sendIds.length)] = workId;
        memory.set(JAVA_BYTE, slot + Mix.FLAGS_AT, (byte) (inline ? Mix.INLINE : 0));
        memory.set(JAVA_INT, slot + Rings.KEY, localKey);
        memory.set(JAVA_INT, slot + Rings.LENGTH, length);
        memory.set(JAVA_LONG, slot + Rings.WORK_ID, sendsPosted);
        memory.set(JAVA_INT, slot + Rings.OPCODE, opcode);
        memory.set(JAVA_INT, slot + Rings.SEND_FLAGS, (flags & Post.SIGNALLED) != 0 ? Rings.SIGNALLED : 0);
        memory.set(JAVA_INT, slot + Rings.IMMEDIATE, immediate);
        memory.set(JAVA_LONG, slot + Rings.REMOTE_ADDRESS, remoteAddress);
        memory.set(JAVA_INT, slot + Rings.REMOTE_KEY, remoteKey);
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
            if (rings.takeRequest(Rings.DAEMON_WORD) != Rings.AWAKE) {
                proxy.ring(id);
            }
        }
    }

    /** Hands a bounded number of completions to the handler, and returns it. */
    int poll() {
        int count = 0;
        for (; count < COMPLETIONS_PER_POLL && !closed && completions.isReady(); count++) {
            long slot = completions.slot();
            int kind = memory.get(JAVA_BYTE, slot + Rings.KIND);
            Status status = Rings.STATUSES.get(memory.get(JAVA_BYTE, slot + Rings.STATUS));
            int immediate = memory.get(JAVA_INT, slot + Rings.KEY);
            int length = memory.get(JAVA_INT, slot + Rings.LENGTH);
            long workId = memory.get(JAVA_LONG, slot + Rings.WORK_ID);
            completions.advance();
            worked = true;
            switch (kind) {
                case Rings.SENT -> handler.onSent(finishSend(workId));
                case Rings.SEND_FAILED -> handler.onSendFailed(finishSend(workId), status);
                case Rings.BROKEN -> handler.onBroken(status, "");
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
            case Rings.RECEIVED -> handler.onReceived(workId, length);
            case Rings.RECEIVE_FAILED -> handler.onReceiveFailed(workId, status);
            default -> handler.onImmediate(workId, length, immediate, kind == Rings.WRITTEN_WITH_IMMEDIATE);
        }
    }

    /** Has the next poll look at the completions, even if their bell is still on its way. */
    void attend() {
        queue.activate(this);
    }

    // The three synchronized methods are for threads without the queue's lock. Catching the failure of an access to the
    // closed window would not do: the JVM also interrupts a thread that it finds inside such an access.

    /** A closed pair counts as having some, so that a nap on it ends. */
    synchronized boolean hasCompletions() {
        return closed || completions.isReady();
    }

    /** Says how to be woken, and returns false if there are completions already. */
    synchronized boolean ask(int how) {
        if (!closed) {
            rings.ask(Rings.CLIENT_WORD, how);
        }
        return !hasCompletions();
    }

    void sleep(long nanos) {
        Futex.await(memory.address() + Rings.CLIENT_WORD, Rings.WANTS_FUTEX, nanos);
    }

    synchronized void endSleep() {
        if (!closed && rings.replace(Rings.CLIENT_WORD, Rings.WANTS_FUTEX, Rings.WANTS_BELL)) {
            Futex.wake(memory.address() + Rings.CLIENT_WORD);
        }
    }

    void onBell() {
        queue.onBell(this);
    }

    boolean isClosed() {
        return closed;
    }

    @Override
    public void close() {
        if (!closed) {
            queue.remove(this); // Ends a nap, while that can still be done through this pair's memory.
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

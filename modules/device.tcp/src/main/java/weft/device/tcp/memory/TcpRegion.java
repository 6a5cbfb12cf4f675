package weft.device.tcp.memory;

import java.lang.foreign.MemorySegment;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import weft.device.Access;
import weft.device.MemoryRegion;
import weft.device.tcp.wire.TcpPairError;
import weft.device.tcp.wire.Termination;

/** Registered memory. Its key and its address are both random, so a peer learns and can guess nothing. */
public final class TcpRegion implements MemoryRegion {
    private static final int CLOSED = Integer.MIN_VALUE;

    private final MemorySegment segment;
    private final int key;
    private final long address;
    private final Set<Access> access;
    private final Consumer<TcpRegion> onClosed;

    /** The remote accesses in progress, and the {@link #CLOSED} bit. */
    private final AtomicInteger users = new AtomicInteger();

    TcpRegion(MemorySegment segment, int key, long address, Set<Access> access, Consumer<TcpRegion> onClosed) {
        this.segment = segment;
        this.key = key;
        this.address = address;
        this.access = access.isEmpty() ? EnumSet.noneOf(Access.class) : EnumSet.copyOf(access);
        this.onClosed = onClosed;
    }

    @Override
    public MemorySegment segment() {
        return segment;
    }

    @Override
    public long address() {
        return address;
    }

    @Override
    public int localKey() {
        return key;
    }

    @Override
    public int remoteKey() {
        return key;
    }

    boolean grants(Access right) {
        return access.contains(right);
    }

    boolean spans(long offset, int length) {
        return offset >= 0 && offset <= segment.byteSize() - length;
    }

    /** Pins the region, which delays {@link #close}, for one copy or one non-blocking system call. */
    public void enter(Termination ifClosed) throws TcpPairError {
        if (users.getAndIncrement() < 0) {
            leave();
            throw ifClosed.found();
        }
    }

    public void leave() {
        users.decrementAndGet();
    }

    @Override
    public void close() {
        boolean first = users.getAndUpdate(count -> count | CLOSED) >= 0;
        while (users.get() != CLOSED) {
            Thread.yield();
        }
        if (first) {
            onClosed.accept(this);
        }
    }
}

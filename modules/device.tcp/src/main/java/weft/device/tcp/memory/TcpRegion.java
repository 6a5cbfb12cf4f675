package weft.device.tcp.memory;

import java.lang.foreign.MemorySegment;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import weft.device.Access;
import weft.device.MemoryRegion;
import weft.device.internal.KeyedMemory;
import weft.device.tcp.wire.TcpPairError;
import weft.device.tcp.wire.Termination;

/** Registered memory. Its key and its address are both random, so a peer learns and can guess nothing. */
public final class TcpRegion extends KeyedMemory implements MemoryRegion {
    private static final int CLOSED = Integer.MIN_VALUE;

    private final Consumer<TcpRegion> onClosed;

    /** The remote accesses in progress, and the {@link #CLOSED} bit. */
    private final AtomicInteger users = new AtomicInteger();

    TcpRegion(MemorySegment segment, int key, long address, Set<Access> access, Consumer<TcpRegion> onClosed) {
        super(segment, address, key, rights(access));
        this.onClosed = onClosed;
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

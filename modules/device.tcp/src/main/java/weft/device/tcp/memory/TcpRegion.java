package weft.device.tcp.memory;

import java.lang.foreign.MemorySegment;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.device.Access;
import weft.device.MemoryRegion;
import weft.device.internal.KeyedMemory;
import weft.device.internal.PinCount;
import weft.device.tcp.wire.TcpPairError;
import weft.device.tcp.wire.Termination;

/** Registered memory. Its key and its address are both random, so a peer learns and can guess nothing. */
public final class TcpRegion extends KeyedMemory implements MemoryRegion {
    private final PinCount pins = new PinCount();
    private final Consumer<TcpRegion> onInvalid;
    private final AtomicReference<@Nullable Runnable> free;

    TcpRegion(
            MemorySegment segment,
            int key,
            long address,
            Set<Access> access,
            Consumer<TcpRegion> onInvalid,
            Runnable free) {
        super(segment, address, key, rights(access));
        this.onInvalid = onInvalid;
        this.free = new AtomicReference<>(free);
    }

    /** Pins the region, which delays {@link #close}, for one copy or one non-blocking system call. */
    public void enter(Termination ifClosed) throws TcpPairError {
        if (!pins.pin()) {
            leave();
            throw ifClosed.found();
        }
    }

    public void leave() {
        pins.unpin();
    }

    @Override
    public void invalidate() {
        if (pins.close()) {
            onInvalid.accept(this);
        }
    }

    @Override
    public void close() {
        invalidate();
        Runnable once = free.getAndSet(null);
        if (once != null) {
            once.run();
        }
    }
}

package weft.provider.o2ib.node;

import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import weft.device.Host;
import weft.fabric.FabricException;
import weft.provider.o2ib.connection.O2ibEnvironment;
import weft.provider.o2ib.wire.LNetHeader;
import weft.provider.o2ib.wire.O2ibMessage;

/** A node's pending PUTs and GETs, and the deadline of those that wait for a connection or an answer. */
final class LNetOperations {
    private static final int INDEX_BITS = 24;
    private static final int TICKS_PER_TIMEOUT = 8;

    private final O2ibEnvironment env;
    private final List<LNetOperation> all = new ArrayList<>();
    private final ArrayDeque<LNetOperation> unused = new ArrayDeque<>();
    private final long stamp;
    private final long timeoutNanos;
    private long begun;
    private Host.@Nullable Timer timer;

    LNetOperations(O2ibEnvironment env, long stamp) {
        this.env = env;
        this.stamp = stamp;
        this.timeoutNanos = env.tunables().timeoutNanos();
    }

    LNetOperation begin(RemoteNode peer, MemorySegment buffer, long offset, int length) {
        if (unused.isEmpty()) {
            all.add(new LNetOperation(this, all.size()));
            unused.add(all.getLast());
        }
        LNetOperation operation = unused.removeLast().buffer(buffer, offset, length);
        operation.peer = peer;
        operation.handle = ++begun << INDEX_BITS | operation.index;
        operation.header.to(peer.nid(), LNetHeader.LUSTRE_PID).handle(stamp, operation.handle);
        operation.timed = false;
        watch();
        return operation;
    }

    void recycle(LNetOperation operation) {
        Objects.requireNonNull(operation.peer).onOperationOver(operation);
        operation.peer = null;
        operation.sentOn = null;
        unused.add(operation);
    }

    /** Returns the operation that an ACK or REPLY from this peer answers, or null if none is waiting for it. */
    @Nullable
    LNetOperation answeredBy(O2ibMessage answer, RemoteNode from) {
        int index = (int) (answer.handleObject() & ((1 << INDEX_BITS) - 1));
        LNetOperation operation = index < all.size() ? all.get(index) : null;
        if (operation == null || !from.equals(operation.peer) || operation.sentOn == null) {
            return null;
        }
        boolean named = answer.handleOwner() == stamp && answer.handleObject() == operation.handle;
        return named && operation.awaits(answer.kind()) ? operation : null;
    }

    void failEach(Predicate<LNetOperation> which, FabricException cause) {
        for (int i = 0; i < all.size(); i++) {
            if (all.get(i).peer != null && which.test(all.get(i))) {
                all.get(i).fail(cause);
            }
        }
    }

    void forEachBuffer(Consumer<MemorySegment> action) {
        all.forEach(operation -> action.accept(operation.segment));
    }

    void close(FabricException cause) {
        failEach(_ -> true, cause);
        if (timer != null) {
            timer.cancel();
        }
    }

    private void watch() {
        if (timer == null) {
            timer = env.after(timeoutNanos / TICKS_PER_TIMEOUT, this::tick);
        }
    }

    private void tick() {
        env.queue().progress(); // If this process was paused, the answers may be waiting unpolled.
        long now = env.host().nanoTime();
        for (int i = 0; i < all.size(); i++) {
            LNetOperation operation = all.get(i);
            if (!operation.timed || operation.isInTransfer()) {
                operation.timed = true;
                operation.waitingSince = now;
            } else if (operation.peer != null && now - operation.waitingSince >= timeoutNanos) {
                operation.fail(operation.peer.timedOut(operation, timeoutNanos));
            }
        }
        timer = null;
        if (unused.size() < all.size()) {
            watch();
        }
    }
}

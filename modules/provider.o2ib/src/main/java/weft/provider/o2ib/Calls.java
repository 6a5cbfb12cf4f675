package weft.provider.o2ib;

import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import weft.device.Host;
import weft.fabric.FabricException;

/** A node's pending PUTs and GETs, and the deadline of those that wait for a connection or an answer. */
final class Calls {
    private static final int INDEX_BITS = 24;
    private static final int TICKS_PER_TIMEOUT = 8;

    private final Site site;
    private final List<Call> all = new ArrayList<>();
    private final ArrayDeque<Call> unused = new ArrayDeque<>();
    private long begun;
    private Host.@Nullable Timer timer;

    Calls(Site site) {
        this.site = site;
    }

    Call begin(Peer peer) {
        if (unused.isEmpty()) {
            all.add(new Call(this, all.size()));
            unused.add(all.getLast());
        }
        Call call = unused.removeLast();
        call.peer = peer;
        call.handle = ++begun << INDEX_BITS | call.index;
        call.timed = false;
        watch();
        return call;
    }

    void recycle(Call call) {
        Objects.requireNonNull(call.peer).onCallOver(call);
        call.peer = null;
        call.conversation = null;
        unused.add(call);
    }

    /** The call that an ACK or REPLY from this peer answers, or null if it is no longer waiting. */
    @Nullable
    Call answeredBy(Message answer, Peer from) {
        int index = (int) (answer.handleObject() & ((1 << INDEX_BITS) - 1));
        Call call = index < all.size() ? all.get(index) : null;
        if (call == null || !from.equals(call.peer) || call.conversation == null) {
            return null;
        }
        return call.handle == answer.handleObject() && call.awaits(answer.kind()) ? call : null;
    }

    void failEach(Predicate<Call> which, FabricException cause) {
        for (int i = 0; i < all.size(); i++) {
            if (all.get(i).peer != null && which.test(all.get(i))) {
                all.get(i).fail(cause);
            }
        }
    }

    boolean any(Predicate<MemorySegment> buffer) {
        return all.stream().anyMatch(call -> buffer.test(call.segment));
    }

    void close(FabricException cause) {
        failEach(_ -> true, cause);
        if (timer != null) {
            timer.cancel();
        }
    }

    private void watch() {
        if (timer == null) {
            timer = site.after(site.tuning().timeoutNanos() / TICKS_PER_TIMEOUT, this::tick);
        }
    }

    private void tick() {
        site.queue().progress(); // If this process was the one that stood still, the answers are here.
        long now = site.host().nanoTime();
        for (int i = 0; i < all.size(); i++) {
            Call call = all.get(i);
            if (!call.timed || call.isInTransfer()) {
                call.timed = true;
                call.waitingSince = now;
            } else if (call.peer != null
                    && now - call.waitingSince >= site.tuning().timeoutNanos()) {
                call.fail(call.peer.timedOut(call, site.tuning().timeoutNanos()));
            }
        }
        timer = null;
        if (unused.size() < all.size()) {
            watch();
        }
    }
}

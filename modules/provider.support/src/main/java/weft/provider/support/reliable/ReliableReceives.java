package weft.provider.support.reliable;

import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import weft.device.BadBufferException;
import weft.device.DeviceException;
import weft.device.ReliablePair;
import weft.fabric.CompletionKind;
import weft.fabric.FabricException;
import weft.provider.support.link.Session;
import weft.provider.support.progress.Operation;
import weft.provider.support.progress.OperationQueue;

/** The receive queue of {@link ReliableMessages}. It takes a closing peer's last messages into {@link HeldMessages}. */
final class ReliableReceives {
    private final Session session;
    private final ReliablePair pair;
    private final OperationQueue receives;
    private final ReliableBuffers memory;
    private final HeldMessages held = new HeldMessages(HeldMessages.CONNECTION_BYTES);
    // Messages that the device has placed in the oldest receives, and that wait for a copy out of staging memory.
    private final Queue<Arrival> arrivals = new ArrayDeque<>(0);
    // Takes a closing peer's message. It is posted only while the program has no receive posted.
    private @Nullable Operation standIn;
    private boolean standInPosted;
    private boolean lostOne;

    private record Arrival(CompletionKind kind, int length, int value) {}

    ReliableReceives(Session session, ReliablePair pair, ReliableBuffers memory) {
        this.session = session;
        this.pair = pair;
        this.receives = session.receives();
        this.memory = memory;
    }

    void onPeerClosing(int longest) {
        if (standIn == null && longest >= 0 && held.hasRoom(longest)) {
            standIn = new Operation();
            standIn.set(Operation.Type.RECEIVE, MemorySegment.ofArray(new byte[longest]), 0, longest, 0);
        }
    }

    /** Posts the waiting receives as far as there is room, and returns whether it posted any. */
    boolean postWaiting() throws DeviceException {
        if (standInPosted) {
            return false;
        }
        boolean posted = false;
        for (Operation next = receives.next(); next != null && post(next); next = receives.next()) {
            receives.start();
            posted = true;
        }
        if (standIn != null && receives.isEmpty() && held.hasRoom(standIn.length)) {
            standInPosted = post(standIn);
        }
        return posted || standInPosted;
    }

    private boolean post(Operation receive) throws DeviceException {
        return memory.prepare(receive, false)
                && pair.receive(0, memory.segment(receive), memory.offset(receive), receive.length, memory.key());
    }

    /** Returns false if a message met a freed buffer. No later message is then delivered. */
    boolean onArrived(CompletionKind kind, int length, int value) {
        if (standInPosted) {
            Operation used = Objects.requireNonNull(standIn);
            held.add(
                    kind,
                    length,
                    value,
                    session.endpointId(),
                    memory.segment(used).asSlice(memory.offset(used)));
            memory.finish(used, 0);
            used.done = 0;
            standInPosted = false;
        } else if (!arrivals.isEmpty() || !complete(kind, length, value)) {
            arrivals.add(new Arrival(kind, length, value));
        }
        if (standIn != null || receives.next() != null) {
            session.wake();
        }
        return !lostOne;
    }

    /** Goes on with the copies that were cut short. Returns as {@link #onArrived}. */
    boolean completeArrivals() {
        for (Arrival next = arrivals.peek();
                next != null && complete(next.kind(), next.length(), next.value());
                next = arrivals.peek()) {
            arrivals.remove();
        }
        return !lostOne;
    }

    private boolean complete(CompletionKind kind, int length, int value) {
        try {
            if (lostOne || !memory.finish(receives.head(), kind == CompletionKind.RECEIVED ? length : 0)) {
                return false;
            }
        } catch (BadBufferException _) {
            lostOne = true;
            return false;
        }
        HeldMessages.complete(receives, kind, length, value);
        return true;
    }

    /** Gives the held messages to the program's receives. This also works once the queue pair is closed. */
    void passOnHeld() {
        try {
            held.passTo(receives);
        } catch (FabricException e) {
            session.fail(e);
        }
    }

    void stopSlicing() {
        memory.stopSlicing();
    }

    void close() {
        memory.close();
    }
}

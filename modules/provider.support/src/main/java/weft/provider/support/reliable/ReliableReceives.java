package weft.provider.support.reliable;

import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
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
    // Stands in for the program's receive. It is posted only when none of those is.
    private @Nullable Operation standIn;
    private boolean standInPosted;
    private boolean lostOne;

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

    /** Returns false if the message met a freed buffer. No later one then takes its place. */
    boolean onArrived(CompletionKind kind, int length, int value) {
        int bytes = kind == CompletionKind.RECEIVED ? length : 0;
        if (standInPosted) {
            Operation used = Objects.requireNonNull(standIn);
            memory.finish(used, bytes);
            used.done = 0;
            standInPosted = false;
            held.add(kind, length, value, session.endpointId(), used.segment);
        } else if (lostOne || !memory.finish(receives.head(), bytes)) {
            lostOne = true;
            return false;
        } else {
            HeldMessages.complete(receives, kind, length, value);
        }
        if (standIn != null || receives.next() != null) {
            session.wake();
        }
        return true;
    }

    /** Gives the held messages to the program's receives. Works after the pair has gone too. */
    void passOnHeld() {
        try {
            held.passTo(receives);
        } catch (FabricException e) {
            session.fail(e);
        }
    }

    void close() {
        memory.close();
    }
}

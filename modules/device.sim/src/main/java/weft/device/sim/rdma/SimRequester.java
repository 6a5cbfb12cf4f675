package weft.device.sim.rdma;

import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;
import org.jspecify.annotations.Nullable;
import weft.device.PathOptions;
import weft.device.Post;
import weft.device.Status;
import weft.device.internal.WorkRequestPair.Kind;
import weft.device.sim.world.SimHazard;
import weft.device.sim.world.SimNetwork;
import weft.device.sim.world.SimWorld;

/** The sending half of a reliable queue pair: transmission in order, retries, and the wait for answers. */
final class SimRequester {
    /** How long each try waits for a silent peer. */
    private static final long TIME_OUT = SimWorld.SECOND;

    private static final long NOT_READY_PAUSE = SimWorld.MILLISECOND;

    private final SimReliablePair pair;
    private final SimWorld world;
    private final Queue<SimWorkRequest> unsent = new ArrayDeque<>();
    private final Queue<SimWorkRequest> unanswered = new ArrayDeque<>();
    private SimWorld.@Nullable Event nextTry;
    private long lastAnswerAt;
    private long lastTakenAt;
    private long silentSince = -1;
    private int notReadyTries;
    private int fetchesInFlight;
    private boolean halted;

    SimRequester(SimReliablePair pair) {
        this.pair = pair;
        this.world = pair.world;
    }

    void add(SimWorkRequest work) {
        work.dueAt = world.now() + pair.machine.network.latency() + work.buffer.length() / 8;
        unsent.add(work);
        if (unsent.size() == 1) {
            tryAt(work.dueAt);
        }
    }

    private void tryAt(long time) {
        cancelTry();
        nextTry = world.at(time, this::transmit);
    }

    private void cancelTry() {
        if (nextTry != null) {
            nextTry.cancel();
        }
    }

    void transmitWhatIsDue() {
        for (SimWorkRequest tried = null; !unsent.isEmpty() && !unsent.element().equals(tried); ) {
            tried = unsent.element();
            if (tried.dueAt <= world.now()) {
                transmit();
            }
        }
    }

    /** Tries to make the oldest unsent operation take effect. */
    private void transmit() {
        SimWorkRequest work = unsent.peek();
        if (work == null || halted || !pair.working()) {
            return;
        }
        if (world.strikes(SimHazard.BROKEN_PAIRS, 150)) {
            pair.breakDown(Status.DEVICE_FAILED, "the simulated adapter failed");
            return;
        }
        MemorySegment local = work.kind.fetches() ? pair.domain.local(work.buffer, true) : pair.source(work);
        SimReliablePair peer = reachablePeer();
        if (work.buffer.length() > pair.domain.device.limits().message()) {
            sent(work, Status.LOCAL_LENGTH);
        } else if (local == null) {
            sent(work, Status.LOCAL_PROTECTION);
        } else if (peer == null) {
            onSilence(work);
        } else {
            silentSince = -1;
            offer(work, local, peer);
        }
    }

    private void offer(SimWorkRequest work, MemorySegment local, SimReliablePair peer) {
        boolean needsReceive = work.kind == Kind.SEND || work.has(Post.IMMEDIATE);
        boolean retriesForEver = pair.options().notReadyRetries() == PathOptions.FOR_EVER;
        // An adapter's request would overtake a read, so it is fenced, as the verbs device does it.
        boolean fenced = pair.machine.model.hardware() && work.kind != Kind.READ && fetchesInFlight > 0;
        if (fenced
                || (work.kind.fetches()
                        && fetchesInFlight >= Math.max(1, pair.options().readsIssued()))) {
            tryAt(Math.max(lastAnswerAt, world.now() + SimNetwork.backOff(world.now() - work.dueAt)));
        } else if (work.kind.fetches()
                && (fetchesInFlight >= peer.options().readsServed()
                        || pair.options().readsIssued() == 0)) {
            sent(work, Status.REMOTE_INVALID);
        } else if (!peer.admit()) {
            tryAt(world.now() + TIME_OUT);
        } else if (needsReceive
                && (!peer.receives.ready() || (retriesForEver && world.strikes(SimHazard.RECEIVER_NOT_READY, 8)))) {
            world.log(() -> peer + " is not ready for " + work);
            if (retriesForEver) {
                tryAt(world.now() + SimNetwork.backOff(world.now() - Math.max(work.dueAt, lastTakenAt)));
            } else if (notReadyTries++ < pair.options().notReadyRetries()) {
                tryAt(world.now() + NOT_READY_PAUSE);
            } else {
                sent(work, Status.RECEIVER_NOT_READY);
            }
        } else {
            world.log(() -> peer + " takes " + work);
            lastTakenAt = world.now();
            work.answerLost = world.strikes(SimHazard.LOST_ACKNOWLEDGEMENTS, 8);
            work.responder = peer.machine;
            sent(work, peer.perform(work, local));
        }
    }

    private void onSilence(SimWorkRequest work) {
        if (silentSince < 0) {
            silentSince = world.now();
            world.log(() -> pair + " gets no answer to " + work);
        }
        if (retriesExhausted(silentSince)) {
            sent(work, Status.PEER_GONE);
        } else {
            tryAt(world.now() + SimNetwork.backOff(world.now() - silentSince));
        }
    }

    private boolean retriesExhausted(long since) {
        return world.now() - since >= (pair.options().retries() + 1) * TIME_OUT;
    }

    private @Nullable SimReliablePair reachablePeer() {
        SimReliablePair peer = pair.peer();
        return peer != null && peer.working() && pair.machine.network.passes(pair.machine, peer.machine) ? peer : null;
    }

    private void sent(SimWorkRequest work, @Nullable Status failure) {
        unsent.remove();
        notReadyTries = 0;
        halted = failure != null;
        fetchesInFlight += work.kind.fetches() ? 1 : 0;
        work.failure = failure;
        long repeat = work.answerLost ? world.upTo(20 * SimWorld.MILLISECOND) : 0;
        lastAnswerAt = Math.max(lastAnswerAt, world.now() + pair.machine.network.latency() + repeat);
        work.dueAt = lastAnswerAt;
        unanswered.add(work);
        if (unanswered.size() == 1) {
            world.at(work.dueAt, this::onAnswer);
        }
        cancelTry();
        if (!unsent.isEmpty()) {
            tryAt(unsent.element().dueAt);
        }
    }

    private void onAnswer() {
        while (pair.working() && !unanswered.isEmpty()) {
            SimWorkRequest work = unanswered.element();
            if (work.dueAt > world.now()) {
                world.at(work.dueAt, this::onAnswer);
                return;
            }
            boolean cutOff = work.responder != null && !pair.machine.network.passes(work.responder, pair.machine);
            work.answerLost |= cutOff;
            if (work.answerLost && reachablePeer() == null) {
                if (!retriesExhausted(work.dueAt)) {
                    world.after(SimNetwork.backOff(world.now() - work.dueAt), this::onAnswer);
                    return;
                }
                work.failure = Status.PEER_GONE;
            }
            unanswered.remove();
            pair.finish(work.kind.fetches() ? place(work) : work.failure);
        }
    }

    private @Nullable Status place(SimWorkRequest work) {
        fetchesInFlight--;
        if (work.failure != null || work.buffer.length() == 0) {
            return work.failure;
        }
        MemorySegment target = pair.domain.local(work.buffer, true);
        if (target == null) {
            return Status.LOCAL_PROTECTION;
        }
        target.copyFrom(Objects.requireNonNull(work.carried));
        return null;
    }

    long nanosToLastAnswer() {
        return Math.max(0, lastAnswerAt - world.now()) + 1;
    }

    void stop() {
        halted = true;
        cancelTry();
    }
}

package weft.provider.support.reliable;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weft.device.Adapter;
import weft.device.BadBufferException;
import weft.device.DeviceException;
import weft.device.ProtectionDomain;
import weft.device.ReliablePair;
import weft.device.SharedReceiveQueue;
import weft.device.Status;
import weft.fabric.CompletionKind;
import weft.fabric.ConnectionInfo;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.fabric.SharedReceives;
import weft.provider.support.common.BufferChecks;
import weft.provider.support.common.Failures;
import weft.provider.support.common.OversizedMessage;
import weft.provider.support.link.Protocol;
import weft.provider.support.link.ProtocolContext;
import weft.provider.support.link.Session;
import weft.provider.support.progress.ProgressQueue;
import weft.provider.support.progress.QueueMember;

/**
 * {@link SharedReceives} for {@link ReliableMessages}. A receive waits here until it is handed to the shared receive
 * queue of an adapter in use. Hardware cannot give it back, so each device of the fabric gets only its share.
 *
 * <p>When a peer is closing and the program has no receive for it, its queue pair leaves the shared queue, on devices
 * that allow it. All its remaining messages then pass through a stand-in receive of its own into {@link HeldMessages}, so
 * they stay in order and no other sender is affected.
 */
public final class ReceivePool implements SharedReceives {

    private static final int DRAIN_ROUNDS = 4096;
    private static final int MOST_HELD_BYTES = 16 << 20;
    private static final int STAND_IN_ID = Integer.MAX_VALUE;

    private final ProtocolContext fabric;
    private final ProgressQueue queue;
    private final int depth;
    private final int devices;
    private final Membership membership = new Membership();
    private final List<PooledReceive> all = new ArrayList<>();
    private final ArrayDeque<PooledReceive> spare = new ArrayDeque<>();
    private final ArrayDeque<PooledReceive> waiting = new ArrayDeque<>();
    private final List<Share> shares = new ArrayList<>();
    private final Set<Session> users = new LinkedHashSet<>();
    private final Set<Runnable> retired = new LinkedHashSet<>();
    private final Map<Long, StandIn> standIns = new LinkedHashMap<>();
    private final HeldMessages taken = new HeldMessages(MOST_HELD_BYTES);
    // Messages that the devices have placed, and that wait for a copy out of staging memory, their own or an earlier
    // one.
    private final ArrayDeque<Arrival> arrivals = new ArrayDeque<>();
    private final SlicedCopy copy;
    // The total length of the stand-ins. The held messages leave room for all of them to be filled.
    private int standInBytes;
    private boolean closing;
    private boolean closed;

    private record Arrival(PooledReceive receive, CompletionKind kind, int length, int value, long source) {}

    private ReceivePool(ProtocolContext fabric, ProgressQueue queue, int depth) {
        this.fabric = fabric;
        this.queue = queue;
        this.depth = depth;
        this.copy = new SlicedCopy(queue, () -> queue.schedule(membership));
        this.devices = fabric.addresses().devices().all().size();
    }

    /** See {@link Protocol#createSharedReceives}. */
    public static SharedReceives create(ProtocolContext fabric, ProgressQueue queue, int depth) throws FabricException {
        if (depth < 1 || depth > 1 << 20) {
            throw new IllegalArgumentException("a pool holds 1 to " + (1 << 20) + " receives, not " + depth);
        }
        ReceivePool pool = new ReceivePool(fabric, queue, depth);
        queue.locked(() -> queue.attach(pool.membership));
        return pool;
    }

    public static ReceivePool of(SharedReceives given, ProgressQueue queue) {
        if (given instanceof ReceivePool pool && pool.queue.equals(queue)) {
            return pool;
        }
        throw new IllegalArgumentException("an endpoint must use the completion queue of its shared receives");
    }

    @Override
    public boolean receive(MemorySegment target, long offset, int length, long context) {
        BufferChecks.target(fabric.host(), target, offset, length);
        queue.enter();
        try {
            if (pending() == depth || !queue.reserve(pending())) {
                return false;
            }
            if (closed) {
                queue.sink().addFailure(context, -1, closedHere());
                return true;
            }
            if (spare.isEmpty()) {
                all.add(new PooledReceive(all.size()));
                spare.add(all.getLast());
            }
            PooledReceive receive = spare.removeLast();
            receive.set(target, offset, length, context);
            waiting.add(receive);
            queue.schedule(membership);
            return true;
        } finally {
            queue.exit();
        }
    }

    @Override
    public void close() {
        queue.locked(() -> {
            for (Session user : List.copyOf(users)) {
                user.fail(Reason.CLOSED, "its shared receives have been closed");
            }
            membership.close();
        });
    }

    Share on(Adapter adapter) throws IOException {
        if (closing) {
            throw closedHere();
        }
        for (Share share : shares) {
            if (share.adapter.equals(adapter)) {
                return share;
            }
        }
        int entries = Math.min(depth, adapter.limits().queueDepth());
        ProtectionDomain domain = fabric.regions().domain(adapter);
        shares.add(new Share(adapter, domain.createSharedReceiveQueue(queue.workQueue(adapter), entries)));
        queue.schedule(membership);
        return shares.getLast();
    }

    private int pending() {
        return all.size() - spare.size();
    }

    private void handOut() {
        completeArrivals();
        passOnTaken();
        int quota = Math.max(1, pending() / Math.max(devices, shares.size()));
        for (boolean moved = true; moved; ) {
            moved = false;
            for (int i = 0; i < shares.size() && !waiting.isEmpty(); i++) {
                moved |= shares.get(i).held < quota && shares.get(i).takeNext();
            }
        }
        if (!standIns.isEmpty()) {
            standIns.values().forEach(StandIn::post);
        }
    }

    private void completeArrivals() {
        while (!arrivals.isEmpty()) {
            Arrival next = arrivals.removeFirst();
            try {
                if (!complete(next.receive(), next.kind(), next.length(), next.value(), next.source())) {
                    arrivals.addFirst(next);
                    return;
                }
            } catch (BadBufferException e) {
                failReceive(next.receive(), next.source(), Failures.badBuffer(e));
            }
        }
    }

    /** Returns false if the copy is unfinished. */
    private boolean complete(PooledReceive receive, CompletionKind kind, int length, int value, long source) {
        if (kind == CompletionKind.RECEIVED && !receive.unstage(copy, length)) {
            return false;
        }
        queue.sink().add(kind, receive.context, length, value, source);
        recycle(receive);
        return true;
    }

    private void passOnTaken() {
        while (!taken.isEmpty() && arrivals.isEmpty()) {
            PooledReceive receive = oldestUnused();
            if (receive == null) {
                return;
            }
            deliver(taken.remove(), receive);
        }
    }

    private @Nullable PooledReceive oldestUnused() {
        for (Share share : shares) {
            long id = share.device.withdraw();
            if (id >= 0) {
                share.held--;
                return all.get((int) id);
            }
        }
        return waiting.poll();
    }

    private void deliver(HeldMessages.Message message, PooledReceive receive) {
        try {
            receive.fill(message.bytes());
            queue.sink().add(message.kind(), receive.context, message.length(), message.value(), message.source());
            recycle(receive);
        } catch (FabricException e) {
            failReceive(receive, message.source(), e);
        }
    }

    /** Fails a receive and its message's sender, whose later messages must not be delivered past the gap. */
    private void failReceive(PooledReceive receive, long source, FabricException cause) {
        queue.sink().addFailure(receive.context, source, cause);
        recycle(receive);
        arrivals.removeIf(later -> later.source() == source && waiting.add(later.receive()));
        taken.dropFrom(source);
        StandIn standIn = standIns.get(source);
        if (standIn != null) {
            standIn.discards = true;
        }
        for (Session user : List.copyOf(users)) {
            if (user.endpointId() == source) {
                user.fail(cause);
            }
        }
    }

    private void recycle(PooledReceive receive) {
        receive.finish();
        spare.add(receive);
        if (!waiting.isEmpty()) {
            queue.schedule(membership);
        }
    }

    private void release() {
        closed = true;
        copy.stopSlicing();
        completeArrivals();
        List.copyOf(retired).forEach(this::destroy);
        shares.forEach(share -> share.device.close());
        waiting.clear();
        for (PooledReceive receive : all) {
            if (receive.pending) {
                queue.sink().addFailure(receive.context, -1, closedHere());
                recycle(receive);
            }
            receive.freeStaging();
        }
        queue.detach(membership);
    }

    private void destroy(Runnable pair) {
        if (retired.remove(pair)) {
            pair.run();
        }
    }

    private static FabricException closedHere() {
        return new FabricException(Reason.CLOSED, "the shared receives have been closed");
    }

    /** The pool's shared receive queue on one adapter. */
    final class Share {
        private final Adapter adapter;
        private final SharedReceiveQueue device;
        private int held;

        private Share(Adapter adapter, SharedReceiveQueue device) {
            this.adapter = adapter;
            this.device = device;
        }

        SharedReceiveQueue device() {
            return device;
        }

        void join(Session user) {
            users.add(user);
        }

        /** Takes the last messages of a user's peer without the program's receives, if they are short enough. */
        void onPeerClosing(Session user, ReliablePair pair, int longest) {
            if (longest >= 0 && longest <= MOST_HELD_BYTES && device.allowsOwnReceives() && users.contains(user)) {
                standIns.putIfAbsent(user.endpointId(), new StandIn(this, user, pair, longest));
                queue.schedule(membership);
            }
        }

        /** Closes a queue pair after a last poll. The device keeps a receive that the pair has taken and not reported. */
        void leave(Session user, ReliablePair pair, Runnable afterwards) {
            users.remove(user);
            pair.fail();
            Runnable destruction = () -> {
                pair.close();
                StandIn standIn = standIns.remove(user.endpointId());
                if (standIn != null) {
                    standIn.free();
                    queue.schedule(membership);
                }
                afterwards.run();
            };
            retired.add(destruction);
            queue.schedule(membership);
            queue.after(0, () -> {
                for (int round = 0; round < DRAIN_ROUNDS && queue.progress() > 0; round++) {}
                destroy(destruction);
            });
        }

        /** Returns false if the receive's buffer has been freed. */
        boolean complete(long id, CompletionKind kind, int length, int value, long source) {
            if (id == STAND_IN_ID) {
                Objects.requireNonNull(standIns.get(source)).complete(kind, length, value);
                return true;
            }
            PooledReceive receive = all.get((int) id);
            try {
                if (!arrivals.isEmpty() || !ReceivePool.this.complete(receive, kind, length, value, source)) {
                    arrivals.add(new Arrival(receive, kind, length, value, source));
                }
            } catch (BadBufferException _) {
                fail(id, Status.LOCAL_PROTECTION, source);
                return false;
            }
            held--;
            if (!standIns.isEmpty()) {
                queue.schedule(membership);
            }
            return true;
        }

        int room(long id) {
            return id == STAND_IN_ID ? OversizedMessage.UNKNOWN : all.get((int) id).length;
        }

        void fail(long id, Status status, long source) {
            if (id == STAND_IN_ID) {
                return;
            }
            PooledReceive receive = all.get((int) id);
            held--;
            if (status == Status.LOCAL_LENGTH || status == Status.LOCAL_PROTECTION) {
                String why = "cannot receive: "
                        + (status == Status.LOCAL_LENGTH
                                ? new OversizedMessage(OversizedMessage.UNKNOWN, receive.length).forReceiver()
                                : status.description());
                queue.sink().addFailure(receive.context, source, new FabricException(Failures.reason(status), why));
                recycle(receive);
            } else {
                waiting.addFirst(receive); // The receive belongs to the pool, and outlives one connection.
                queue.schedule(membership);
            }
        }

        private boolean takeNext() {
            PooledReceive receive = waiting.getFirst();
            try {
                if (!receive.postTo(device, adapter, fabric.regions())) {
                    return false;
                }
                held++;
            } catch (DeviceException e) {
                queue.sink().addFailure(receive.context, -1, Failures.cannot("post a shared receive", e));
                recycle(receive);
            }
            waiting.removeFirst();
            return true;
        }
    }

    /** The receive of one queue pair whose peer is closing. It is as long as the longest message that the peer has left. */
    private final class StandIn {
        private final Share share;
        private final Session user;
        private final ReliablePair pair;
        private final int longest;
        private final PooledReceive receive = new PooledReceive(STAND_IN_ID);
        private boolean posted;
        private boolean discards;

        StandIn(Share share, Session user, ReliablePair pair, int longest) {
            this.share = share;
            this.user = user;
            this.pair = pair;
            this.longest = longest;
        }

        void post() {
            if (posted || !users.contains(user) || !(receive.pending || allocate()) || !taken.hasRoom(standInBytes)) {
                return;
            }
            try {
                posted = receive.postTo(pair, share.adapter, fabric.regions());
                pair.flush();
            } catch (DeviceException _) {
                // Without registered memory the pair stays on the shared queue, and the close waits for the program.
            }
        }

        private boolean allocate() {
            if (share.held > 0 || !taken.hasRoom(standInBytes + longest)) {
                return false;
            }
            receive.set(MemorySegment.ofArray(new byte[longest]), 0, longest, 0);
            standInBytes += longest;
            return true;
        }

        void complete(CompletionKind kind, int length, int value) {
            posted = false;
            if (!discards) {
                taken.add(kind, length, value, user.endpointId(), receive.target());
            }
            queue.schedule(membership);
        }

        void free() {
            standInBytes -= receive.length;
            receive.freeStaging();
        }
    }

    /** Closing the queue lets the endpoints finish before the pool goes. */
    private final class Membership extends QueueMember {
        @Override
        protected void pump() {
            if (closed) {
                return;
            }
            if (closing && users.isEmpty()) {
                release();
            } else {
                handOut();
            }
        }

        @Override
        public void list(List<ConnectionInfo> lines) {}

        @Override
        public void close() {
            queue.locked(() -> {
                closing = true;
                queue.schedule(this);
            });
        }

        @Override
        public void giveUp(Reason reason, String why) {
            ReceivePool.this.close();
        }

        @Override
        public void forEachBuffer(Consumer<MemorySegment> action) {
            queue.locked(() -> all.forEach(receive -> receive.forEachBuffer(action)));
        }
    }
}

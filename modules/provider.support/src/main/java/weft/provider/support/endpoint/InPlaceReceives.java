package weft.provider.support.endpoint;

import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;
import weft.fabric.CompletionKind;
import weft.fabric.Endpoint;
import weft.fabric.FabricException;
import weft.fabric.MessageHandler;
import weft.provider.support.progress.CompletionSink;
import weft.provider.support.progress.MessageSource;
import weft.provider.support.progress.Operation;
import weft.provider.support.progress.OperationQueue;
import weft.provider.support.progress.ProgressQueue;
import weft.provider.support.ring.RingMessages;

/**
 * Hands an endpoint's messages to a handler. A message that is one frame of a ring stays there. Any other arrives in a
 * receive that this class posts, and so does the end. Guarded by the queue's lock.
 */
final class InPlaceReceives extends MessageSource implements CompletionSink {
    // Without a ring, the receives of one endpoint hold about this much.
    private static final int POSTED_BYTES = 64 * 1024;
    private static final int FEWEST_POSTED = 2;
    private static final int MOST_POSTED = 32;

    private final EndpointLifecycle lifecycle;
    private final Endpoint endpoint;
    private final ProgressQueue queue;
    private final OperationQueue receives;
    private final int longest;
    private final int slotsWanted;

    private final ArrayDeque<Slot> posted = new ArrayDeque<>(0);
    private final ArrayDeque<Slot> arrived = new ArrayDeque<>(0);
    private final ArrayDeque<Slot> spare = new ArrayDeque<>(0);
    private int slotsInUse;

    private @Nullable RingMessages ring;

    private boolean showing;
    private boolean ended;

    private static final class Slot {
        final MemorySegment memory;
        final MemorySegment view;
        CompletionKind kind = CompletionKind.RECEIVED;
        int length;
        int value;

        Slot(int bytes) {
            memory = MemorySegment.ofArray(new long[Math.ceilDiv(bytes, Long.BYTES)]);
            view = memory.asReadOnly();
        }
    }

    InPlaceReceives(EndpointLifecycle lifecycle, Endpoint endpoint, int longest) {
        this.lifecycle = lifecycle;
        this.endpoint = endpoint;
        this.queue = lifecycle.queue();
        this.receives = lifecycle.receives();
        this.longest = longest;
        this.slotsWanted = Math.min(Math.clamp(POSTED_BYTES / longest, FEWEST_POSTED, MOST_POSTED), receives.depth());
        receives.completeInto(this);
    }

    void useRing(RingMessages messages) {
        ring = messages;
    }

    /** Takes the news of a frame, and returns true, unless a posted receive is waiting for that frame. */
    boolean onFrame() {
        boolean direct = ring != null && receives.isEmpty();
        if (direct) {
            queue.sources().add(this);
        }
        return direct;
    }

    /** Lists the endpoint, or posts the receives that its link should fill. */
    void update() {
        if (lifecycle.phase().isClosed()) {
            queue.sources().remove(this);
            return;
        }
        if (ring == null && lifecycle.phase() != EndpointPhase.CONNECTING) {
            while (slotsInUse < slotsWanted && !ended) {
                post(longest);
            }
        }
        queue.sources().add(this);
    }

    /** If a handler is reading the ring, makes that message its last and returns true. */
    boolean stopShowing() {
        if (showing && ring != null) {
            ring.divert();
        }
        return showing;
    }

    private void post(int length) {
        Slot slot = spare.pollLast();
        if (slot == null || slot.memory.byteSize() < length) {
            slot = new Slot(length);
        }
        slotsInUse++;
        posted.add(slot);
        receives.add(Operation.Type.RECEIVE, slot.memory, 0, length, 0);
    }

    @Override
    protected boolean isReady() {
        RingMessages messages = ring;
        if (lifecycle.phase().isClosed() || showing) {
            return false;
        }
        if (messages == null || slotsInUse != 0 || ended) {
            return !arrived.isEmpty();
        }
        return messages.nextWhole(longest) >= 0 || postForTheRest(messages);
    }

    /** Posts a receive for what the ring cannot show in place, if anything. Returns false, as nothing is ready yet. */
    private boolean postForTheRest(RingMessages messages) {
        if (!messages.isEmpty() || lifecycle.phase().isOver()) {
            post(messages.isDiverted() ? longest : Math.clamp(messages.nextLength(), 0, longest));
            queue.schedule(lifecycle);
        }
        return false;
    }

    @Override
    protected boolean hasFrame() {
        RingMessages messages = ring;
        return messages != null
                && slotsInUse == 0
                && !showing
                && lifecycle.phase() == EndpointPhase.OPEN
                && messages.nextWhole(longest) >= 0;
    }

    @Override
    protected int deliver(MessageHandler handler, int limit) {
        RingMessages messages = ring;
        if (messages == null || slotsInUse != 0) {
            return deliverArrived(handler, limit);
        }
        boolean drained = false;
        showing = true;
        try {
            int count = lifecycle.phase().isClosed() ? 0 : messages.show(handler, endpoint, longest, limit, receives);
            // The device announces whatever follows a consumed frame, for as long as the connection is up.
            drained = count > 0 && count < limit && lifecycle.phase() == EndpointPhase.OPEN;
            return count;
        } finally {
            showing = false;
            if (!drained) {
                afterShowing();
            }
        }
    }

    private void afterShowing() {
        if (lifecycle.phase().isClosed()) {
            queue.schedule(lifecycle);
        } else {
            queue.sources().add(this);
        }
    }

    private int deliverArrived(MessageHandler handler, int limit) {
        int count = 0;
        try {
            for (; count < limit && !arrived.isEmpty() && !lifecycle.phase().isClosed(); count++) {
                deliver(arrived.remove(), handler);
            }
            return count;
        } finally {
            queue.sources().add(this);
        }
    }

    private void deliver(Slot slot, MessageHandler handler) {
        try {
            switch (slot.kind) {
                case RECEIVED -> handler.onMessage(endpoint, slot.view, 0, slot.length);
                case NOTIFIED -> handler.onNotified(endpoint, slot.length, slot.value);
                default -> handler.onEnd(endpoint);
            }
        } finally {
            spare.add(slot);
            slotsInUse--;
            // Any pump replaces the receives, so one is scheduled only when few are left.
            if (ring == null && 2 * posted.size() <= slotsWanted) {
                queue.schedule(lifecycle);
            }
        }
    }

    @Override
    public void add(CompletionKind kind, long context, int length, long value, long source) {
        Slot slot = posted.remove();
        if (ended || lifecycle.phase().isClosed()) {
            return;
        }
        ended = kind == CompletionKind.END;
        slot.kind = kind;
        slot.length = length;
        slot.value = (int) value;
        arrived.add(slot);
        queue.sources().add(this);
    }

    @Override
    public void addFailure(long context, long source, FabricException failure) {
        if (!ended) {
            lifecycle.onInputLost(failure);
        }
        add(CompletionKind.END, context, 0, 0, source);
    }
}

package weft.provider.support.reliable;

import java.io.IOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weft.device.Adapter;
import weft.device.DeviceException;
import weft.device.FrameRing;
import weft.device.Host;
import weft.device.Limits;
import weft.device.MemoryRegion;
import weft.device.QueuePairConfig;
import weft.device.ReliablePair;
import weft.device.Status;
import weft.device.WorkHandler;
import weft.fabric.CompletionKind;
import weft.fabric.Reason;
import weft.fabric.Region;
import weft.fabric.RemoteRegion;
import weft.fabric.SharedReceives;
import weft.provider.support.common.Failures;
import weft.provider.support.common.OversizedMessage;
import weft.provider.support.link.Link;
import weft.provider.support.link.MessageLink;
import weft.provider.support.link.Session;
import weft.provider.support.memory.Regions;
import weft.provider.support.progress.OperationQueue;
import weft.provider.support.ring.RingMessages;

/**
 * The data path of a {@link MessageLink} whose operations are a reliable queue pair's own, with no header. Its owner
 * connects the {@link #pair}, calls {@link #start}, and passes on the link's calls. Every method needs the queue's lock.
 *
 * <p>An error of the queue pair fails the session. A peer that closes in order causes such an error too, so if the error
 * says only that the peer has gone, the owner first gets a few seconds to receive the peer's disconnect message.
 */
public final class ReliableMessages implements WorkHandler {
    private static final int SMALLEST_DEPTH = 16;
    private static final int SCARCE_DEPTH = 63;
    private static final int INLINE = 256;
    private static final long DISCONNECT_WAIT_NANOS = 3_000_000_000L;

    private final Session session;
    private final Adapter adapter;
    private final ReceivePool.@Nullable Share shared;
    private final ReliablePair pair;
    private final boolean offersFrames;
    private final ReliableSends sends;
    private final ReliableReceives receives;
    private @Nullable RingMessages ring;
    private @Nullable RingReceives ringReceives;
    private long taken;
    private @Nullable OversizedMessage oversized;
    private boolean up;

    private boolean confirming;
    private boolean released;
    private @Nullable PairError error;

    private record PairError(Status status, String detail, boolean certain, Host.Timer timer) {}

    /** Creates the queue pair, not yet connected, in the fabric's domain on an adapter. */
    public ReliableMessages(Session session, Adapter adapter) throws IOException {
        this.session = session;
        this.adapter = adapter;
        Regions regions = session.regions();
        Limits limits = adapter.limits();
        ReliableBuffers receiveMemory = new ReliableBuffers(session, adapter);
        ReliableBuffers sendMemory = new ReliableBuffers(session, adapter);
        SharedReceives pool = session.options().sharedReceives();
        this.shared =
                pool == null ? null : ReceivePool.of(pool, session.queue()).on(adapter);
        int sendDepth = depth(session.sends(), adapter);
        this.pair = regions.domain(adapter)
                .createReliablePair(new QueuePairConfig(
                        session.queue().workQueue(adapter),
                        this,
                        sendDepth,
                        depth(session.receives(), adapter),
                        Math.min(INLINE, limits.inline()),
                        shared == null ? null : shared.device()));
        this.sends = new ReliableSends(pair, session.sends(), sendMemory, limits, sendDepth);
        this.receives = new ReliableReceives(session, pair, receiveMemory);
        if (shared != null) {
            shared.join(session);
        }
        this.offersFrames = shared == null && pair.offerFrames();
    }

    private static int depth(OperationQueue operations, Adapter adapter) {
        int most = adapter.isMemoryScarce() ? SCARCE_DEPTH : Integer.MAX_VALUE;
        return Math.min(
                Math.clamp(operations.depth(), SMALLEST_DEPTH, most),
                adapter.limits().queueDepth());
    }

    /** The queue pair, for its address and for connecting it. */
    public ReliablePair pair() {
        return pair;
    }

    /** What the adapter can do. */
    public Limits limits() {
        return adapter.limits();
    }

    /** Establishes the session, and lets sends go. A message that overtakes the handshake does this too. */
    public void start() {
        FrameRing frames = up ? null : pair.openFrames();
        if (frames != null) {
            ring = new RingMessages(frames);
            ringReceives = new RingReceives(session, ring);
            sends.useRing(ring);
        }
        up = true;
        session.established();
    }

    /** See {@link MessageLink#ring}. */
    public @Nullable RingMessages ring() {
        return ring;
    }

    /** See {@link Link#flush}. */
    public void flush() {
        pair.flush();
    }

    /** See {@link Link#pump}. */
    public void pump() {
        if (ringReceives != null) {
            ringReceives.pump();
        } else {
            receives.passOnHeld();
        }
        if (!released) {
            continueCopies();
        }
        if (released || error != null) {
            return;
        }
        try {
            // Until the connection is up, nobody knows whether a frame ring will fill the receives.
            boolean posted = ring == null && (up || !offersFrames) && receives.postWaiting();
            posted |= up && sends.postWaiting();
            if (posted && !released) {
                flush();
            }
        } catch (DeviceException e) {
            session.fail(e);
        }
    }

    private void continueCopies() {
        boolean received = receives.completeArrivals();
        if (!sends.completeConfirmed() || !received) {
            onError(Status.LOCAL_PROTECTION, "", true);
        }
    }

    /** Completes all that has arrived, however long it is, because the connection is ending. */
    private void finishCopies() {
        if (!released) {
            sends.stopSlicing();
            receives.stopSlicing();
            continueCopies();
        }
    }

    /** See {@link MessageLink#prefersRegions}. */
    public boolean prefersRegions() {
        return !adapter.limits().anyMemory();
    }

    /** See {@link MessageLink#expose}. */
    public RemoteRegion expose(Region region) throws DeviceException {
        MemoryRegion registered = session.regions().on(adapter, region);
        return new RemoteRegion(registered.address(), region.segment().byteSize(), registered.remoteKey());
    }

    /** Tests a connected pair with a write that the peer's program does not see. {@link #confirm} gives the result. */
    public void probe() {
        sends.postFence();
    }

    /**
     * Returns whether the peer's device has all that was posted to the pair. If not, the session is woken whenever that
     * may have changed. An orderly close waits for this and for {@link Session#sends} to be empty.
     */
    public boolean confirm() {
        confirming = error != null || !sends.confirm();
        return !confirming;
    }

    /** The greatest length that an undelivered message can have, or -1, for the peer's {@link #onPeerClosing}. */
    public int longestUndelivered() {
        return sends.longestUndelivered();
    }

    /** Takes a closing peer's last messages, within a bound, without waiting for the program's receives. */
    public void onPeerClosing(int longest) {
        if (ringReceives != null) {
            if (longest >= 0) {
                ringReceives.onPeerClosing();
            }
        } else if (shared == null) {
            receives.onPeerClosing(longest);
        } else {
            shared.onPeerClosing(session, pair, longest);
        }
    }

    /**
     * How many messages and notifications have arrived. The count wraps around. A sender on a frame ring has no use for
     * the count and does not remember its messages, so it is told the length of an oversized one instead.
     */
    public int taken() {
        OversizedMessage refused = ring == null ? null : ring.oversized();
        if (refused != null) {
            return refused.length();
        }
        return (int) taken;
    }

    /** See {@link Link#describe}. */
    public void describe(Map<String, String> details) {
        details.put("sent", Long.toString(ring != null ? session.sends().messages() : sends.messages()));
        details.put("received", Long.toString(ring != null ? session.receives().messages() : taken));
    }

    /** Takes a closing peer's {@link #taken}, which may overtake its device's last acknowledgements. Call it last. */
    public void onPeerTook(int count) {
        finishCopies();
        if (ring == null) {
            sends.onPeerTook(count);
        }
    }

    /** The message that broke the pair, or null. Its owner tells the peer, along with {@link #taken}. */
    public @Nullable OversizedMessage oversized() {
        return ring == null ? oversized : ring.oversized();
    }

    /** Fails the session because the peer took {@code count} messages, and had only {@code room} bytes for the next. */
    public void onPeerRefused(int count, int room) {
        session.drain();
        if (!session.isOver()) {
            onPeerTook(count);
            session.fail(
                    Reason.MESSAGE_TOO_LONG,
                    new OversizedMessage(ring == null ? sends.lengthAfter(count) : count, room).forSender());
        }
    }

    /** What broke the pair, as a clause, or null if it works. */
    public @Nullable String error() {
        return error == null ? null : Failures.clause(error.status(), error.detail());
    }

    /** Delivers what has completed, and fails the session if the pair's error has a known cause. Not from a pump. */
    public void drain() {
        session.drain();
        finishCopies();
        if (error != null && error.certain()) {
            fail(error.status(), error.detail());
        }
    }

    private void fail(Status status, String detail) {
        if (oversized != null) {
            session.fail(Reason.MESSAGE_TOO_LONG, oversized.forReceiver());
        } else {
            session.fail(status, detail);
        }
    }

    /** See {@link Link#release}. */
    public void release() {
        finishCopies();
        released = true;
        if (error != null) {
            error.timer().cancel();
        }
        if (shared == null) {
            pair.close();
            freeMemory();
        } else {
            shared.leave(session, pair, this::freeMemory);
        }
    }

    /** See {@link Link#discard}. */
    public void discard() {
        if (ring != null) {
            ring.frames().close();
        }
    }

    @Override
    public void onFrameArrived() {
        session.onInput();
    }

    @Override
    public void onFrameRoom() {
        session.wake();
    }

    private void freeMemory() {
        sends.close();
        receives.close();
    }

    @Override
    public void onSent(long id) {
        if (released) {
            return;
        }
        if (!sends.onSent(id)) {
            onError(Status.LOCAL_PROTECTION, "", true);
        }
        if (confirming || session.sends().next() != null) {
            session.wake();
        }
        session.sends().noteProgress();
    }

    @Override
    public void onReceived(long id, int length) {
        arrived(id, CompletionKind.RECEIVED, length, 0);
    }

    @Override
    public void onImmediate(long id, int length, int immediate, boolean written) {
        arrived(id, written ? CompletionKind.NOTIFIED : CompletionKind.RECEIVED, length, immediate);
    }

    private void arrived(long id, CompletionKind kind, int length, int value) {
        if (!up) {
            start();
        }
        taken++;
        boolean stored = shared == null
                ? receives.onArrived(kind, length, value)
                : shared.complete(id, kind, length, value, session.endpointId());
        if (!stored) {
            onError(Status.LOCAL_PROTECTION, "", true);
        } else if (shared != null) {
            session.receives().count(kind, length);
        }
    }

    @Override
    public void onSendFailed(long id, Status status) {
        String detail = status == Status.REMOTE_INVALID ? "its receive was too short, or had a bad buffer" : "";
        onError(status, detail, isCause(status));
    }

    @Override
    public void onReceiveFailed(long id, Status reported) {
        // Soft-RoCE gives one status for a receive that is too short and for one whose memory has gone.
        boolean freed = !session.receives().isEmpty()
                && !session.receives().head().segment.scope().isAlive();
        Status status = reported == Status.LOCAL_LENGTH && freed ? Status.LOCAL_PROTECTION : reported;
        if (status == Status.LOCAL_LENGTH && !released) {
            finishCopies();
            // An adapter does not report the length of a message that it could not place.
            oversized = new OversizedMessage(OversizedMessage.UNKNOWN, room(id));
        }
        if (shared != null) {
            shared.fail(id, status, session.endpointId());
        }
        onError(status, "", isCause(status));
    }

    @Override
    public void onBroken(Status status, String detail) {
        // A peer whose access was refused disconnects once it has the cause. Disconnecting first would hide the cause.
        onError(status, detail, status == Status.DEVICE_FAILED || status == Status.PROTOCOL);
    }

    private int room(long id) {
        if (shared != null) {
            return shared.room(id);
        }
        return session.receives().isEmpty()
                ? OversizedMessage.UNKNOWN
                : session.receives().head().length;
    }

    private static boolean isCause(Status status) {
        return status != Status.FLUSHED && status != Status.PEER_GONE;
    }

    private void onError(Status status, String detail, boolean certain) {
        PairError known = error;
        boolean saysMore = known == null
                || (!known.certain() && (certain || (known.status() == Status.FLUSHED && status != Status.FLUSHED)))
                || (known.status() == status && known.detail().isEmpty() && !detail.isEmpty() && !known.certain());
        if (released || !saysMore) {
            return;
        }
        if (known != null) {
            known.timer().cancel();
        }
        // A peer that could not take a message gives the reason when it disconnects.
        boolean atOnce = certain && status != Status.REMOTE_INVALID;
        Host.Timer timer = session.after(atOnce ? 0 : DISCONNECT_WAIT_NANOS, () -> {
            drain();
            fail(status, detail);
        });
        error = new PairError(status, detail, certain, timer);
        session.wake();
    }
}

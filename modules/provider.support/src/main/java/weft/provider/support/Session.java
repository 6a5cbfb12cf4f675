package weft.provider.support;

import java.io.IOException;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;
import weft.device.Device;
import weft.device.Host;
import weft.device.Settings;
import weft.device.Status;
import weft.fabric.Endpoint;
import weft.fabric.EndpointOptions;
import weft.fabric.Reason;

/**
 * An endpoint as one {@link Link} sees it. A connector that falls back to another device gets a new session and link.
 * Methods need the queue's lock, except {@link #locked} and the plain accessors.
 */
public final class Session {
    private static final int DRAIN_ROUNDS = 4096;
    private static final long NOTICE_NANOS = 1_000_000_000;

    private final BaseEndpoint endpoint;
    private final Device device;
    private Operations sends;
    private Operations receives;
    private boolean over;
    private @Nullable PendingFailure pending;

    private record PendingFailure(String why, Host.Timer deadline) {}

    Session(BaseEndpoint endpoint, Device device) {
        this.endpoint = endpoint;
        this.device = device;
        this.sends = endpoint.sends;
        this.receives = endpoint.receives;
    }

    /** The fabric: its host, domains, regions and counters. */
    public FabricCore fabric() {
        return endpoint.fabric;
    }

    /** The endpoint's queue, which has the lock and the devices' work queues. */
    public ProgressQueue queue() {
        return endpoint.queue;
    }

    /** What carries this link. */
    public Device device() {
        return device;
    }

    /** The program's options. Their kind is what both ends must agree on, whatever the link's own. */
    public EndpointOptions options() {
        return endpoint.options;
    }

    /** The fabric's settings below the endpoint's. */
    public Settings settings() {
        return endpoint.settings;
    }

    /** The {@link Endpoint#id}. */
    public long endpointId() {
        return endpoint.id();
    }

    /** A {@link MessageLink}'s sends and remote operations. */
    public Operations sends() {
        return sends;
    }

    /** A {@link MessageLink}'s receives. */
    public Operations receives() {
        return receives;
    }

    /** Whether the link has been released. */
    public boolean isOver() {
        return over;
    }

    /** Has the link pumped, and the program's waits looked at, before the lock is next released. */
    public void wake() {
        endpoint.queue.schedule(endpoint);
    }

    /** As {@link #wake}, when all that happened is that a stream has more to read. */
    public void onInput() {
        if (!endpoint.leavesInputUnread()) {
            wake();
        }
    }

    /** A step of a link that may fail. */
    @FunctionalInterface
    public interface Step {
        /** An exception fails the session. */
        void run() throws IOException;
    }

    /** Takes the lock and, unless the link has been released, runs a step and then pumps. For events and timers. */
    public void locked(Step step) {
        endpoint.queue.enter();
        try {
            attempt(step);
        } finally {
            endpoint.queue.exit();
        }
    }

    /** Runs a step {@linkplain #locked locked} after a delay. */
    public Host.Timer after(long delayNanos, Step step) {
        return endpoint.queue.after(delayNanos, () -> attempt(step));
    }

    /** Polls the devices until they are empty, as before judging a hang-up. Not from a work handler. */
    public void drain() {
        for (int round = 0; round < DRAIN_ROUNDS && !over && endpoint.queue.pollDevices() > 0; round++) {
            endpoint.queue.runPumps();
        }
    }

    /** Reports this end's address. */
    public void routed(InetSocketAddress local) {
        endpoint.onRouted(local);
    }

    /** Reports the private data of the peer's acceptance or rejection. */
    public void peerData(byte[] privateData) {
        endpoint.onPeerData(privateData);
    }

    /** Reports that the connection is up. */
    public void established() {
        if (!over) {
            endpoint.onEstablished();
        }
    }

    /** Reports an orderly end, by either side, and has the link released. */
    public void ended() {
        if (!endsAlready()) {
            endpoint.onEnded();
        }
    }

    /**
     * Reports a failure, and has the link released. While connecting, {@code NO_LISTENER}, {@code UNREACHABLE}, {@code
     * UNAVAILABLE} and {@code BAD_ADDRESS} move on to the next device, if there is one.
     *
     * @param why a clause with the cause and the remedy; the address is put in front of it
     */
    public void fail(Reason reason, String why) {
        if (!endsAlready()) {
            endpoint.onFailed(reason, why, null);
        }
    }

    /** As {@link #fail(Reason, String)}, for an exception from a device, a socket or a decoder. */
    public void fail(IOException cause) {
        if (!endsAlready()) {
            endpoint.onFailed(Failures.reason(cause), Failures.clause(cause), cause);
        }
    }

    /** As {@link #fail(Reason, String)}, for a failed completion or a broken queue pair. The detail may be empty. */
    public void fail(Status status, String detail) {
        fail(Failures.reason(status), Failures.clause(status, detail));
    }

    /**
     * Fails for an oversized message, once the peer has had a moment to read the link's notice of it and hang up.
     * However the connection ends from now on, this is the cause.
     */
    public void failAfterNotice(OversizedMessage message) {
        pending = new PendingFailure(message.forReceiver(), after(NOTICE_NANOS, this::endsAlready));
    }

    /** Reports a pending failure, and returns whether the session is over. */
    private boolean endsAlready() {
        if (!over && pending != null) {
            endpoint.onFailed(Reason.MESSAGE_TOO_LONG, pending.why(), null);
        }
        return over;
    }

    void attempt(Step step) {
        if (over) {
            return;
        }
        wake();
        try {
            step.run();
        } catch (IOException e) {
            fail(e);
        } catch (RuntimeException e) {
            endpoint.onUnchecked(e);
        }
    }

    /** Puts an adapter's operations in the place of the endpoint's, before the link is made. */
    void redirect(Operations adapterSends, Operations adapterReceives) {
        sends = adapterSends;
        receives = adapterReceives;
    }

    boolean wasEstablished() {
        return endpoint.wasEstablished();
    }

    boolean endedInOrder() {
        return endpoint.isOver() && endpoint.failure() == null;
    }

    void markOver() {
        over = true;
        if (pending != null) {
            pending.deadline().cancel();
        }
    }
}

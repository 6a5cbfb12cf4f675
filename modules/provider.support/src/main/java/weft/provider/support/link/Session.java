package weft.provider.support.link;

import java.io.IOException;
import java.net.InetSocketAddress;
import weft.device.Device;
import weft.device.Host;
import weft.device.Settings;
import weft.device.Status;
import weft.fabric.EndpointOptions;
import weft.fabric.Reason;
import weft.provider.support.common.Counters;
import weft.provider.support.common.Failures;
import weft.provider.support.common.OversizedMessage;
import weft.provider.support.memory.Regions;
import weft.provider.support.progress.OperationQueue;
import weft.provider.support.progress.ProgressQueue;

/**
 * An endpoint as one {@link Link} sees it. A connector that falls back to another device gets a new session and link.
 * Methods need the queue's lock, except {@link #locked} and the plain accessors.
 */
public interface Session {
    /** A step of a link. An exception fails the session. */
    @FunctionalInterface
    interface Step {
        void run() throws IOException;
    }

    Host host();

    Counters counters();

    Regions regions();

    /** The endpoint's queue, which has the lock and the devices' work queues. */
    ProgressQueue queue();

    Device device();

    /** The program's options. Their kind is what both ends must agree on, whatever the link's own. */
    EndpointOptions options();

    /** The fabric's settings, overridden by the endpoint's. */
    Settings settings();

    long endpointId();

    /** A {@link MessageLink}'s sends and remote operations. */
    OperationQueue sends();

    /** A {@link MessageLink}'s receives. */
    OperationQueue receives();

    /** Replaces the endpoint's operations with those of a framing layer, before the link under that layer is made. */
    void redirect(OperationQueue sends, OperationQueue receives);

    /** Whether the link has been released. */
    boolean isOver();

    boolean wasEstablished();

    boolean endedInOrder();

    /** Has the link pumped, and the program's waits looked at, before the lock is next released. */
    void wake();

    /** As {@link #wake}, when all that happened is that a stream or a frame ring has more to read. */
    void onInput();

    /** Takes the lock and, unless the link has been released, runs a step and then pumps. For events and timers. */
    void locked(Step step);

    /** Runs a step {@linkplain #locked locked} after a delay. */
    default Host.Timer after(long delayNanos, Step step) {
        return queue().after(delayNanos, () -> locked(step));
    }

    /** Polls the devices until they are empty, so that a hang-up is judged after the last data. Not from a work handler. */
    void drain();

    /** Reports this end's address. */
    void routed(InetSocketAddress local);

    /** Reports the private data of the peer's acceptance or rejection. */
    void peerData(byte[] privateData);

    /** Reports that the connection is up. */
    void established();

    /** Reports an orderly end, by either side, and has the link released. */
    void ended();

    /**
     * Reports a failure, and has the link released. While connecting, {@code NO_LISTENER}, {@code UNREACHABLE}, {@code
     * UNAVAILABLE} and {@code BAD_ADDRESS} move on to the next device, if there is one.
     *
     * @param why a clause with the cause and the remedy; the address is put in front of it
     */
    void fail(Reason reason, String why);

    /** As {@link #fail(Reason, String)}, for an exception from a device, a socket or a decoder. */
    void fail(IOException cause);

    /** As {@link #fail(Reason, String)}, for a failed completion or a broken queue pair. The detail may be empty. */
    default void fail(Status status, String detail) {
        fail(Failures.reason(status), Failures.clause(status, detail));
    }

    /**
     * Fails for an oversized message, once the peer has had a moment to read the link's notice of it and hang up.
     * However the connection ends from now on, this is the cause.
     */
    void failAfterNotice(OversizedMessage message);
}
